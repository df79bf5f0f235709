"""Parsing of xlsx workbooks."""

import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date, time
from functools import partial
from sys import intern
from typing import Any

from scoring.errors import ScoringError
from scoring.tables.sheets import Sheet
from scoring.tables.table import NumericText, Record

MAX_UNPACKED_BYTES = 400_000_000
MAX_SHEET_ROWS = 1_048_576
_MAX_SCANNED_CELLS = 50_000_000  # Includes blank cells, which formatting can add to a small sheet.
_ESCAPED_CONTROL = re.compile("_x(00[01][0-9A-F])_")


def open_sheets(data: bytes) -> list[Sheet]:
    """Return the sheets of the workbook `data`, whose rows are parsed on demand."""
    from openpyxl import load_workbook

    with _translate_parser_errors():
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            unpacked_bytes = sum(part.file_size for part in archive.infolist())
            is_workbook = "[Content_Types].xml" in archive.namelist()
        if unpacked_bytes > MAX_UNPACKED_BYTES:
            raise ScoringError(
                f"The workbook unpacks to more than {MAX_UNPACKED_BYTES // 10**6} MB. "
                "Save the sheet as CSV, or split it."
            )
        if not is_workbook:
            raise ScoringError(
                "This zip file is not an xlsx workbook. Unzip it, or save it as xlsx or CSV."
            )
        book = load_workbook(io.BytesIO(data), read_only=True, data_only=True, keep_links=False)
        return [
            Sheet(sheet.title, partial(_iter_records, sheet), sheet.sheet_state == "visible")
            for sheet in book.worksheets
        ]


@contextmanager
def _translate_parser_errors() -> Iterator[None]:
    warnings.filterwarnings("ignore", module="openpyxl")  # It warns about unused styles.
    try:
        yield
    except ScoringError:
        raise
    except Exception as error:  # openpyxl propagates any zip or XML parser error.
        raise ScoringError(
            "This file is damaged, or is not an xlsx workbook. Save it again as xlsx or CSV."
        ) from error


def _iter_records(sheet: Any) -> Iterator[Record]:
    sheet.reset_dimensions()  # Some programs write wrong dimensions, which would truncate rows.
    cell_count = 0
    with _translate_parser_errors():
        for row_number, row in enumerate(sheet.iter_rows(), 1):
            cell_count += len(row)
            if cell_count > _MAX_SCANNED_CELLS or row_number > MAX_SHEET_ROWS:
                raise ScoringError(
                    "The sheet is too large. Copy the table alone to a new workbook."
                )
            cells = ["" if cell.value is None else _format_cell(cell) for cell in row]
            if "".join(cells).strip():
                yield row_number, cells


def _format_cell(cell: Any) -> str:
    """Return the value of `cell` as text, applying zero-padded and percentage number formats."""
    value = cell.value
    if isinstance(value, bool):  # Excel converts the words true and false to booleans.
        return str(value).lower()
    if isinstance(value, int | float):
        number_format = cell.number_format or ""
        if re.fullmatch("00+", number_format) and value == int(value):
            return str(int(value)).zfill(len(number_format))
        if re.fullmatch(r"[0#.,]+ ?%", number_format):
            return f"{value * 100:.12g}%"
        return NumericText(str(value).removesuffix(".0"))
    if isinstance(value, date | time):
        return str(value).removesuffix(" 00:00:00")
    return intern(_ESCAPED_CONTROL.sub(lambda match: chr(int(match[1], 16)), str(value)))
