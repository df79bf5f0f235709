"""The size limits of an input file, and the checks that enforce them early."""

import re
from collections.abc import Iterable
from itertools import islice

from scoring.errors import ScoringError
from scoring.tables.table import Record

MAX_BYTES = 100_000_000
MAX_ROWS = 500_000
MAX_COLUMNS = 50_000
MAX_CELLS = 10_000_000
MAX_JSON_CONTAINERS = 1_000_000
MAX_LINE_BYTES = 2_000_000  # Of delimited text. It is also the limit of a cell, in characters.

_ROW_START = re.compile(rb"\n[^\s\x00,;]")
_TOO_MANY_ROWS = f"The file has more than {MAX_ROWS:,} rows. Split it."
_TOO_MANY_CELLS = f"The file has more than {MAX_CELLS:,} cells. Split it, or remove some columns."


def check_table_size(row_count: int, column_count: int) -> None:
    """Raise `ScoringError` if `row_count` data rows of `column_count` cells exceed a limit."""
    if row_count > MAX_ROWS:
        raise ScoringError(_TOO_MANY_ROWS)
    if column_count > MAX_COLUMNS:
        raise ScoringError(f"The file has more than {MAX_COLUMNS:,} columns. Remove some.")
    if row_count * column_count > MAX_CELLS:
        raise ScoringError(_TOO_MANY_CELLS)


def collect_within_limits(records: Iterable[Record]) -> list[Record]:
    """Return `records` as a list, or raise `ScoringError` as soon as they exceed a limit."""
    collected, width = [], 0
    for row_count, record in enumerate(records):  # The header is not counted.
        collected.append(record)
        width = max(width, len(record[1]))
        check_table_size(row_count, width)
    return collected


def check_cell_length(cell: str) -> None:
    if len(cell) > MAX_LINE_BYTES:
        raise ScoringError(f"The file has a cell longer than {MAX_LINE_BYTES:,} characters.")


def check_json_size(data: bytes) -> None:
    """Raise `ScoringError` if parsing `data` would build too many values."""
    if data.count(b"{") + data.count(b"[") > MAX_JSON_CONTAINERS:
        raise ScoringError(
            f"The file has more than {MAX_JSON_CONTAINERS:,} JSON objects and arrays. Split it."
        )
    if data.count(b",") > MAX_CELLS:
        raise ScoringError(_TOO_MANY_CELLS)


def check_unquoted_size(data: bytes, separator: str) -> None:
    """Raise `ScoringError` if `data` is over a limit and has no quotes, so lines are rows."""
    if b'"' not in data:
        row_count = sum(1 for _ in islice(_ROW_START.finditer(data), MAX_ROWS + 2)) - 1
        # The widest row has at least the mean number of cells.
        line_count = 1 + max(map(data.count, b"\n\r"))
        check_table_size(row_count, data.count(separator.encode()) // line_count)


def check_delimited_size(data: bytes) -> None:
    """Raise `ScoringError` if `data` is certainly over a limit, without decoding or parsing it."""
    start = 0
    while (end := start + MAX_LINE_BYTES) < len(data):
        start = 1 + max(data.rfind(b"\n", start, end), data.rfind(b"\r", start, end))
        if not start:
            raise ScoringError(
                f"The file has a line longer than {MAX_LINE_BYTES // 10**6} MB, "
                "so it is not a table of answers."
            )
    # Blank rows and the text of cells contain these bytes too, hence the margins.
    if max(map(data.count, b"\n\r")) > 8 * MAX_ROWS:
        raise ScoringError(_TOO_MANY_ROWS)
    if max(map(data.count, b",;\t")) > 2 * MAX_CELLS:
        raise ScoringError(_TOO_MANY_CELLS)
