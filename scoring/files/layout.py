"""Mapping of a file's columns to the parts of an answer."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase

from scoring.errors import ScoringError
from scoring.files.ideas import is_idea_task
from scoring.files.json_cells import read_fields
from scoring.tables import LIST_SEPARATOR, MissingColumnError, find_column, normalise_header
from scoring.tasks.base import Input, Task

PERSON = Input(
    "person",
    (
        *("participant", "participant_id", "id", "ResponseId", "participant.code", "subject"),
        *("subject_id", "subj", "PROLIFIC_PID", "worker_id", "pid", "person", "run_id"),
    ),
    required=False,
)
_ANSWER_NAMES = ("response", "responses", "answer", "answers")
_IDEA_NAMES = ("idea", "ideas", "use", "uses")
ALL_SHEETS = "*"  # No sheet can have this name.
DISPLAY_ORDER = re.compile(r"_DO(_\w+)?$")  # Qualtrics's suffix for a randomised field order.


@dataclass(frozen=True)
class Layout:
    """The user's options for a file whose header is not sufficient."""

    columns: Sequence[str] = ()  # Such as "association=clue" or "words=Q1_*".
    items: Sequence[str] = ()  # Such as "brick=Q1_*", or "Q1_*" beside an item column.
    separator: str = ""  # Separates the ideas or words in a cell, in addition to line breaks.
    sheet: str | None = None  # A name, or `ALL_SHEETS`.
    recode: Sequence[str] = ()  # Such as "3=brick": the item that a code stands for.
    missing: Sequence[str] = ()  # Further missing-value codes.
    where: Sequence[str] = ()  # Such as "phase=test": the rows to read.
    blank_is_answer: bool = False  # With one row a person, everybody was shown every item.
    one_row_a_word: bool = False  # A person's rows for one item form one answer.
    per_person: bool = False  # The output has one row a person.


@dataclass(frozen=True)
class ColumnSource:
    """The columns that hold one part of every answer."""

    indexes: Sequence[int]
    is_list: bool = False

    def get_cells(self, row: Sequence[str]) -> list[str]:
        return [row[index] for index in self.indexes]

    def read_values(self, row: Sequence[str]) -> tuple[str, ...]:
        """Return the non-blank values in `row`, so that one file can have several answer sizes."""
        return split_values(read_fields(self.get_cells(row)), self.is_list)


def split_values(cells: Sequence[str], is_list: bool) -> tuple[str, ...]:
    """Return the non-blank `cells`, stripped. If `is_list`, a lone cell is split into words."""
    if is_list and len(cells) == 1:
        cells = LIST_SEPARATOR.split(cells[0])
    return tuple(cell.strip() for cell in cells if cell.strip())


def split_option(option: str, form: str) -> tuple[str, str]:
    """Return both sides of `option`, or raise `ScoringError` with its expected `form`."""
    key, equals, value = option.partition("=")
    if not equals or not key.strip():
        raise ScoringError(f"Cannot use '{option}'. Write {form}.")
    return key.strip(), value.strip()


def find_sources(
    header: list[str], inputs: Sequence[Input], overrides: dict[str, list[str]]
) -> dict[str, ColumnSource]:
    """Return the columns for each part: those in `overrides`, or else those with default names.

    Raise `MissingColumnError` if a required input has no column.
    """
    selected = {part: select_columns(header, names) for part, names in overrides.items()}
    # A column in `overrides` is excluded from matching by default name.
    reserved = {i for indexes in selected.values() for i in indexes}
    unreserved = ["" if i in reserved else name for i, name in enumerate(header)]
    sources = {}
    for spec in inputs:
        indexes = selected.get(spec.part) or _match_default_names(unreserved, spec)
        if len(indexes) > 1 and not (spec.prefix or spec.is_list):
            raise ScoringError(
                f"'{spec.names[0]}' is one column, but {len(indexes)} were named for it."
            )
        if indexes:
            is_list = spec.is_list and not find_numbered([header[indexes[0]]], spec.prefix)
            sources[spec.part] = ColumnSource(indexes, is_list)
        elif spec.required:
            advice = f"Name it with --column {spec.names[0]}=NAME."
            raise MissingColumnError(format_default_names(spec), header, advice)
    return sources


def get_file_inputs(task: Task) -> list[Input]:
    """Return the inputs of `task` and a person's id, with the names that platforms give them."""
    inputs = [spec for spec in task.inputs if spec.part != "person"]
    for index, spec in enumerate(inputs):
        if spec.part == "words":
            # A column named for the prefix takes precedence over the general names.
            names = (*spec.names, spec.prefix, *_ANSWER_NAMES)
            names += _IDEA_NAMES if is_idea_task(task) else ()
            inputs[index] = replace(spec, names=tuple(dict.fromkeys(filter(None, names))))
    return [*inputs, PERSON]


def parse_column_options(task: Task, options: Sequence[str]) -> dict[str, list[str]]:
    """Parse options such as "association=clue" into the header names for each part."""
    inputs = get_file_inputs(task)
    parts = {
        normalise_header(role): spec.part
        for spec in inputs
        for role in (spec.part, spec.prefix, *spec.names)
        if role
    }
    overrides: dict[str, list[str]] = {}
    for option in options:
        role, _, names = option.partition("=")
        part = parts.get(normalise_header(role).rstrip("0123456789"))
        if not part or not names.strip():
            roles = ", ".join(spec.names[0] for spec in inputs)
            raise ScoringError(
                f"Cannot use the column '{option}'. Write ROLE=NAME, with a role from: {roles}."
            )
        overrides.setdefault(part, []).append(names)
    return overrides


def select_columns(header: list[str], name_lists: Sequence[str]) -> list[int]:
    """Return the indexes for comma-separated lists of names, in which * is a wildcard."""
    indexes = []
    for names in name_lists:
        for name in [names] if names in header else map(str.strip, names.split(",")):
            matches = _match_name(header, name)
            if not matches:
                raise MissingColumnError(f"'{name}'", header)
            indexes += matches
    return list(dict.fromkeys(indexes))


def format_default_names(spec: Input) -> str:
    """Return the default column names of `spec`, as text for a message."""
    numbered = [f"'{spec.prefix}1', '{spec.prefix}2'…"] if spec.prefix else []
    return " or ".join([*numbered, *(f"'{name}'" for name in spec.names[:3])])


def _match_name(header: list[str], name: str) -> list[int]:
    if header.count(name) == 1:
        return [header.index(name)]
    cells = [cell.strip().casefold() for cell in header]
    # An exact match takes precedence: Q1_1 and Q11 differ only by a separator.
    if cells.count(name.casefold()) == 1:
        return [cells.index(name.casefold())]
    if "*" in name:
        matches = [i for i, cell in enumerate(cells) if fnmatchcase(cell, name.casefold())]
        return [i for i in matches if not DISPLAY_ORDER.search(header[i])]
    index = find_column(header, name)
    return [] if index is None else [index]


def _match_default_names(header: list[str], spec: Input) -> list[int]:
    """Return the indexes of the columns that have a default name of `spec`."""
    numbered = sorted(find_numbered(header, spec.prefix))
    for expected, (number, _) in enumerate(numbered, 0 if numbered and not numbered[0][0] else 1):
        if number != expected:
            reason = "is missing" if number > expected else "is there twice"
            raise ScoringError(f"The column '{spec.prefix}{min(number, expected)}' {reason}.")
    if numbered:
        return [index for _, index in numbered]
    single_index = find_column(header, *spec.names, spec.prefix)
    return [] if single_index is None else [single_index]


def find_numbered(header: list[str], stem: str) -> list[tuple[int, int]]:
    """Return the number and index of each column such as `word1`, `Word 2` or `word.3`."""
    pattern = re.compile(rf"[\W_]*{re.escape(stem)}[\W_]*(\d{{1,4}})\W*", re.IGNORECASE)
    matches = (pattern.fullmatch(unicodedata.normalize("NFKC", name)) for name in header)
    return [(int(match[1]), i) for i, match in enumerate(matches) if match and stem]
