"""Parsing of SPSS .sav files."""

import io
from typing import Any

from scoring.errors import ScoringError
from scoring.tables.frames import format_value
from scoring.tables.limits import MAX_CELLS, MAX_ROWS, check_table_size
from scoring.tables.table import Table


def read_spss_table(data: bytes) -> Table:
    """Return the cases in `data`, with value labels for codes and variable labels as `labels`."""
    _, metadata = _read_sav(data, metadataonly=True)
    width = len(metadata.column_names)
    check_table_size(metadata.number_rows or 0, width)  # Some programs do not state the count.
    row_limit = min(MAX_ROWS, MAX_CELLS // max(width, 1)) + 1
    columns, metadata = _read_sav(data, user_missing=True, row_limit=row_limit)
    missing_codes: dict[str, set[str]] = {}
    cell_columns = []
    for name, values in columns.items():
        check_table_size(len(values), width)
        ranges = metadata.missing_ranges.get(name, [])
        labels = metadata.variable_value_labels.get(name, {})
        cells = {}
        for value in set(values):
            is_missing = value is not None and any(r["lo"] <= value <= r["hi"] for r in ranges)
            cells[value] = format_value(value if is_missing else labels.get(value, value))
            if is_missing and (code := cells[value].strip()):
                missing_codes.setdefault(name, set()).add(code)
        cell_columns.append([cells[value] for value in values])
    rows = list(map(list, zip(*cell_columns, strict=True)))
    if not rows:
        raise ScoringError("The file has a header, but no rows under it.")
    table = Table(list(columns), rows, list(range(1, len(rows) + 1)))
    table.labels = [label or "" for label in metadata.column_labels]
    table.missing_codes = missing_codes
    return table


def _read_sav(data: bytes, **options: Any) -> tuple[Any, Any]:
    import pyreadstat

    try:
        return pyreadstat.read_sav(io.BytesIO(data), output_format="dict", **options)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, ValueError) as error:
        raise ScoringError(f"This SPSS file cannot be read: {error}. Save it again.") from error
