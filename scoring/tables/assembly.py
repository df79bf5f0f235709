"""Building a `Table` from records, and joining tables by their column names."""

from collections import Counter
from collections.abc import Iterator, Sequence

from scoring.errors import ScoringError
from scoring.tables.headers import (
    HEADER_SEARCH_ROWS,
    HeaderPredicate,
    count_extra_headers,
    find_header,
    is_import_id_row,
)
from scoring.tables.limits import check_table_size
from scoring.tables.table import Record, Table, normalise_header

_OVERLONG_ROW = "This row has more cells than the header. Put quotes around text that has commas."


def build_table(
    records: list[Record], is_header: HeaderPredicate | None, *, is_delimited: bool = False
) -> Table:
    """Return the table in `records`, without titles and extra headers.

    Files that were joined end to end are aligned by the header of each.
    """
    if not records:
        raise ScoringError("The file is empty.")
    _, header_index = find_header(records[:HEADER_SEARCH_ROWS], is_header)
    parts = [_build_part(part, is_delimited) for part in _split_at_headers(records[header_index:])]
    table = concatenate_tables(parts)
    if not table.rows:
        raise ScoringError("The file has a header, but no rows under it.")
    kept = {records[header_index][0], *table.row_numbers}
    if skipped := [str(number) for number, _ in records if number not in kept]:
        noun = "row" if len(skipped) == 1 else "rows"
        table.notes.append(
            f"Left out as a title or an extra header: {noun} {', '.join(skipped[:20])}."
        )
    _delete_empty_columns(table)
    return table


def concatenate_tables(tables: Sequence[Table]) -> Table:
    """Return the rows of all `tables`, under the union of their columns."""
    if len(tables) == 1:
        return tables[0]
    joined = Table([], [], [])
    indexes_by_key: dict[tuple[str, int], int] = {}
    table_indexes = []
    for table in tables:
        keys = _build_column_keys(table.header)
        for index, key in enumerate(keys):
            if key not in indexes_by_key:
                indexes_by_key[key] = len(joined.header)
                joined.header.append(table.header[index])
                joined.labels.append(table.get_label(index))
        table_indexes.append([indexes_by_key[key] for key in keys])
    check_table_size(sum(len(table.rows) for table in tables), len(joined.header))
    for part_number, (table, indexes) in enumerate(zip(tables, table_indexes, strict=True), 1):
        joined.problems |= {len(joined.rows) + i: text for i, text in table.problems.items()}
        for row in table.rows:
            cells = [""] * len(joined.header)
            for index, cell in zip(indexes, row, strict=True):
                cells[index] = cell
            joined.rows.append(cells)
        joined.row_numbers += table.row_numbers
        joined.part_numbers += [part_number] * len(table.rows)
        joined.notes += table.notes
    return joined


def _build_column_keys(header: list[str]) -> list[tuple[str, int]]:
    """Return a key per column. It ignores case, unless that would merge two of the columns."""
    folded_counts = Counter(name.strip().casefold() for name in header)
    occurrences: Counter[str] = Counter()
    keys = []
    for name in map(str.strip, header):
        key = name.casefold() if folded_counts[name.casefold()] == 1 else name
        keys.append((key, occurrences[key]))
        occurrences[key] += 1
    return keys


def _split_at_headers(records: list[Record]) -> Iterator[list[Record]]:
    """Split `records` before each row that repeats most names of the first, in any order."""
    header = records[0][1]
    names = {name.strip().casefold() for name in header if any(map(str.isalpha, name))}
    spellings = {form for name in names for form in (name, name.title(), name.upper())}
    spellings.update(name for name in header if name.strip().casefold() in names)
    # Qualtrics's question texts can equal the names above them.
    first_rows = [cells for _, cells in records[1:HEADER_SEARCH_ROWS]]
    start, first_data_index = 0, 1 + count_extra_headers(header, first_rows)
    for index in range(first_data_index, len(records)):
        cells = records[index][1]
        if cells != header and spellings.isdisjoint(cells):
            continue
        texts = [cell.strip().casefold() for cell in cells if cell.strip()]
        match_count = len(names.intersection(texts))
        is_repeat = match_count > max(1, min(len(names), len(texts)) / 2)
        is_label_row = first_data_index > 1 and index == start + 1 and cells == first_rows[0]
        if (cells == header or (is_repeat and _are_names(texts))) and not is_label_row:
            yield records[start:index]
            start = index
    yield records[start:]


def _are_names(texts: list[str]) -> bool:
    """Return whether `texts` are distinct and none is a number, unlike most rows of data."""
    return len(set(texts)) == len(texts) and not any(normalise_header(t).isdigit() for t in texts)


def _build_part(records: list[Record], is_delimited: bool) -> Table:
    (_, header), *later = records
    candidates = [cells for _, cells in later[:HEADER_SEARCH_ROWS]]
    extra_headers = candidates[: count_extra_headers(header, candidates)]
    body = [record for record in later if record[1] not in extra_headers]
    table = Table(header, [cells for _, cells in body], [number for number, _ in body])
    table.labels = next((cells for cells in extra_headers if not is_import_id_row(cells)), [])
    if is_delimited:
        overlong = (
            i for i, cells in enumerate(table.rows) if "".join(cells[len(header) :]).strip()
        )
        table.problems = dict.fromkeys(overlong, _OVERLONG_ROW)
    width = max(map(len, [header, *table.rows]))
    table.header = header + [""] * (width - len(header))
    for row in table.rows:
        row.extend([""] * (width - len(row)))
    return table


def _delete_empty_columns(table: Table) -> None:
    """Delete the columns of `table` that have no name and no value."""
    rows = [table.header, *table.rows]
    used_indexes = [i for i in range(len(table.header)) if any(row[i].strip() for row in rows)]
    if len(used_indexes) < len(table.header):
        table.labels = list(map(table.get_label, used_indexes))
        for row in rows:
            row[:] = [row[i] for i in used_indexes]
