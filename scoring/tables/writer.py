"""Streaming, atomic writers for CSV, TSV and xlsx that prevent formula injection."""

import csv
import io
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import date
from itertools import chain
from os import PathLike
from pathlib import Path
from typing import Any

from scoring.errors import ScoringError
from scoring.tables.table import NumericText
from scoring.tables.temporary import create_temporary_directory
from scoring.tables.workbook import MAX_SHEET_ROWS

type Rows = Iterable[Sequence[object]]
type Sheet = tuple[str, Sequence[str], Rows]  # Name, header and rows.

FORMATS = ("csv", "tsv", "xlsx")
FORMULA_PREFIXES = ("=", "+", "-", "@", "\t", "\r")
_NEGATIVE_NUMBER = re.compile(r"-(\d+([.,]\d*)?|[.,]\d+)([eE][-+]?\d+)?", re.ASCII)
_MAX_CELL_LENGTH = 32_767
_MAX_SHEET_COLUMNS = 16_384


def iter_csv_lines(
    header: Sequence[str], rows: Rows, *, bom: bool, separator: str = ","
) -> Iterator[str]:
    """Yield RFC 4180 records. Excel needs `bom` to detect UTF-8; Psych-DS forbids it.

    None and NaN are empty, booleans are TRUE and FALSE, and dates are ISO 8601.
    """
    line = io.StringIO(newline="")
    writer = csv.writer(line, delimiter=separator)
    line.write("\ufeff" if bom else "")
    for row in chain([header], rows):
        writer.writerow(map(_format_csv_cell, row))
        yield line.getvalue()
        line.seek(0)
        line.truncate()


def write_table(
    path: str | PathLike[str], header: Sequence[str], rows: Rows, *, bom: bool = True
) -> None:
    """Write CSV, TSV or xlsx, according to the extension of `path`."""
    extension = validate_output_path(path)
    if extension == "xlsx":
        write_workbook(path, [("Sheet1", header, rows)])
        return
    lines = iter_csv_lines(header, rows, bom=bom, separator="\t" if extension == "tsv" else ",")
    with replace_atomically(path) as temp, temp.open("w", encoding="utf-8", newline="") as file:
        file.writelines(lines)


def write_workbook(path: str | PathLike[str], sheets: Iterable[Sheet]) -> None:
    """Write each (name, header, rows) as a sheet, in constant memory and without altering text."""
    from xlsxwriter import Workbook
    from xlsxwriter.exceptions import FileCreateError

    with replace_atomically(path) as temp_path:
        options = {"constant_memory": True, "tmpdir": str(temp_path.parent), "use_zip64": True}
        try:
            with Workbook(temp_path, options) as book:
                for name, header, rows in sheets:
                    _write_sheet(book.add_worksheet(name), header, rows)
        except FileCreateError as error:
            raise error.args[0] from None  # The OSError, which `replace_atomically` reports.


def validate_output_path(path: str | PathLike[str]) -> str:
    """Return the format for `path`, or raise `ScoringError` for a bad extension or directory.

    Call this before long work, to fail early.
    """
    path = Path(path)
    extension = path.suffix.lower().removeprefix(".")
    if extension not in FORMATS:
        raise ScoringError(f"Cannot write {path}: its name must end in .csv, .tsv or .xlsx.")
    if not path.parent.is_dir():
        raise ScoringError(f"Cannot write {path}: there is no directory {path.parent}.")
    return extension


@contextmanager
def replace_atomically(path: str | PathLike[str]) -> Iterator[Path]:
    """Yield a temporary path, and rename it to `path` if the block exits without an exception."""
    target = Path(path).resolve()
    try:
        with create_temporary_directory(target.parent) as directory:
            temp_path = directory / target.name
            yield temp_path
            if target.exists():
                temp_path.chmod(target.stat().st_mode)  # Preserve the permissions.
            temp_path.replace(target)
    except OSError as error:
        raise ScoringError(f"Cannot write {path}: {error.strerror or error}.") from error


def _normalise_value(value: object) -> object:
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return value.isoformat() if isinstance(value, date) else value


def _format_csv_cell(value: object) -> object:
    if isinstance(value, str):
        is_formula = value.startswith(FORMULA_PREFIXES) and not _NEGATIVE_NUMBER.fullmatch(value)
        return "'" + value if is_formula else value
    return str(value).upper() if isinstance(value, bool) else _normalise_value(value)


def _write_sheet(sheet: Any, header: Sequence[str], rows: Rows) -> None:
    sheet.freeze_panes(1, 0)
    for row_index, row in enumerate(chain([header], rows)):
        if row_index >= MAX_SHEET_ROWS or len(row) > _MAX_SHEET_COLUMNS:
            raise ScoringError("The table is larger than a sheet of a workbook. Use CSV.")
        for column_index, value in enumerate(map(_normalise_value, row)):
            if isinstance(value, bool):
                sheet.write_boolean(row_index, column_index, value)
            elif isinstance(value, int | float | NumericText):
                sheet.write_number(row_index, column_index, float(value))
            elif value is not None and value != "":
                _write_text(sheet, row_index, column_index, str(value))


def _write_text(sheet: Any, row_index: int, column_index: int, text: str) -> None:
    if len(text) > _MAX_CELL_LENGTH:
        raise ScoringError(
            f"Row {row_index + 1} has a cell of more than {_MAX_CELL_LENGTH:,} characters, "
            "which a workbook cannot hold. Use CSV."
        )
    if text.startswith("<r>") and text.endswith("</r>"):
        # XlsxWriter would treat this as rich-text markup, and copy it into the XML unescaped.
        sheet.write_rich_string(row_index, column_index, text[0], text[1], text[2:])
    else:
        sheet.write_string(row_index, column_index, text)
