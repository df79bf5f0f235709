"""Selection of the sheets that hold data."""

from collections.abc import Callable, Iterator
from itertools import islice
from typing import NamedTuple

from scoring.errors import ScoringError
from scoring.tables.assembly import build_table
from scoring.tables.headers import HEADER_SEARCH_ROWS, HeaderPredicate, find_header
from scoring.tables.limits import check_table_size, collect_within_limits
from scoring.tables.table import Record, Table


class Sheet(NamedTuple):
    name: str
    iter_records: Callable[[], Iterator[Record]]
    is_visible: bool = True


def iter_sheet_tables(
    sheets: list[Sheet], is_header: HeaderPredicate | None, name: str | None
) -> Iterator[Table]:
    """Yield the table of the sheet `name` or, by default, of each sheet with the best rank."""
    names = [sheet.name for sheet in sheets]
    if name:
        chosen = [sheet for sheet in sheets if sheet.name.casefold() == name.casefold()]
        if not chosen:
            raise ScoringError(f"There is no sheet '{name}'. The sheets are: {', '.join(names)}.")
    else:
        ranks = [_rank_sheet(sheet, is_header) for sheet in sheets]
        best_rank = max(ranks, default=None)
        chosen = [sheet for sheet, rank in zip(sheets, ranks, strict=True) if rank == best_rank]
    errors, row_count = [], 0
    for sheet in chosen:
        records = collect_within_limits(sheet.iter_records())
        try:
            table = build_table(records, is_header)
        except ScoringError as error:  # The sheet has no rows.
            errors.append(error)
            continue
        row_count += len(table.rows)
        check_table_size(row_count, len(table.header))
        table.sheet, table.sheet_names = sheet.name, names
        yield table
    if not row_count:
        raise errors[0] if errors else ScoringError("The file is empty.")


def _rank_sheet(sheet: Sheet, is_header: HeaderPredicate | None) -> tuple[bool, bool, bool]:
    first_rows = list(islice(sheet.iter_records(), HEADER_SEARCH_ROWS))
    has_header = bool(first_rows) and find_header(first_rows, is_header)[0]
    return has_header, len(first_rows) > 1, sheet.is_visible
