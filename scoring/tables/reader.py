"""Reading a CSV, TSV, xlsx, JSON or SPSS file, or DataFrames, into `Table`s."""

from collections.abc import Iterator, Mapping
from functools import partial
from os import PathLike
from pathlib import Path
from typing import IO, TYPE_CHECKING, cast

from scoring.errors import ScoringError
from scoring.tables.assembly import build_table
from scoring.tables.delimited import read_delimited_records
from scoring.tables.frames import iter_frame_records
from scoring.tables.headers import HeaderPredicate
from scoring.tables.json_records import is_json, read_json_table
from scoring.tables.limits import MAX_BYTES, collect_within_limits
from scoring.tables.sheets import Sheet, iter_sheet_tables
from scoring.tables.spss import read_spss_table
from scoring.tables.table import Table
from scoring.tables.workbook import open_sheets

if TYPE_CHECKING:
    from pandas import DataFrame

type FileSource = str | PathLike[str] | IO[bytes]
type Source = FileSource | DataFrame | Mapping[str, DataFrame]


def read_table(
    source: Source, *, is_header: HeaderPredicate | None = None, sheet: str | None = None
) -> Table:
    """Read a file, detecting the format from its content.

    `is_header` identifies the header by its cells, below any title and on any sheet. Without it, or
    if no row satisfies it, the header is the first row of the table's width. Raise `ScoringError`
    if the file is unreadable, empty or over a size limit.
    """
    table = next(iter_tables(source, is_header=is_header, sheet=sheet))
    table.notes[:0] = build_sheet_notes([table.sheet], table.sheet_names)
    return table


def iter_tables(
    source: Source, *, is_header: HeaderPredicate | None = None, sheet: str | None = None
) -> Iterator[Table]:
    """Yield the table of `source` or, for a workbook, of each sheet likely to hold data."""
    if isinstance(source, Mapping):
        sheets = [Sheet(str(name), partial(iter_frame_records, source[name])) for name in source]
        yield from iter_sheet_tables(sheets, is_header, sheet)
        return
    if not isinstance(source, str | PathLike) and hasattr(source, "iloc"):
        yield build_table(list(iter_frame_records(cast("DataFrame", source))), is_header)
        return
    data = _read_bytes(cast("FileSource", source))
    if data.startswith(b"PK\x03\x04"):
        yield from iter_sheet_tables(open_sheets(data), is_header, sheet)
    elif data.startswith((b"$FL2", b"$FL3")):
        yield read_spss_table(data)
    elif data.startswith(b"\xd0\xcf\x11\xe0"):
        raise ScoringError("This is an old .xls file, or has a password. Save it as xlsx or CSV.")
    elif data.startswith(b"\x1f\x8b"):
        raise ScoringError("This file is compressed with gzip. Unpack it first.")
    elif is_json(data):
        yield read_json_table(data)
    else:
        records = collect_within_limits(read_delimited_records(data, is_header))
        yield build_table(records, is_header, is_delimited=True)


def build_sheet_notes(read_names: list[str], all_names: list[str]) -> list[str]:
    """Return a note that lists the sheets that were not read, or no note if there are none."""
    others = ", ".join(name for name in all_names if name not in read_names)
    names = ", ".join(f"'{name}'" for name in read_names)
    noun = "sheet" if len(read_names) == 1 else "sheets"
    return [f"Read the {noun} {names}, and not: {others}."] * bool(others)


def _read_bytes(source: FileSource) -> bytes:
    if isinstance(source, str | PathLike):
        try:
            with Path(source).open("rb") as file:
                return _read_bytes(file)
        except OSError as error:
            raise ScoringError(f"Cannot read {source}: {error.strerror}.") from error
    data = source.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise ScoringError(f"The file is larger than {MAX_BYTES // 10**6} MB. Split it.")
    return data
