"""Reading and writing item sets as spreadsheets, with one row for each item and its norms."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import IO

from instrument.items.bundled import NORM_FIELDS, Data
from instrument.items.models import Item, ItemSet, Norm, compute_item_key
from instrument.items.norm_columns import (
    NormColumn,
    parse_integer,
    parse_norm_header,
    parse_norm_value,
)
from scoring.errors import ScoringError
from scoring.files.ideas import has_variable_word_count
from scoring.files.layout import ColumnSource, find_sources, format_default_names
from scoring.files.missing_values import find_item_problem
from scoring.tables import MissingColumnError, Table, read_table
from scoring.tasks import get_task
from scoring.tasks.base import Input, Task
from scoring.words import clean

MAX_ITEMS = 5_000
MAX_COLUMNS = 200
VALUE_FIELDS = [name for name in NORM_FIELDS if name != "seconds"]
_PROMPT_NAMES = ("remote associate items", "prompts", "items", "item", "problem")
_TOTALS = {"total", "totals", "sum", "mean", "average", "sd"}


@dataclass
class ItemSheet:
    # Each has "prompts", "n" and "norms" (keyed by seconds, as a string). A field without a
    # column is absent, so that importing leaves it unchanged.
    entries: list[Data] = field(default_factory=list)
    recognised: list[tuple[str, str]] = field(default_factory=list)  # A header, and its meaning.
    ignored: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    errors: list[tuple[int, str]] = field(default_factory=list)  # By row number.


def get_item_inputs(task: Task) -> list[Input]:
    """Return the inputs of `task` that belong to an item: prompts and, if any, solutions."""
    return [item_input for item_input in task.inputs if item_input.part in ("prompts", "solutions")]


def build_item_rows(item_set: ItemSet) -> tuple[list[str], list[list[object]]]:
    """Return the header and rows from which `read_items` restores `item_set`."""
    task = get_task(item_set.task)
    items = list(item_set.items.prefetch_related("norms"))
    limits = sorted({norm.seconds for item in items for norm in item.norms.all()})
    header: list[str] = []
    rows: list[list[object]] = [[] for _ in items]
    for item_input in get_item_inputs(task):
        parts = [getattr(item, item_input.part) for item in items]
        width = max(map(len, parts), default=1)
        numbered = [f"{item_input.prefix}{number + 1}" for number in range(width)]
        header += numbered if item_input.prefix else item_input.names[:1]
        for row, words in zip(rows, parts, strict=True):
            row += (
                [*words, *[""] * (width - len(words))] if item_input.prefix else ["/".join(words)]
            )
    header += ["n"] * has_variable_word_count(task)
    header += [f"{name}_{seconds}s" for seconds in limits for name in VALUE_FIELDS]
    for row, item in zip(rows, items, strict=True):
        norms = {norm.seconds: norm for norm in item.norms.all()}
        row += [item.n] * has_variable_word_count(task)
        row += [getattr(norms.get(limit), name, None) for limit in limits for name in VALUE_FIELDS]
    return header, rows


def read_items(source: IO[bytes], task: Task, sheet_name: str | None = None) -> ItemSheet:
    """Parse `source`. Raise `ScoringError` for a file-level error; row errors go to `errors`."""
    inputs = [
        replace(item_input, names=(*item_input.names, *_PROMPT_NAMES))
        if item_input.required
        else item_input
        for item_input in get_item_inputs(task)
    ]
    if not inputs:
        raise ScoringError(f"The task '{task.title}' shows no words, so it has none to import.")

    def is_header(cells: list[str]) -> bool:
        try:
            find_sources(cells, inputs, {})
        except ScoringError as error:
            return not isinstance(error, MissingColumnError)
        return True

    table = read_table(source, is_header=is_header, sheet=sheet_name)
    if len(table.rows) > MAX_ITEMS or len(table.header) > MAX_COLUMNS:
        raise ScoringError(f"An import takes {MAX_ITEMS:,} rows and {MAX_COLUMNS} columns at most.")
    try:
        sources = find_sources(table.header, inputs, {})
    except MissingColumnError:  # The original message names options of `bisociate score`.
        raise MissingColumnError(
            format_default_names(get_item_inputs(task)[0]), table.header
        ) from None
    if has_variable_word_count(task):
        column_index = table.find_column("n", "words asked for")
        if column_index is None:
            raise MissingColumnError("'n', for the number of words to ask for", table.header)
        sources["n"] = ColumnSource([column_index])
    norms = _find_norm_columns(table)
    sheet = _describe_columns(table, sources, norms)
    _read_rows(sheet, table, task, sources, norms)
    if not sheet.entries and not sheet.errors:
        raise ScoringError("The file has no items.")
    return sheet


def _find_norm_columns(table: Table) -> dict[int, NormColumn]:
    columns = {
        i: column for i, name in enumerate(table.header) if (column := parse_norm_header(name))
    }
    seen: dict[tuple[int, str], str] = {}
    for column_index, column in columns.items():
        name = table.header[column_index]
        if other := seen.get((column.seconds, column.field)):
            raise ScoringError(f"The columns '{other}' and '{name}' mean the same. Remove one.")
        seen[column.seconds, column.field] = name
    return columns


def _describe_columns(
    table: Table, sources: dict[str, ColumnSource], norms: dict[int, NormColumn]
) -> ItemSheet:
    meanings = {i: get_field_label(Item, part) for part in sources for i in sources[part].indexes}
    for column_index, column in norms.items():
        size = f", among {column.sample_size} people" if column.sample_size else ""
        meanings[column_index] = (
            f"{get_field_label(Norm, column.field)} at {column.seconds} s{size}"
        )
    names = [" ".join(name.split()) or "(no name)" for name in table.header]
    return ItemSheet(
        recognised=[
            (names[column_index], meanings[column_index]) for column_index in sorted(meanings)
        ],
        ignored=[name for column_index, name in enumerate(names) if column_index not in meanings],
        notes=table.notes,
    )


def get_field_label(model: type[Item | Norm], name: str) -> str:
    return str(getattr(model, name).field.verbose_name)


def _read_rows(
    sheet: ItemSheet,
    table: Table,
    task: Task,
    sources: dict[str, ColumnSource],
    norms: dict[int, NormColumn],
) -> None:
    first_rows: dict[str, int] = {}
    skipped = []
    for index, (number, row) in enumerate(zip(table.row_numbers, table.rows, strict=True)):
        parts = {part: source.read_values(row) for part, source in sources.items()}
        label = clean(" ".join(parts["prompts"]))
        if (not label or label in _TOTALS) and not parts.get("solutions"):
            skipped.append(str(number))
            continue
        try:
            if problem := table.problems.get(index) or find_item_problem(sources, row):
                raise ScoringError(problem)
            entry = _read_item(task, parts)
            key = compute_item_key(task.name, entry["prompts"], entry["n"])
            if first_rows.setdefault(key, number) != number:
                raise ScoringError(f"This item is already in row {first_rows[key]}.")
            sheet.entries.append(entry | {"row": number, "norms": _read_norms(table, row, norms)})
        except ScoringError as error:
            sheet.errors.append((number, str(error)))
    if skipped:
        sheet.notes.append(f"Rows without an item, such as sums, left out: {', '.join(skipped)}.")
    _refuse_proportions(sheet, norms)


def _read_item(task: Task, parts: dict[str, tuple[str, ...]]) -> Data:
    if parts.get("n") == ():
        raise ScoringError("Say in the column 'n' how many words to ask for.")
    entry: Data = {part: [clean(word) for word in words] for part, words in parts.items()}
    return entry | {"n": parse_integer(parts["n"][0]) if "n" in parts else task.n}


def _read_norms(table: Table, row: list[str], norms: dict[int, NormColumn]) -> dict[str, Data]:
    values: dict[str, Data] = {str(column.seconds): {} for column in norms.values()}
    for column_index, column in norms.items():
        try:
            value = parse_norm_value(row[column_index], column.field)
        except ScoringError as error:
            raise ScoringError(f"{' '.join(table.header[column_index].split())}: {error}") from None
        values[str(column.seconds)][column.field] = value
        if column.sample_size and value is not None:
            values[str(column.seconds)].setdefault("sample_size", column.sample_size)
    return values


def _refuse_proportions(sheet: ItemSheet, norms: dict[int, NormColumn]) -> None:
    """Raise `ScoringError` if a column of percentages seems to hold proportions such as .52."""
    for column in norms.values():
        if column.field == "percent_solved" and not column.is_percent:
            largest = max(_iter_values(sheet, column), default=0)
            if 0 < largest <= 1:
                raise ScoringError(
                    f"Nothing solved at {column.seconds} s is above 1. Multiply proportions by "
                    "100; if these are percentages, put 'percent' in their header."
                )


def _iter_values(sheet: ItemSheet, column: NormColumn) -> Iterator[float]:
    return (entry["norms"][str(column.seconds)][column.field] or 0 for entry in sheet.entries)
