"""Tables with one row a word, in which a person's rows for an item form one answer."""

from collections import defaultdict
from dataclasses import replace

from scoring.files.entries import Entry
from scoring.files.json_cells import read_fields
from scoring.files.layout import ColumnSource
from scoring.files.platforms import find_optional_column
from scoring.tables import LIST_SEPARATOR, Table

_POSITION_NAMES = (
    *("position", "word_number", "word_index", "word_no", "word_num", "order", "box"),
    *("trial", "trial_number", "trial_index", "item", "item_number"),
)


def has_one_word_per_row(table: Table, source: ColumnSource) -> bool:
    """Return whether `source` is one column in which nearly every cell is one word or compound."""
    if len(source.indexes) > 1:
        return False
    fields = (read_fields(source.get_cells(row)) for row in table.rows)
    texts = ["\n".join(row).strip() for row in fields if any(row)]
    word_count = sum(len(t.split()) <= 2 and not LIST_SEPARATOR.search(t) for t in texts)
    return word_count > 0.8 * len(texts)


def group_entries(entries: list[Entry]) -> list[list[Entry]]:
    """Group `entries` by person and item. An entry without a person is a group of its own."""
    groups = defaultdict(list)
    for index, entry in enumerate(entries):
        prompts = tuple(sorted(map(str.casefold, entry.answer.prompts)))
        groups[entry.answer.person or index, prompts].append(entry)
    return list(groups.values())


def merge_word_entries(table: Table, groups: list[list[Entry]]) -> list[Entry]:
    """Return one entry per group, with its words ordered by a column of positions if one exists."""
    position_index = find_optional_column(table, *_POSITION_NAMES)
    return [_merge_group(table, group, position_index) for group in groups]


def _merge_group(table: Table, group: list[Entry], position_index: int | None) -> Entry:
    first = group[0]
    # A missing-value code has no words, and is skipped like a blank box.
    filled = [entry for entry in group if any(entry.answer.words)]
    problem = next((entry.problem for entry in filled or group if entry.problem), "")
    if position_index is not None:
        positions = [table.rows[entry.row_index][position_index].strip() for entry in filled]
        name = table.header[position_index]
        if 1 < len(set(positions)) < len(positions):
            problem = problem or (
                f"This person's rows repeat a value of '{name}', so they may be several answers. "
                "Add the column that separates them to --column participant=NAMES."
            )
        elif all(position.isdecimal() and len(position) < 10 for position in positions):
            order = sorted(range(len(filled)), key=lambda index: int(positions[index]))
            filled = [filled[index] for index in order]
    if not first.answer.person:
        problem = problem or "This word has no participant's id, so it belongs to no answer."
    words = tuple(word for entry in filled for word in entry.answer.words)
    return replace(first, answer=replace(first.answer, words=words or ("",)), problem=problem)
