"""Convert dataclasses of arrays to and from the entries of an .npz file, without pickle.

The keys derive from field names, so renaming a stored field breaks every saved model.
"""

from collections.abc import Mapping
from dataclasses import fields
from typing import Any


def flatten_record(prefix: str, record: Any) -> dict[str, Any]:
    """Return the fields of `record` as entries named `PREFIX.FIELD`."""
    return {f"{prefix}.{field.name}": getattr(record, field.name) for field in fields(record)}


def restore_record[T](prefix: str, record_type: type[T], arrays: Mapping[str, Any]) -> T:
    """Create a `record_type` from the entries of `arrays` named `PREFIX.FIELD`."""
    names = [field.name for field in fields(record_type)]  # type: ignore[arg-type]
    return record_type(**{name: arrays[f"{prefix}.{name}"] for name in names})
