"""The rows of Qualtrics, oTree and jsPsych files that are no part of the sample."""

import re
from collections import Counter
from contextlib import suppress
from dataclasses import replace

from scoring.errors import ScoringError, format_truncated_list
from scoring.files.item_columns import ItemColumns
from scoring.files.json_cells import are_fields_absent, parse_fields, read_fields
from scoring.files.layout import ColumnSource, Layout, select_columns, split_option
from scoring.tables import Table

# Qualtrics's Status is a sum of flags: 1 preview, 2 test, 4 imported, 8 spam, 16 offline.
_EXCLUDED_STATUS_FLAGS = 1 | 2 | 8
_EXCLUDED_STATUS = re.compile(r"preview|spam|\btest\b", re.IGNORECASE)
_JSPSYCH_PLUGIN = re.compile(r"survey(-.+)?|.+-response")
_CHOICE_PLUGIN = re.compile(r"likert|multi-choice|multi-select|slider|instructions")
_LETTERS = re.compile(r".*?[^\W\d_]{2}", re.DOTALL)
_KEY_NAME = (
    r"enter|space(?:bar)?|arrow\w+|\w+arrow|shift|control|ctrl|alt(?:graph)?|meta|tab|capslock|"
    r"esc(?:ape)?|backspace|delete|page(?:up|down)|dead|unidentified"
)
_WORD = re.compile(rf"(?!(?:null|undefined|{_KEY_NAME})$).*?[^\W\d_]{{2}}", re.I | re.DOTALL)


def find_optional_column(table: Table, *names: str) -> int | None:
    """Return the index of the first of `names` in `table`, or None if it is absent or ambiguous."""
    with suppress(ScoringError):
        return table.find_column(*names)
    return None


def is_jspsych_table(table: Table) -> bool:
    index = find_optional_column(table, "trial_type")
    types = () if index is None else {row[index].strip().casefold() for row in table.rows}
    return any(map(_JSPSYCH_PLUGIN.fullmatch, types))


def apply_row_filters(table: Table, layout: Layout) -> None:
    """Delete the rows of `table` that do not meet each COLUMN=VALUES in `layout.where`."""
    for option in layout.where:
        name, text = split_option(option, "--where COLUMN=VALUE")
        index = select_columns(table.header, [name])[0]
        values = {value.strip().casefold() for value in (text, *text.split(","))}
        is_kept = [row[index].strip().casefold() in values for row in table.rows]
        if not any(is_kept):
            found = format_truncated_list(
                list(dict.fromkeys(row[index][:40] for row in table.rows))
            )
            raise ScoringError(f"No row has {option}. That column has: {found}.")
        table.notes.append(f"Rows left out by {option}: {is_kept.count(False):,}.")
        _keep_rows(table, is_kept)


def select_jspsych_trials(table: Table, items: list[ItemColumns]) -> list[ItemColumns]:
    """Delete the trials that do not ask for an answer, and return `items` for those that remain."""
    type_index = find_optional_column(table, "trial_type")
    assert type_index is not None
    legacy_index = find_optional_column(table, "responses")  # jsPsych 6's name, for surveys only.
    if legacy_index is not None and len(items) == 1:
        source = items[0].sources["words"]
        names = [table.header[index] for index in source.indexes]
        if names == ["response"] and not any(_has_word(source, row) for row in table.rows):
            sources = items[0].sources | {"words": replace(source, indexes=[legacy_index])}
            items = [replace(items[0], sources=sources)]
    answer_types, has_items = set(), []
    for row in table.rows:
        for item in items:
            for index in (i for source in item.sources.values() for i in source.indexes):
                if row[index] in ("null", "undefined"):  # JavaScript's blanks, in a CSV file.
                    row[index] = ""
        shown = [item for item in items if _is_shown(item, row)]
        has_items.append(bool(shown))
        if any(_has_word(item.sources["words"], row) for item in shown):
            answer_types.add(row[type_index])
    answer_types = {name for name in answer_types if not _CHOICE_PLUGIN.search(name)}
    is_kept = [
        (has_item and row[type_index] in answer_types) or index in table.problems
        for index, (row, has_item) in enumerate(zip(table.rows, has_items, strict=True))
    ]
    if any(is_kept) and not all(is_kept):
        rows = zip(table.rows, is_kept, strict=True)
        counts = Counter(row[type_index][:40] for row, kept in rows if not kept)
        listed = format_truncated_list([f"{name} ({n:,})" for name, n in counts.items()])
        table.notes.append(f"Left out as trials without an item or a typed answer: {listed}.")
        _keep_rows(table, is_kept)
    return items


def find_excluded_rows(table: Table) -> dict[int, str]:
    """Return why each preview, spam or unused row is no part of the sample, by its index."""
    reasons: dict[int, str] = {}

    def read_column(name: str) -> list[str]:
        index = find_optional_column(table, name)
        return [] if index is None else [row[index].strip().casefold() for row in table.rows]

    is_qualtrics = find_optional_column(table, "ResponseId", "StartDate") is not None
    if is_qualtrics or "Response Type" in table.labels:
        for index, channel in enumerate(read_column("DistributionChannel")):
            if channel in ("preview", "test"):
                reasons[index] = "Qualtrics marks this row as a preview or a test"
        # A lab's own Status column can hold any numbers.
        has_flags = bool(table.labels) or bool(read_column("RecordedDate"))
        for index, status in enumerate(read_column("Status")):
            flags = int(status) if has_flags and re.fullmatch(r"\d\d?", status) else 0
            if flags & _EXCLUDED_STATUS_FLAGS or _EXCLUDED_STATUS.search(status):
                reasons[index] = "Qualtrics marks this row as a preview, a test or spam"
    demo_flags = read_column("session.is_demo")
    if {"0", "false"}.intersection(demo_flags):  # Else the study itself ran as a demo.
        for index, flag in enumerate(demo_flags):
            if flag in ("1", "true"):
                reasons[index] = "oTree marks this session as a demo"
    for index, flag in enumerate(read_column("participant.visited")):
        if flag in ("0", "false"):
            reasons[index] = "Nobody opened this oTree link"
    return {
        index: f"{reason}, so it is no part of the sample." for index, reason in reasons.items()
    }


def _is_shown(item: ItemColumns, row: list[str]) -> bool:
    if are_fields_absent(item.sources["words"].get_cells(row)):
        return False
    source = item.sources.get("prompts") or item.sources.get("solutions")
    return not source or any(cell.strip() not in ("", "NA") for cell in source.get_cells(row))


def _has_word(source: ColumnSource, row: list[str]) -> bool:
    cells = source.get_cells(row)
    # A key's name is never inside JSON, where "space" is a typed word.
    pattern = _LETTERS if any(map(parse_fields, cells)) else _WORD
    return any(map(pattern.match, read_fields(cells)))


def _keep_rows(table: Table, is_kept: list[bool]) -> None:
    indexes = [index for index, kept in enumerate(is_kept) if kept]
    table.problems = {
        new: table.problems[old] for new, old in enumerate(indexes) if old in table.problems
    }
    table.rows = [table.rows[index] for index in indexes]
    table.row_numbers = [table.row_numbers[index] for index in indexes]
    table.part_numbers = table.part_numbers and [table.part_numbers[index] for index in indexes]
