"""Record and list the spaces that have been prepared in the cache."""

import json
from pathlib import Path
from typing import NamedTuple

from scoring.spaces.cache import get_cache_directory, is_valid_entry

RECORD_FILE = "space.json"


class PreparedSpace(NamedTuple):
    name: str
    identity: str
    directory: Path


def write_space_record(directory: Path, name: str, identity: str) -> None:
    """Mark the cache entry in `directory` as a prepared space."""
    (directory / RECORD_FILE).write_text(json.dumps({"name": name, "identity": identity}))


def read_space_record(directory: Path) -> PreparedSpace:
    return PreparedSpace(**json.loads((directory / RECORD_FILE).read_bytes()), directory=directory)


def list_prepared_spaces() -> list[PreparedSpace]:
    """Return the spaces that have a valid cache entry, sorted by name."""
    directories = (record.parent for record in get_cache_directory().glob(f"*/{RECORD_FILE}"))
    spaces = map(read_space_record, filter(is_valid_entry, directories))
    return sorted(spaces, key=lambda space: space.name)
