"""Finding the columns of each item in a row: one item in a long table, several in a wide one."""

import re
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, replace

from scoring.errors import ScoringError, format_truncated_list
from scoring.files.ideas import is_idea_task
from scoring.files.layout import (
    ColumnSource,
    Layout,
    find_numbered,
    find_sources,
    get_file_inputs,
    parse_column_options,
    select_columns,
    split_values,
)
from scoring.files.questions import find_box_columns, find_question_items, list_unread_questions
from scoring.tables import MissingColumnError, Table, normalise_header
from scoring.tasks.base import Input, Task

type Overrides = dict[str, list[str]]

_OTREE_COLUMN = re.compile(r"(\w+\.\d+\.|)(?:player|group|subsession)\.(\w+)", re.IGNORECASE)
_NUMBERED_COLUMN = re.compile(r"(\D+?)[\W_]*(\d+)")


@dataclass(frozen=True)
class ItemColumns:
    """The columns of one answer in each row, by part, and the item if no column gives it."""

    sources: dict[str, ColumnSource]
    prompts: tuple[str, ...] = ()
    solutions: tuple[str, ...] = ()

    def describe(self, header: list[str]) -> str:
        """Return text such as "brick = Q1_1, Q1_2"."""
        names = {
            part: format_truncated_list([header[i] for i in source.indexes], 3)
            for part, source in self.sources.items()
        }
        item = "/".join(self.prompts) or names.get("prompts")
        return f"{item} = {names['words']}" if item else names["words"]


def find_item_columns(table: Table, task: Task, layout: Layout) -> tuple[list[ItemColumns], str]:
    """Return the items in a row of `table`, and a note on what was inferred or left unread.

    Raise `MissingColumnError` if there are none.
    """
    try:
        items = find_named_columns(table.header, task, layout)
        return items, _build_unread_column_note(table.header, task, layout, items)
    except MissingColumnError as error:
        overrides = parse_column_options(task, layout.columns)
        if layout.items or {"prompts", "words"} & set(overrides):
            raise
        if items := _find_question_columns(table, task):
            listed = format_truncated_list([f"({item.describe(table.header)})" for item in items])
            option = "--item" if items[0].prompts else "--column"
            note = f"Found by the question texts: {listed}."
            indexes = {index for item in items for index in item.sources["words"].indexes}
            if items[0].prompts and (unread := list_unread_questions(table, indexes)):
                note += (
                    f" Not scored, as no item was recognised: {format_truncated_list(unread, 20)}."
                )
            return items, f"{note} To change that, use {option}."
        if not _find_input(task, "prompts"):
            raise
        advice = "For one row a person, use --item ITEM=NAMES."
        error.args = (f"{error} {advice}",)
        raise


def find_named_columns(header: list[str], task: Task, layout: Layout) -> list[ItemColumns]:
    """Return the items that `layout` or the names in `header` identify."""
    overrides = parse_column_options(task, layout.columns)
    if layout.items:
        return _parse_item_options(header, task, layout, overrides)
    try:
        return [ItemColumns(_find_answer_sources(header, task, overrides))]
    except MissingColumnError:
        if items := _find_repeated_columns(header, task, overrides):
            return items
        raise


def _build_unread_column_note(
    header: list[str], task: Task, layout: Layout, items: list[ItemColumns]
) -> str:
    """Return a note if ideas are read from a column such as `use`, but not from `use2`."""
    is_named = layout.items or "words" in parse_column_options(task, layout.columns)
    if is_named or len(items) > 1 or not is_idea_task(task):
        return ""
    name = header[items[0].sources["words"].indexes[0]]
    unread = [header[index] for _, index in find_numbered(header, name)]
    if name[-1].isdigit() or not unread:
        return ""
    return (
        f"Ideas were read from '{name}', and not from {format_truncated_list(unread)}. "
        f"To read them all, use --column 'response={name}*'."
    )


def _find_input(task: Task, part: str) -> Input | None:
    return next((spec for spec in get_file_inputs(task) if spec.part == part), None)


def _find_answer_sources(
    header: list[str], task: Task, overrides: Overrides
) -> dict[str, ColumnSource]:
    inputs = []
    for spec in get_file_inputs(task):
        if spec.part == "words" and is_idea_task(task):
            spec = replace(spec, is_list="words" in overrides)  # One box for each idea.
        if spec.part != "person":
            inputs.append(spec)
    try:
        return find_sources(header, inputs, overrides)
    except MissingColumnError:
        for alternative in _list_alternative_inputs(header, task, inputs):
            with suppress(MissingColumnError):
                return find_sources(header, alternative, overrides)
        raise


def _list_alternative_inputs(
    header: list[str], task: Task, inputs: list[Input]
) -> list[list[Input]]:
    """Return `inputs` with numbered answers (idea1, idea2), and with a key in place of prompts."""
    alternatives = []
    for spec in inputs:
        if spec.part == "words" and task.n != 1:
            prefixes = [name for name in spec.names if find_numbered(header, name)]
            alternatives += [
                [replace(spec, prefix=prefix) if other is spec else other for other in inputs]
                for prefix in prefixes
            ]
        elif spec.part == "solutions":
            others = [other for other in inputs if other.part not in ("prompts", "solutions")]
            alternatives.append([*others, replace(spec, required=True)])
    return alternatives


def _parse_item_options(
    header: list[str], task: Task, layout: Layout, overrides: Overrides
) -> list[ItemColumns]:
    prompt_input, word_input = _find_input(task, "prompts"), _find_input(task, "words")
    if not (prompt_input and word_input):
        raise ScoringError(f"The task {task.name} has no items. Name its columns with --column.")
    items, used_indexes = [], set()
    for option in layout.items:
        item, names = map(str.strip, option.split("=", 1)) if "=" in option else ("", option)
        indexes = select_columns(header, [names])
        if duplicates := [header[i] for i in indexes if i in used_indexes]:
            raise ScoringError(f"The column '{duplicates[0]}' is named for two items.")
        if task.n == 1 and len(indexes) > 1:
            raise ScoringError(f"An answer is one column, but '{option}' names {len(indexes)}.")
        used_indexes.update(indexes)
        # A plain word is the item itself, even if a column has that name.
        is_column_name = re.search(r"[\d._]", item) or normalise_header(item) in prompt_input.names
        item_overrides = overrides
        if is_column_name and item in header and header.index(item) not in indexes:
            item_overrides, item = overrides | {"prompts": [item]}, ""
        parts = ("solutions",) if item else ("prompts", "solutions")
        inputs = [spec for spec in task.inputs if spec.part in parts]
        sources = find_sources(header, inputs, item_overrides)
        sources["words"] = ColumnSource(indexes, word_input.is_list)
        item, _, key = item.partition(":") if _find_input(task, "solutions") else (item, "", "")
        prompts = split_values([item], prompt_input.is_list)
        items.append(ItemColumns(sources, prompts, split_values([key], is_list=True)))
    return items


def _find_repeated_columns(
    header: list[str], task: Task, overrides: Overrides
) -> list[ItemColumns]:
    """Return an item per oTree round (aut.1.player.object) or number (object1, response1)."""
    rounds: dict[str, dict[int, str]] = defaultdict(dict)
    numbers: dict[str, dict[int, str]] = defaultdict(dict)
    for index, name in enumerate(map(str.strip, header)):
        if match := _OTREE_COLUMN.fullmatch(name):
            rounds[match[1].casefold()][index] = match[2]
        elif _find_input(task, "prompts") and (match := _NUMBERED_COLUMN.fullmatch(name[:200])):
            numbers[match[2]][index] = match[1]
    items = []
    for fields in (rounds or numbers).values():
        indexes, names = list(fields), list(fields.values())
        with suppress(MissingColumnError):
            local_overrides = {
                part: [names[i] for i in _select_fields(header, fields, name_lists)]
                for part, name_lists in overrides.items()
                if part != "person"
            }
            sources = {
                part: replace(source, indexes=[indexes[i] for i in source.indexes])
                for part, source in _find_answer_sources(names, task, local_overrides).items()
            }
            items.append(ItemColumns(sources))
    return items if rounds or len(items) > 1 else []


def _select_fields(header: list[str], fields: dict[int, str], name_lists: list[str]) -> list[int]:
    """Return the positions in `fields` that `name_lists` select, by full or by short name."""
    try:
        return select_columns([header[index] for index in fields], name_lists)
    except MissingColumnError:
        return select_columns(list(fields.values()), name_lists)


def _find_question_columns(table: Table, task: Task) -> list[ItemColumns]:
    prompt_input, word_input = _find_input(task, "prompts"), _find_input(task, "words")
    if prompt_input:
        columns = find_question_items(table, task, prompt_input)
    else:
        columns = {(): find_box_columns(table, task.n or 0)}
    is_list = bool(word_input and word_input.is_list)
    return [
        ItemColumns({"words": ColumnSource(indexes, is_list)}, prompts)
        for prompts, indexes in columns.items()
        if indexes
    ]
