"""Conversion of a pandas DataFrame to records."""

from collections.abc import Iterator
from datetime import date, time
from typing import TYPE_CHECKING, Any

from scoring.tables.json_records import format_json_value
from scoring.tables.limits import check_table_size
from scoring.tables.table import NumericText, Record

if TYPE_CHECKING:
    from pandas import DataFrame

FIRST_ROW_NUMBER = 2  # As in a spreadsheet, where the header is row 1.


class TypedText(str):
    """The text of a DataFrame's cell that was not a string. `value` is the original."""

    value: object


def format_value(value: Any) -> str:
    """Return `value` as the text of a cell. None and NaN are blank, and 3.0 is "3"."""
    if isinstance(value, float):
        return NumericText(str(value).removesuffix(".0")) if abs(value) < float("inf") else ""
    if isinstance(value, date | time):
        return str(value).removesuffix(" 00:00:00")
    return format_json_value(value.tolist() if hasattr(value, "tolist") else value)


def iter_frame_records(frame: DataFrame) -> Iterator[Record]:
    """Yield the header and the non-blank rows of `frame`."""
    check_table_size(*frame.shape)
    yield 1, list(map(str, frame.columns))
    rows = zip(frame.to_numpy(object).tolist(), frame.isna().to_numpy().tolist(), strict=True)
    for row_number, (values, blanks) in enumerate(rows, FIRST_ROW_NUMBER):
        cells = list(map(_format_frame_cell, values, blanks, strict=True))
        if "".join(cells).strip():
            yield row_number, cells


def _format_frame_cell(value: object, is_blank: bool) -> str:
    if isinstance(value, str):
        return format_json_value(value)
    cell = TypedText("" if is_blank else format_value(value))
    cell.value = value
    return cell
