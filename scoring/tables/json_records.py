"""Parsing of JSON: one document, as jsPsych saves it, or several in sequence, as JATOS does."""

import json
import math
import re
from collections.abc import Iterator
from typing import Any

from scoring.errors import ScoringError
from scoring.tables.delimited import detect_encoding
from scoring.tables.limits import check_cell_length, check_json_size, check_table_size
from scoring.tables.table import NumericText, Table

_JSON_START = re.compile(rb'\s*(\[\s*[\[{\]]|\{\s*["}])')
_DOCUMENT_GAP = re.compile(r"[\s,]*")


def is_json(data: bytes) -> bool:
    """Return whether `data` starts like an array of objects or an object, in any encoding."""
    return bool(_JSON_START.match(data[:1000].translate(None, b"\x00\xef\xbb\xbf\xfe\xff")))


def read_json_table(data: bytes) -> Table:
    """Return one row per object in `data`. A nested value stays JSON, inside its cell."""
    check_json_size(data)
    objects: list[dict[str, Any]] = []
    names: dict[str, None] = {}
    part_numbers: list[int] = []
    has_arrays = False
    for part_number, document in enumerate(_iter_documents(data), 1):
        start = len(objects)
        for fields in _iter_objects(document):
            objects.append(fields)
            names |= dict.fromkeys(fields)
            check_table_size(len(objects), len(names))
        has_arrays |= len(objects) > start + 1
        part_numbers += [part_number] * (len(objects) - start)
    if not names:
        raise ScoringError("This JSON file has no objects. It needs one object for each trial.")
    rows = [[format_json_value(fields.get(name)) for name in names] for fields in objects]
    table = Table(list(map(format_json_value, names)), rows, list(range(1, len(rows) + 1)))
    table.part_numbers = part_numbers if has_arrays else []
    return table


def format_json_value(value: object) -> str:
    """Return `value` as the text of a cell. Half of a surrogate pair becomes a question mark."""
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    if isinstance(value, int | float) and not isinstance(value, bool):
        return NumericText(value) if abs(value) < 1e15 else str(value)  # Excel keeps 15 digits.
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)
    check_cell_length(text)
    return text if text.isascii() else text.encode(errors="replace").decode()


def _iter_documents(data: bytes) -> Iterator[Any]:
    text, decoder, index = data.decode(detect_encoding(data)), json.JSONDecoder(strict=False), 0
    while (gap := _DOCUMENT_GAP.match(text, index)) and gap.end() < len(text):
        try:
            document, index = decoder.raw_decode(text, gap.end())
        except (ValueError, RecursionError) as error:
            raise ScoringError(f"This file is not valid JSON. {error}.") from None
        yield document


def _iter_objects(document: Any) -> Iterator[dict[str, Any]]:
    """Yield the trials in `document`. Those in a wrapper object inherit its other fields."""
    stack: list[tuple[Any, dict[str, Any]]] = [(document, {})]
    while stack:
        value, inherited = stack.pop()
        if isinstance(value, list):
            stack.extend((element, inherited) for element in reversed(value))
        elif isinstance(value, dict):
            keys = [] if "trial_type" in value else [k for k in value if _is_trial_list(value[k])]
            if keys:
                others = inherited | {key: value[key] for key in value if key not in keys}
                stack.append(([value[key] for key in keys], others))
            else:
                yield inherited | value


def _is_trial_list(value: Any) -> bool:
    is_object_list = isinstance(value, list) and value and isinstance(value[0], dict)
    return bool(is_object_list) and set(value[0]) != {"name", "value"}  # Those are a form's fields.
