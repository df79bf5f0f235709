"""Writing tables as CSV, Excel and SPSS. Text over a limit is truncated, with a note."""

import mmap
from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import batched, islice
from pathlib import Path
from typing import Any

from instrument.research.exports.schema import BATCH_SIZE, Row
from instrument.research.exports.sheets import Sheet, write_sheets
from instrument.research.exports.snapshot import SpooledTable
from scoring.tables.workbook import MAX_SHEET_ROWS
from scoring.tables.writer import FORMULA_PREFIXES, iter_csv_lines

# Excel's limit is in characters and SPSS's in bytes, so this many bytes fit both.
MAX_CELL_BYTES = 32_767
TRUNCATION_SUFFIX = " [CUT: the CSV file has the whole text]"
MAX_LABEL_BYTES = 255

_MAX_SAFE_LENGTH = MAX_CELL_BYTES // 4  # A character is at most 4 bytes of UTF-8.
_GUARDED_PREFIXES = (*FORMULA_PREFIXES, "\n")  # R reads a carriage return as a line feed.
_SPSS_FORMATS = {bool: "F1.0", int: "F10.0", float: "F10.4", datetime: "DATETIME23.2"}
_BOOLEAN_LABELS: dict[Any, str] = {0: "FALSE", 1: "TRUE"}
_SPSS_EPOCH = 12_219_379_200  # Seconds from 14 October 1582 to 1970.


def truncate_text(text: str, max_bytes: int, suffix: str) -> str:
    """Return `text`, truncated to `max_bytes` of UTF-8 and ending in `suffix` if it is longer."""
    encoded = text.encode()
    if len(encoded) <= max_bytes:
        return text
    return encoded[: max_bytes - len(suffix)].decode(errors="ignore") + suffix


def _get_text_indices(spool: SpooledTable) -> list[int]:
    return [index for index, column in enumerate(spool.table.columns) if column.type is str]


def _iter_truncated_rows(spool: SpooledTable, notes: list[str]) -> Iterator[Row]:
    """Yield the rows with each text over `MAX_CELL_BYTES` truncated, and append to `notes`."""
    text_indices = _get_text_indices(spool)
    for number, row in enumerate(spool, start=1):
        for index in text_indices:
            text = row[index]
            if text and len(text) > _MAX_SAFE_LENGTH and len(text.encode()) > MAX_CELL_BYTES:
                row = list(row)
                row[index] = truncate_text(text, MAX_CELL_BYTES, TRUNCATION_SUFFIX)
                notes.append(
                    f"In {spool.table.name}, row {number:,}, `{spool.table.header[index]}` is too "
                    "long for Excel and SPSS, and is cut there. The CSV file has all of it."
                )
        yield row


def iter_data_lines(spool: SpooledTable) -> Iterator[str]:
    """Yield the CSV lines of `spool`, in which the formula guard can be removed without loss.

    Text that already looks guarded, such as a typed `'=1`, gets one more apostrophe.
    """

    def escape_row(row: Row) -> Row:
        for index in text_indices:
            text = row[index]
            if text and text[0] == "'" and text.lstrip("'").startswith(_GUARDED_PREFIXES):
                row = [*row[:index], "'" + text, *row[index + 1 :]]
        return row

    text_indices = _get_text_indices(spool)
    return iter_csv_lines(spool.table.header, map(escape_row, spool), bom=False)


def write_xlsx(path: Path, spools: list[SpooledTable], codebook: Sheet, notes: list[str]) -> None:
    """Write a sheet for each table, continuing long tables on further sheets, then `codebook`."""
    sheets, max_rows = [], MAX_SHEET_ROWS - 1
    for spool in spools:
        rows = _iter_truncated_rows(spool, notes)
        for part, start in enumerate(range(0, spool.row_count or 1, max_rows), start=1):
            name = spool.table.name
            if part > 1:
                notes.append(f"One Excel sheet cannot hold {name}. It goes on in `{name} {part}`.")
                name = f"{name} {part}"
            row_count = min(max_rows, spool.row_count - start)
            sheets.append(Sheet(name, spool.table.header, islice(rows, row_count), row_count))
    write_sheets(path, [*sheets, codebook])


def write_sav(path: Path, spool: SpooledTable, notes: list[str]) -> None:
    """Write `spool` as the SPSS file `path`, with variable labels and formats."""
    import numpy as np
    import pandas as pd
    import pyreadstat

    columns = spool.table.columns
    dtypes = [object if column.type is str else float for column in columns]
    arrays = [np.empty(spool.row_count, dtype) for dtype in dtypes]
    interned: dict[str, str] = {}  # One object for each distinct text: most of them repeat.
    rows = _iter_truncated_rows(spool, notes)
    for index, batch in enumerate(batched(rows, BATCH_SIZE, strict=False)):
        start = index * BATCH_SIZE
        for column, array, values in zip(columns, arrays, zip(*batch, strict=True), strict=True):
            array[start : start + len(batch)] = _convert_for_spss(values, column.type, interned)
    series = (pd.Series(array, dtype=array.dtype, copy=False) for array in arrays)
    aliases = _build_spss_aliases(spool.table.header)
    types = {aliases[column.name]: column.type for column in columns if column.type is not str}
    labels = [truncate_text(column.description, MAX_LABEL_BYTES, "...") for column in columns]
    pyreadstat.write_sav(
        pd.DataFrame(dict(zip(aliases.values(), series, strict=True)), copy=False),
        path,
        file_label=spool.table.name,
        column_labels=[*labels],
        variable_value_labels={name: _BOOLEAN_LABELS for name in types if types[name] is bool},
        variable_format={name: _SPSS_FORMATS[types[name]] for name in types},
        row_compress=True,
    )
    _restore_long_names(path, aliases)


def _build_spss_aliases(names: Sequence[str]) -> dict[str, str]:
    """Map each of `names` to one of the same length that is unique in its first 8 characters.

    A text over 255 bytes is stored in segments, which SPSS joins only if their short names share 5
    characters. ReadStat breaks that rule when two names share 8: it calls the first segment V1.
    See https://github.com/WizardMac/ReadStat/issues/236.
    """
    aliases: dict[str, str] = {}
    for index, name in enumerate(names):
        is_duplicate = any(name[:8] == other[:8] for other in aliases)
        aliases[name] = f"{name[:5]}{index:03}{name[8:]}" if is_duplicate else name
    return aliases


def _restore_long_names(path: Path, aliases: dict[str, str]) -> None:
    """Replace each alias with its name in the SPSS file's record of `SHORT=long` name pairs."""
    with path.open("r+b") as file, mmap.mmap(file.fileno(), 0) as data:
        for name, alias in aliases.items():
            if name != alias:
                prefix = f"{alias[:8].upper()}=".encode()
                data.seek(data.find(prefix + alias.encode(), 0))
                data.write(prefix + name.encode())


def _convert_for_spss(values: Sequence[Any], value_type: type, interned: dict[str, str]) -> Any:
    if value_type is str:
        return [interned.setdefault(text, text) if text else "" for text in values]
    if value_type is datetime:
        return [time and time.timestamp() + _SPSS_EPOCH for time in values]
    return values
