"""The shape step: the rows of a long or wide table become one entry per answer."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain

from scoring.errors import ScoringError, format_truncated_list, quote_word
from scoring.files import missing_values
from scoring.files.ideas import is_idea_task, split_ideas
from scoring.files.item_columns import ItemColumns
from scoring.files.json_cells import are_fields_absent, has_unparsed_json, parse_fields
from scoring.files.layout import (
    ColumnSource,
    Layout,
    parse_column_options,
    split_option,
    split_values,
)
from scoring.files.people import get_person_id
from scoring.files.questions import parse_item_cell
from scoring.originality.validity import LIST
from scoring.tables import Table, normalise_header
from scoring.tables.limits import MAX_ROWS
from scoring.tasks.base import Answer, Task
from scoring.words import in_dictionary

NOT_SHOWN = (
    "There is no answer, so this item may not have been shown. "
    "If everybody saw every item, use --blank-is-answer."
)
_COMMA = re.compile(r"\w\s*,\s*[^\W\d]")


@dataclass(slots=True)
class Entry:
    """One answer, and where it is in the table."""

    row_index: int
    column: str  # The name of its column or JSON field.
    answer: Answer
    problem: str = ""
    is_only_box: bool = False  # Its row had no other box for the item.


class EntryReader:
    """Reads the entries of `table`, and decides how many a row can have."""

    def __init__(
        self, table: Table, task: Task, layout: Layout, items: list[ItemColumns], person: list[int]
    ) -> None:
        self.table, self.task, self.layout = table, task, layout
        self.items, self.person_indexes = items, person
        names = (table.header[index] for item in items for index in item.sources["words"].indexes)
        self.missing_codes = {code.strip() for code in layout.missing}.union(
            *(table.missing_codes.get(name, ()) for name in names)
        )
        pairs = (split_option(option, "--recode CODE=ITEM") for option in layout.recode)
        self.item_names = {code.casefold(): name for code, name in pairs}
        self.prompt_input = next((i for i in task.inputs if i.part == "prompts"), None)
        self.is_prompt_list = bool(self.prompt_input and self.prompt_input.is_list)
        self.items_by_cell: dict[str, tuple[str, ...]] = {}  # Results of `parse_item_cell`.
        # The names of the JSON fields, by person and item. * replaces a final number.
        self.field_names: dict[tuple[str, tuple[str, ...]], list[str]] = defaultdict(list)
        self.has_item_per_column = len(items) > 1 or bool(items[0].prompts)
        self.splits_ideas = is_idea_task(task) and self._has_idea_lists()
        self.is_wide = self.has_item_per_column or self.splits_ideas

    def read_entries(self, row_problems: dict[int, str], *, is_row_a_person: bool) -> list[Entry]:
        """Return the entries in order. Those of a row in `row_problems` get that problem."""
        entries = []
        for index, row in enumerate(self.table.rows):
            person = get_person_id(row, self.person_indexes)
            if is_row_a_person:
                person = f"row {self.table.row_numbers[index]}"
            # A trial does not ask for an item whose JSON field it lacks.
            asked = [
                item
                for item in self.items
                if is_row_a_person or not are_fields_absent(item.sources["words"].get_cells(row))
            ]
            for item in asked or self.items:
                for entry in self._iter_item_entries(index, item, person):
                    entry.problem = row_problems.get(index) or entry.problem
                    entries.append(entry)
                    if len(entries) > MAX_ROWS:
                        raise ScoringError(
                            f"The file has more than {MAX_ROWS:,} answers. Split it."
                        )
        if is_idea_task(self.task) and not self.layout.separator:
            self._refuse_comma_lists(entries)
        self.table.notes += self._build_notes(entries)
        return entries

    def _build_notes(self, entries: list[Entry]) -> list[str]:
        notes = []
        is_pooled = self.has_item_per_column and (self.layout.per_person or is_idea_task(self.task))
        if is_pooled and (ids := _list_repeated_person_ids(entries)):
            names = [self.table.header[index] for index in self.person_indexes]
            notes.append(
                f"Several rows with one '{','.join(names)}' answer the same item, and were pooled "
                f"as one person: {format_truncated_list(ids)}. "
                "To score them apart, use --column participant=NAMES."
            )
        mixed = (names for names in self.field_names.values() if len(set(names)) > 1)
        if names := [name for name, _ in Counter(chain.from_iterable(mixed)).most_common()]:
            notes.append(
                f"Every field in the JSON was read as an answer: {format_truncated_list(names)}. "
                f"To choose, use {self._format_field_option(self.items[0], names[0])}."
            )
        if items := ["/".join(prompts) for prompts in self.items_by_cell.values() if prompts]:
            notes.append(
                f"Items read from HTML or question texts: {format_truncated_list(items)}. "
                "If one is wrong, write the item alone in its cells."
            )
        return notes

    def _has_idea_lists(self) -> bool:
        """Return whether a row can have several ideas, so that each needs a row of its own."""
        first, *others = self.items[0].sources["words"].indexes
        if self.has_item_per_column or others or self.layout.items or self.layout.separator:
            return True
        is_plural = normalise_header(self.table.header[first]).endswith(("ideas", "uses"))
        is_plural &= "words" not in parse_column_options(self.task, self.layout.columns)
        return is_plural or any(parse_fields(row[first]) for row in self.table.rows)

    def _iter_item_entries(self, index: int, item: ItemColumns, person: str) -> Iterator[Entry]:
        row, source = self.table.rows[index], item.sources["words"]
        key_source = item.sources.get("solutions")
        prompts, problem = self._read_prompts(item, row)
        solutions = item.solutions or (key_source.read_values(row) if key_source else ())
        answer = Answer(prompts, ("",), solutions, person=person)
        boxes = self._read_boxes(source, row, answer)
        filled = [(column, text) for column, text in boxes if text.strip()]
        problem = problem or missing_values.find_excel_error([person])
        if any(has_unparsed_json(text) for _, text in filled):
            problem = problem or "This cell has incomplete or invalid JSON. Export the file again."
        if not filled and self.has_item_per_column and not self.layout.blank_is_answer:
            problem = problem or NOT_SHOWN
        if self.splits_ideas:
            separator = self.layout.separator
            typed = [box for box in filled if not self._is_missing_code(box[1])] or filled[:1]
            ideas = [(name, idea) for name, text in typed for idea in split_ideas(text, separator)]
            # A participant with no ideas gets a blank entry, to remain in the sample.
            for column, idea in ideas or [("", "")]:
                idea_problem = problem or self._find_text_problem([idea])
                idea_answer = replace(answer, words=(idea,))
                yield Entry(index, column, idea_answer, idea_problem, len(boxes) == 1)
            return
        texts = [text for _, text in filled]
        problem = problem or self._find_text_problem(texts)
        texts = [text for text in texts if not self._is_missing_code(text)]
        is_list = source.is_list and len(boxes) == 1 and not is_idea_task(self.task)
        if is_list and self.layout.separator:
            texts = [text.replace(self.layout.separator, "\n") for text in texts]
        words = split_values(texts, is_list)
        if self.task.n == 1 and len(filled) > 1:
            names = [column.rpartition(".")[2] for column, _ in filled]
            problem = problem or (
                f"This cell has several fields: {format_truncated_list(names)}. "
                f"Name the answer's, as in {self._format_field_option(item, names[0])}."
            )
        if (self.task.n or 0) > 1 and is_list and not self.layout.one_row_a_word:
            problem = problem or _find_unsplit_problem(words)
        columns = ", ".join(self.table.header[i] for i in source.indexes)
        yield Entry(index, columns, replace(answer, words=words or ("",)), problem, len(boxes) == 1)

    def _read_prompts(self, item: ItemColumns, row: list[str]) -> tuple[tuple[str, ...], str]:
        """Return the item's prompts in `row`, recoded, and any problem with them or their key."""
        source = item.sources.get("prompts")
        prompts = source.read_values(row) if source else item.prompts
        if self.item_names and (name := self.item_names.get("/".join(prompts).casefold())):
            return split_values([name], self.is_prompt_list), ""
        problem = missing_values.find_item_problem(item.sources, row)
        if source and self.prompt_input and len(source.indexes) == 1:
            cell = row[source.indexes[0]]
            if cell not in self.items_by_cell:
                is_json = parse_fields(cell) is not None
                parsed = () if is_json else parse_item_cell(cell, self.task, self.prompt_input)
                self.items_by_cell[cell] = parsed
            prompts = self.items_by_cell[cell] or prompts
        if source and source.is_list and len(source.indexes) == 1:
            problem = problem or _find_unsplit_problem(prompts)
        return prompts, problem

    def _read_boxes(
        self, source: ColumnSource, row: list[str], answer: Answer
    ) -> list[tuple[str, str]]:
        """Return the name and text of each column, or of each field where a cell is JSON."""
        boxes = []
        for index in source.indexes:
            column, fields = self.table.header[index], parse_fields(row[index])
            if fields is None:
                boxes.append((column, row[index]))
                continue
            boxes += [(f"{column}.{name}" if name else column, text) for name, text in fields]
            names = (re.sub(r"\d+$", "*", name[:40]) for name, _ in fields)
            self.field_names[answer.person, tuple(answer.prompts)] += names
        return boxes

    def _is_missing_code(self, text: str) -> bool:
        return missing_values.is_missing_code(text, self.missing_codes)

    def _find_text_problem(self, texts: list[str]) -> str:
        if texts and all(map(self._is_missing_code, texts)):
            return missing_values.format_missing_problem(texts[0])
        return missing_values.find_excel_error(texts)

    def _format_field_option(self, item: ItemColumns, field: str) -> str:
        role = next(spec.names[0] for spec in self.task.inputs if spec.part == "words")
        value = f"{role}={self.table.header[item.sources['words'].indexes[0]]}.{field}"
        return f"--column '{value}'" if "*" in field else f"--column {value}"

    def _refuse_comma_lists(self, entries: list[Entry]) -> None:
        """Give a problem to text with commas that is all of a person's answer to an item."""
        counts = Counter((entry.answer.person, entry.answer.prompts) for entry in entries)
        lists = [
            entry
            for entry in entries
            if entry.is_only_box
            and counts[entry.answer.person, entry.answer.prompts] == 1
            and _COMMA.search(entry.answer.words[0])
        ]
        # A long table is read as one row an idea, unless it evidently has one row a person.
        has_row_per_person = len(counts) == len(entries) and all(person for person, _ in counts)
        if self.splits_ideas or (has_row_per_person and len(lists) > max(1, len(entries) / 2)):
            for entry in lists:
                entry.problem = entry.problem or LIST


def _list_repeated_person_ids(entries: list[Entry]) -> list[str]:
    """Return the quoted ids of the people who answer one item in several rows."""
    answers = {
        (entry.answer.person, tuple(entry.answer.prompts), entry.row_index): None
        for entry in entries
        if entry.answer.person and any(entry.answer.words) and not entry.problem
    }
    counts = Counter((person, prompts) for person, prompts, _ in answers)
    return list(dict.fromkeys(quote_word(person) for (person, _), n in counts.items() if n > 1))


def _find_unsplit_problem(words: tuple[str, ...]) -> str:
    """Return a problem if a list cell has only spaces between its words, or else "".

    A model would embed "ocean music" and score it as one target.
    """
    if len(words) == 1 and len(words[0].split()) > 1 and not in_dictionary(words[0]):
        return (
            f"{quote_word(words[0])} may be several words. Put commas between them or, for a "
            "phrase, use numbered columns."
        )
    return ""
