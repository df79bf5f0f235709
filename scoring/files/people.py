"""Finding the columns that identify a person, or one sitting of a person."""

import re
from collections.abc import Sequence

from scoring.files.layout import PERSON, select_columns
from scoring.files.platforms import find_optional_column
from scoring.tables import Table, normalise_header

PART_COLUMN = "source_result"
_MAX_SITTINGS = 12
_SUFFIX = r"(id|no|nr|num|number|code)?"
_SITTING_NAME = re.compile(rf"(session|sitting|wave|timepoint|visit|occasion|prepost){_SUFFIX}")
_SITTING_VALUE = re.compile(r"(pre|post|followup|baseline|retest)(test)?|t\d")
_TRIAL_NAME = re.compile(r"trial|item")  # Its values T1 and T2 are not time points.
_POSSIBLE_SITTING_NAME = re.compile(
    rf"(time|phase|day|week|condition|block|run|attempt|study|group|sample|sourcesheet){_SUFFIX}"
)


def find_person_columns(table: Table, names: Sequence[str], *, is_jspsych: bool) -> list[int]:
    """Return the indexes of the columns `names` or, by default, of a column with a usual name.

    For joined jsPsych results without ids, append a column that numbers the results.
    """
    if names:
        return select_columns(table.header, names)
    if (index := find_optional_column(table, *PERSON.names)) is not None:
        return [index]
    if is_jspsych and len(set(table.part_numbers)) > 1:
        table.append_column(PART_COLUMN, map(str, table.part_numbers))
        table.notes.append(
            "Each of the joined results was read as one person. "
            "To change that, use --column participant=NAME."
        )
        return [len(table.header) - 1]
    return []


def _build_row_id_notes(table: Table, index: int) -> list[str]:
    """Return a note if the id column `index` is unique to each row, and another one is not."""
    if len({row[index] for row in table.rows}) < len(table.rows):
        return []
    for other in (find_optional_column(table, name) for name in PERSON.names):
        ids = [] if other is None else [row[other] for row in table.rows if row[other].strip()]
        if other is not None and len(set(ids)) < len(ids):
            note = (
                f"The column '{table.header[index]}' differs in every row, so each row was read "
                f"as one person. To change that, use --column participant={table.header[other]}."
            )
            return [note]
    return []


def add_sitting_columns(
    table: Table, person_indexes: list[int], answer_indexes: set[int], *, is_named: bool
) -> list[int]:
    """Return `person_indexes` and each column that clearly separates one person's sittings.

    Add a note for those, and for the columns that may do so. If `is_named`, add only the notes.
    """
    indexes = list(person_indexes)
    if not is_named:
        table.notes += _build_row_id_notes(table, indexes[0])
    for index, name in enumerate(table.header):
        values = {row[index].strip() for row in table.rows} - {""}
        if index in indexes or index in answer_indexes or len(values) < 2:
            continue
        key = normalise_header(name)
        is_clear = bool(_SITTING_NAME.fullmatch(key)) or (
            not _TRIAL_NAME.match(key)
            and all(_SITTING_VALUE.fullmatch(normalise_header(value)) for value in values)
        )
        is_possible = len(values) <= _MAX_SITTINGS and _POSSIBLE_SITTING_NAME.fullmatch(key)
        if not (is_clear or is_possible):
            continue
        people = {get_person_id(row, indexes) for row in table.rows if row[index].strip()}
        sittings = {
            get_person_id(row, [*indexes, index]) for row in table.rows if row[index].strip()
        }
        if len(sittings) == len(people):
            continue
        option = f"--column participant={','.join(table.header[i] for i in indexes)}"
        if is_clear and not is_named:
            indexes.append(index)
            table.notes.append(
                f"The column '{name}' identifies a sitting, so each of a person's sittings is "
                f"scored apart. To pool them, use {option}."
            )
        else:
            table.notes.append(
                f"The column '{name}' may identify a sitting, but a person's rows were pooled. "
                f"To score them apart, use {option},{name}."
            )
    return indexes


def get_person_id(row: Sequence[str], indexes: Sequence[int]) -> str:
    """Return the cells at `indexes` as one id, or "" if the first is blank."""
    cells = [row[index].strip() for index in indexes]
    if len(cells) > 1 and cells[0]:
        return " / ".join(cell.replace("/", "//") for cell in cells)
    return cells[0] if cells else ""
