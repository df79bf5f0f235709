"""Reading the table of a task's answers from a file, and choosing among a workbook's sheets."""

import re
from dataclasses import replace

from scoring.errors import ScoringError
from scoring.files.item_columns import find_item_columns, find_named_columns
from scoring.files.json_cells import append_named_fields
from scoring.files.layout import ALL_SHEETS, Layout, parse_column_options
from scoring.tables import MissingColumnError, Table
from scoring.tables.assembly import concatenate_tables
from scoring.tables.reader import Source, build_sheet_notes, iter_tables
from scoring.tasks.base import Task

SHEET_COLUMN = "source_sheet"
_NOT_AN_ITEM = re.compile(r".*(\d|data|sheet|test|result).*|raw|clean(ed)?|pre|post", re.IGNORECASE)


class SheetChoiceError(ScoringError):
    """The sheets `candidates` all have the task's columns. `sheet_names` lists every sheet."""

    def __init__(self, candidates: str, sheet_names: list[str]) -> None:
        super().__init__(f"Several sheets may hold the answers: {candidates}. Choose with --sheet.")
        self.sheet_names = sheet_names


def read_answer_table(source: Source, task: Task, layout: Layout) -> tuple[Table, Layout]:
    """Return the table of answers, and `layout` with the sheets as items if that is their role."""
    has_item_option = "prompts" in parse_column_options(task, layout.columns)

    def is_header(cells: list[str]) -> bool:
        try:
            find_named_columns(cells, task, layout)
        except ScoringError as error:  # A row with a duplicated column is still the header.
            return not isinstance(error, MissingColumnError)
        return True

    sheet = None if layout.sheet == ALL_SHEETS else layout.sheet
    tables = list(iter_tables(source, is_header=is_header, sheet=sheet))
    for table in tables:
        append_named_fields(table, [*layout.columns, *layout.items, *layout.where])
    if not tables[0].sheet:
        return tables[0], layout
    if layout.sheet == ALL_SHEETS:
        return _join_sheets(_filter_sheets(tables, task, layout) or tables, task, layout), layout
    counts = [_count_answer_columns(table, task, layout) for table in tables]
    if not any(counts) and not has_item_option and any(i.part == "prompts" for i in task.inputs):
        by_sheet = replace(layout, columns=[*layout.columns, f"prompts={SHEET_COLUMN}"])
        matches = _filter_sheets(tables, task, by_sheet)
        has_item_names = not any(_NOT_AN_ITEM.fullmatch(table.sheet) for table in matches)
        if has_item_names and len(matches) > (0 if sheet else 1):
            table = _join_sheets(matches, task, by_sheet)
            names = ", ".join(match.sheet for match in matches)
            table.notes.append(f"Each sheet's name was read as its item: {names}.")
            return table, by_sheet
    table = _choose_sheet(tables, counts)
    table.notes[:0] = build_sheet_notes([table.sheet], table.sheet_names)
    return table, layout


def _count_answer_columns(table: Table, task: Task, layout: Layout) -> int:
    try:
        items, _ = find_item_columns(table, task, layout)
    except ScoringError as error:
        return int(not isinstance(error, MissingColumnError))
    return sum(len(item.sources["words"].indexes) for item in items)


def _filter_sheets(tables: list[Table], task: Task, layout: Layout) -> list[Table]:
    """Return the tables that have the task's columns once `SHEET_COLUMN` is added."""
    return [
        table
        for table in tables
        if _count_answer_columns(
            replace(table, header=[*table.header, SHEET_COLUMN], rows=[]), task, layout
        )
    ]


def _join_sheets(tables: list[Table], task: Task, layout: Layout) -> Table:
    """Return the rows of all `tables`. Raise `ScoringError` if their answer columns differ."""
    notes = build_sheet_notes([table.sheet for table in tables], tables[0].sheet_names)
    for table in tables:
        table.append_column(SHEET_COLUMN, [table.sheet] * len(table.rows))
        notes += [f"{table.sheet}: {note}" for note in table.notes]
    joined = replace(concatenate_tables(tables), notes=notes, sheet_names=tables[0].sheet_names)
    joined_names = _list_answer_names(joined, task, layout)
    keys = {name.casefold() for name in joined_names}
    for table in tables if keys else ():
        for name in _list_answer_names(table, task, layout):
            if name.casefold() not in keys:
                raise ScoringError(
                    f"The sheet '{table.sheet}' has its answers in '{name}', and another in "
                    f"'{joined_names[0]}'. Give them one name, or choose a sheet with --sheet."
                )
    return joined


def _list_answer_names(table: Table, task: Task, layout: Layout) -> list[str]:
    try:
        items = find_named_columns(table.header, task, layout)
    except ScoringError:
        return []
    return [table.header[i].strip() for item in items for i in item.sources["words"].indexes]


def _choose_sheet(tables: list[Table], counts: list[int]) -> Table:
    """Return the first sheet with answers, or raise `ScoringError` if a later one fits better."""
    matches = [(table, count) for table, count in zip(tables, counts, strict=True) if count]
    # One column of prose is a sheet of notes, even if a wildcard matches one of its lines.
    matches = [match for match in matches if len(match[0].header) > 1] or matches
    if not matches:
        return max(tables, key=lambda table: len(table.header) > 1)
    if any(count > matches[0][1] for _, count in matches):
        names = ", ".join(table.sheet for table, _ in matches)
        raise SheetChoiceError(names, tables[0].sheet_names)
    if len(matches) > 1:
        advice = f"Choose another sheet with --sheet, or all with --sheet '{ALL_SHEETS}'."
        matches[0][0].notes.append(advice)
    return matches[0][0]
