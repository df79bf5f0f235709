"""Parsing of CSV and TSV files, with detection of their encoding and dialect."""

import csv
import io
import math
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from sys import intern

from scoring.errors import ScoringError
from scoring.tables.headers import HEADER_SEARCH_ROWS, HeaderPredicate, count_non_blank, find_header
from scoring.tables.limits import (
    MAX_LINE_BYTES,
    check_delimited_size,
    check_table_size,
    check_unquoted_size,
)
from scoring.tables.table import Record


def detect_encoding(data: bytes) -> str:
    """Return the codec that decodes `data` and drops its BOM, or raise `ScoringError`."""
    from charset_normalizer import from_bytes

    # No noise threshold: answers can look random. Almost any bytes are valid cp1252, so it is last.
    decodings = from_bytes(data, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=math.inf)
    encoding = min((match.encoding for match in decodings), key="cp1252".__eq__, default=None)
    if encoding is None:
        raise ScoringError(
            "This is not a CSV, TSV, xlsx, JSON or SPSS file. Save it as CSV UTF-8 or xlsx."
        )
    return "utf_8_sig" if encoding == "utf_8" else encoding


def read_delimited_records(data: bytes, is_header: HeaderPredicate | None) -> Iterator[Record]:
    """Return the non-blank rows of `data`, parsed with the dialect that gives the best header."""
    check_delimited_size(data)
    encoding = detect_encoding(data)
    csv.field_size_limit(MAX_LINE_BYTES)

    def iter_lines() -> Iterator[str]:
        lines = io.TextIOWrapper(io.BytesIO(data), encoding, newline="")
        first_line = lines.readline()
        # Excel's separator directive is not a row.
        return chain(["\n" if re.match(r'"?sep=.', first_line) else first_line], lines)

    def rank_dialect(dialect: tuple[str, bool]) -> tuple[float, ...]:
        separator, spaced = dialect
        rows = _parse_rows(iter_lines(), *dialect, strict=False)
        first_rows = list(islice(rows, HEADER_SEARCH_ROWS))
        if not first_rows:
            return (math.inf,)  # The file contains only separators.
        has_header, header_index = find_header(first_rows, is_header)
        header = first_rows[header_index][1]
        aligned = sum(len(cells) == len(header) > 1 for _, cells in first_rows) / len(first_rows)
        overlong_count = sum(len(cells) > len(header) for _, cells in first_rows[header_index:])
        spacing_matches = spaced == _is_spaced(iter_lines(), header, separator)
        return has_header, spacing_matches, aligned, count_non_blank(header), -overlong_count

    dialects = [(separator, spaced) for separator in ",;\t" for spaced in (False, True)]
    separator, spaced = max(dialects, key=rank_dialect)
    check_unquoted_size(data, separator)
    return _parse_rows(iter_lines(), separator, spaced, strict=True)


def _is_spaced(lines: Iterable[str], header: list[str], separator: str) -> bool:
    """Return whether the header has the form "a, b, c"; only then are leading spaces not data."""
    starts = tuple(f"{quote}{header[0]}{quote}{separator} " for quote in ("", '"'))
    return any(line.startswith(starts) for line in islice(lines, HEADER_SEARCH_ROWS))


def _parse_rows(
    lines: Iterable[str], separator: str, spaced: bool, strict: bool
) -> Iterator[Record]:
    row_lines: list[str] = []

    def record_line(line: str) -> str:
        row_lines.append(line)
        return line

    reader = csv.reader(map(record_line, lines), delimiter=separator, skipinitialspace=spaced)
    line_number = 1
    try:
        for row_number, cells in enumerate(reader, 1):
            if strict and len(row_lines) > 1:
                _check_quotes(row_lines, line_number, separator, spaced)
            line_number += len(row_lines)
            row_lines.clear()
            check_table_size(1, len(cells))
            if "".join(cells).strip():
                yield row_number, list(map(intern, cells))  # Saves memory: answers repeat.
    except csv.Error:
        if strict or line_number == 1:
            raise ScoringError(
                f"Line {line_number} has a cell longer than {MAX_LINE_BYTES:,} characters, or "
                "opens a quotation mark that is not closed."
            ) from None


def _check_quotes(lines: list[str], line_number: int, separator: str, spaced: bool) -> None:
    """Raise `ScoringError` for an unclosed quote, which would merge later rows into one cell."""
    trimmed = (line.rstrip() + "\n" for line in lines)
    try:
        list(csv.reader(trimmed, delimiter=separator, skipinitialspace=spaced, strict=True))
    except csv.Error:
        raise ScoringError(
            f"Line {line_number} opens a quotation mark that is not closed. Close or remove it."
        ) from None
