"""Reading a user's file into answers, each with the input cells of its output row."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from scoring.errors import ScoringError
from scoring.files import missing_values, platforms
from scoring.files.entries import NOT_SHOWN, Entry, EntryReader
from scoring.files.ideas import is_idea_task
from scoring.files.item_columns import ItemColumns, find_item_columns
from scoring.files.layout import Layout, parse_column_options
from scoring.files.people import add_sitting_columns, find_person_columns
from scoring.files.sources import SHEET_COLUMN, read_answer_table
from scoring.files.word_rows import group_entries, has_one_word_per_row, merge_word_entries
from scoring.tables import Table
from scoring.tables.reader import Source
from scoring.tasks.base import Answer, Task

_PERSON_ADVICE = "Name one with --column participant=NAME."


@dataclass
class AnswerFile:
    """The answers of a file. The lists from `cells` onward have one entry per output row."""

    header: list[str]  # The input's columns that the output repeats.
    notes: list[str]
    added_header: Sequence[str] = ()  # Generated columns: each answer's origin and text.
    columns_by_part: dict[str, list[str]] = field(default_factory=dict)  # As understood.
    problems: dict[int, str] = field(default_factory=dict)  # Rows that must not be scored.
    cells: list[Sequence[object]] = field(default_factory=list)
    added_cells: list[Sequence[object]] = field(default_factory=list)
    answers: list[Answer] = field(default_factory=list)
    row_numbers: list[int] = field(default_factory=list)
    people: list[str | None] = field(default_factory=list)  # None if no part of the sample.


def read_answers(source: Source, task: Task, layout: Layout | None = None) -> AnswerFile:
    """Read the answers of a file or DataFrame of any shape."""
    table, layout = read_answer_table(source, task, layout or Layout())
    return extract_answers(table, task, layout)


def extract_answers(table: Table, task: Task, layout: Layout) -> AnswerFile:
    """Return the answers in `table`, from which the rows of other trials are deleted."""
    layout = replace(layout, separator=layout.separator.replace("\\n", "\n").replace("\\t", "\t"))
    platforms.apply_row_filters(table, layout)
    items, note = find_item_columns(table, task, layout)
    table.notes += [note] * bool(note)
    if is_jspsych := platforms.is_jspsych_table(table):
        items = platforms.select_jspsych_trials(table, items)
    person_names = parse_column_options(task, layout.columns).get("person", [])
    person = find_person_columns(table, person_names, is_jspsych=is_jspsych)
    takes_word_list = task.n != 1 and not is_idea_task(task)
    has_single_words = (
        takes_word_list
        and len(items) == 1
        and has_one_word_per_row(table, items[0].sources["words"])
    )
    # One word is a whole answer only if the task does not fix the number of words.
    if has_single_words and task.n and person:
        layout = replace(layout, one_row_a_word=True)
    if layout.one_row_a_word and not takes_word_list:
        raise ScoringError(f"An answer to the task {task.name} is not a list of words.")
    needs_person = layout.per_person or layout.one_row_a_word
    if person and (needs_person or task.summary_columns):
        used = {i for item in items for source in item.sources.values() for i in source.indexes}
        person = add_sitting_columns(table, person, used, is_named=bool(person_names))

    reader = EntryReader(table, task, layout, items, person)
    has_prompts = any(spec.part == "prompts" for spec in task.inputs)
    is_row_a_person = not (person or is_jspsych or layout.one_row_a_word) and (
        reader.is_wide or not has_prompts
    )
    if not (person or is_row_a_person):
        if needs_person:
            raise ScoringError(f"No column says whose each answer is. {_PERSON_ADVICE}")
        if task.summary_columns:
            table.notes.append(
                "No column says whose each answer is, so there are no scores for each person. "
                + _PERSON_ADVICE
            )
    excluded_rows = platforms.find_excluded_rows(table)
    entries = reader.read_entries(table.problems | excluded_rows, is_row_a_person=is_row_a_person)
    table.notes += _build_notes(reader, entries, len(excluded_rows))

    kept_indexes = _list_repeated_columns(reader)
    if layout.one_row_a_word:
        groups = group_entries(entries)
        row_groups = [[table.rows[entry.row_index] for entry in group] for group in groups]
        kept_indexes = find_constant_columns(kept_indexes, row_groups)
        entries = merge_word_entries(table, groups)
        table.notes.append("The file has one row a word: each person's rows were joined.")
    elif has_single_words and (not person or len(group_entries(entries)) < len(entries)):
        note = (
            "Each row was scored as a whole answer. To join a person's rows, use --one-row-a-word."
        )
        table.notes += [note] * bool(person or task.n)

    file = _build_file(reader, entries, kept_indexes)
    file.people = [None if e.row_index in excluded_rows else e.answer.person for e in entries]
    if task.summary_columns and person:
        sample = [index for index, person_id in enumerate(file.people) if person_id is not None]
        answers, notes = missing_values.clear_ambiguous_person_ids(
            [file.answers[i] for i in sample]
        )
        for index, answer in zip(sample, answers, strict=True):
            file.answers[index] = answer
        file.notes += notes
    return file


def find_constant_columns(
    indexes: Iterable[int], row_groups: Sequence[Sequence[Sequence[object]]]
) -> list[int]:
    """Return those of `indexes` whose column has one value within each of `row_groups`."""
    return [i for i in indexes if all(row[i] == rows[0][i] for rows in row_groups for row in rows)]


def _build_notes(reader: EntryReader, entries: list[Entry], excluded_count: int) -> list[str]:
    words = (word for entry in entries if not entry.problem for word in entry.answer.words)
    notes = missing_values.build_marker_notes(words, "answers")
    if reader.task.summary_columns:
        ids = (row[index] for row in reader.table.rows for index in reader.person_indexes)
        notes += missing_values.build_marker_notes(ids, "participants' ids")
    if excluded_count:
        notes.append(f"Previews, spam and unused rows, left out of the sample: {excluded_count:,}.")
    if blank_count := sum(entry.problem == NOT_SHOWN for entry in entries):
        notes.append(
            f"Blank items, read as not shown: {blank_count:,}. "
            "If everybody saw every item, use --blank-is-answer."
        )
    if any(len(e.answer.prompts) == 1 and e.answer.prompts[0].isdigit() for e in entries):
        notes.append("Some items are numbers. Say what each stands for with --recode CODE=ITEM.")
    if any(
        set(item.sources) == {"words", "solutions"} and not item.prompts for item in reader.items
    ):
        notes.append("No column gives the items, so answers are only marked against the solutions.")
    return notes


def _list_repeated_columns(reader: EntryReader) -> list[int]:
    """Return the indexes of the input columns that no generated column replaces."""
    replaced_parts = []
    if reader.is_wide or reader.layout.one_row_a_word:
        replaced_parts = ["words"] if reader.layout.items else ["words", "prompts"]
    replaced = {i for part in replaced_parts for i in _list_indexes(reader.items, part)}
    return [index for index in range(len(reader.table.header)) if index not in replaced]


def _list_indexes(items: list[ItemColumns], part: str) -> list[int]:
    sources = (item.sources[part] for item in items if part in item.sources)
    return list(dict.fromkeys(index for source in sources for index in source.indexes))


def _build_file(reader: EntryReader, entries: list[Entry], kept_indexes: list[int]) -> AnswerFile:
    table = reader.table
    names = {spec.part: spec.names[0] for spec in reader.task.inputs}
    is_reshaped = reader.is_wide or reader.layout.one_row_a_word
    item_names = [table.header[index] for index in _list_indexes(reader.items, "prompts")]
    has_derived_items = bool(reader.layout.recode) or item_names == [SHEET_COLUMN]
    parts = ["prompts", "words"] if is_reshaped else ["prompts"] * has_derived_items
    parts = [part for part in parts if part in names]
    origin_header = ["source_row", "source_column"] if is_reshaped else []
    header = [table.header[index] for index in kept_indexes]
    file = AnswerFile(header, table.notes, [*origin_header, *(names[part] for part in parts)])
    indexes = {part: _list_indexes(reader.items, part) for part in names}
    for part, part_indexes in (indexes | {"person": reader.person_indexes}).items():
        file.columns_by_part[part] = [table.header[index] for index in part_indexes]
    rows = [[row[i] for i in kept_indexes] for row in table.rows] if is_reshaped else table.rows
    for index, entry in enumerate(entries):
        row_number = table.row_numbers[entry.row_index]
        texts = [", ".join(getattr(entry.answer, part)) for part in parts]
        file.cells.append(rows[entry.row_index])
        file.added_cells.append([row_number, entry.column, *texts] if is_reshaped else texts)
        file.answers.append(entry.answer)
        file.row_numbers.append(row_number)
        if entry.problem:
            file.problems[index] = entry.problem
    return file
