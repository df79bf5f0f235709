"""JSON inside a cell, as jsPsych saves a survey's response: {"Q0": "cheese"}."""

import json
import re
from ast import literal_eval
from collections.abc import Iterable, Sequence
from typing import Any

from scoring.tables import Table
from scoring.tables.json_records import format_json_value
from scoring.tables.limits import check_table_size

_CONTAINER_START = re.compile(r"""\s*[\[{][\s\[{]*(?:(?:null|NaN)[\s,]*+)*+["'\]}]""")
_OBJECT_START = re.compile(r"""\{\s*["'][\w -]{1,50}["']\s*:""")
_MAX_LITERAL_LENGTH = 20_000
_NUMBERED_NAME = re.compile(r"(.*?)(\d{1,4})")


class _AbsentField(str):
    """The blank cell of a field that the row's JSON lacks, as opposed to an empty field."""


def are_fields_absent(cells: Iterable[str]) -> bool:
    """Return whether each of `cells` is for a field that its row's JSON lacks."""
    return all(isinstance(cell, _AbsentField) for cell in cells)


def parse_fields(cell: str) -> list[tuple[str, str]] | None:
    """Return the name and text of each field in `cell`, or None if it is not a JSON container."""
    if not (start := _CONTAINER_START.match(cell)):
        return None
    try:
        # pandas writes a dict or list to a CSV file as a Python literal.
        is_python = start[0].endswith("'") and len(cell) < _MAX_LITERAL_LENGTH
        value = literal_eval(cell.strip()) if is_python else json.loads(cell, strict=False)
        fields = _flatten(value, "")
    except ValueError, TypeError, SyntaxError, MemoryError, RecursionError:
        return None
    matches = [match for name, _ in fields if (match := _NUMBERED_NAME.fullmatch(name))]
    if len(matches) == len(fields) and len({match[1] for match in matches}) == 1:
        numbers = {match[0]: int(match[2]) for match in matches}
        fields.sort(key=lambda field: numbers[field[0]])  # Some stores put Q10 before Q2.
    return fields


def has_unparsed_json(text: str) -> bool:
    """Return whether the answer `text` contains part of a JSON object, as a truncated cell does."""
    return "{" in text and bool(_OBJECT_START.search(text))


def read_fields(cells: Iterable[str]) -> list[str]:
    """Return `cells`, with each JSON container replaced by the texts of its fields."""
    texts = []
    for cell in cells:
        fields = parse_fields(cell)
        texts += [cell] if fields is None else [text for _, text in fields]
    return texts


def append_named_fields(table: Table, options: Sequence[str]) -> None:
    """Append a column COLUMN.FIELD for each field of a JSON column that `options` refer to so."""
    for index, name in enumerate(list(table.header)):
        if name and any(f"{name}.".casefold() in option.casefold() for option in options):
            rows = [dict(parse_fields(row[index]) or ()) for row in table.rows]
            keys = dict.fromkeys(key for fields in rows for key in fields)
            check_table_size(len(rows), len(table.header) + len(keys))
            for key in keys:
                cells = (fields.get(key, _AbsentField()) if fields else "" for fields in rows)
                table.append_column(f"{name}.{key}", cells)


def _flatten(value: Any, name: str) -> list[tuple[str, str]]:
    if isinstance(value, list):
        return [field for element in value for field in _flatten(element, name)]
    if not isinstance(value, dict):
        return [(name, format_json_value(value))]
    if set(value) == {"name", "value"}:  # survey-html-form with dataAsArray.
        return _flatten(value["value"], format_json_value(value["name"]))
    return [field for key in value for field in _flatten(value[key], format_json_value(key))]
