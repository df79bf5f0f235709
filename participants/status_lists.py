"""Reading submission statuses from Prolific's export, and recruitment ids from pasted text."""

import re
from dataclasses import dataclass, field
from typing import IO

from participants.models import SubmissionStatus
from participants.platforms import normalise_recruitment_id
from scoring.errors import ScoringError, quote_word
from scoring.tables import normalise_header, read_table

ACCEPTED = ""  # The status of a submission that the platform has not discarded.

_ID_COLUMNS = ("Participant id", "PROLIFIC_PID", "Prolific id")
_ACCEPTED_LABELS = ["approved", "partially approved", "awaiting review", "active", "reserved"]
_STATUSES = {normalise_header(status): status for status in SubmissionStatus.values} | {
    normalise_header(label): ACCEPTED for label in _ACCEPTED_LABELS
}


@dataclass
class StatusList:
    """Statuses by recruitment id, the completion codes submitted, and the reader's notes."""

    statuses: dict[str, str]
    codes: set[str] = field(default_factory=set)
    notes: list[str] = field(default_factory=list)


def read_status_file(file: IO[bytes]) -> StatusList:
    """Read Prolific's demographic export. Raises `ScoringError`, naming the first invalid row.

    If a participant has several submissions, one that is not discarded takes precedence.
    """
    table = read_table(file, is_header=_is_header)
    ids, labels = table.get_column(*_ID_COLUMNS), table.get_column("Status")
    statuses: dict[str, str] = {}
    for index, (id_text, label) in enumerate(zip(ids, labels, strict=True)):
        prefix = f"Row {table.row_numbers[index]}:"
        if problem := table.problems.get(index):
            raise ScoringError(f"{prefix} {problem}")
        if not id_text.strip():
            raise ScoringError(f"{prefix} The participant id is missing. Delete the row.")
        if not (recruitment_id := normalise_recruitment_id(id_text)):
            raise ScoringError(f"{prefix} {quote_word(id_text)} is not a participant id.")
        if (status := _STATUSES.get(normalise_header(label))) is None:
            raise ScoringError(f"{prefix} {quote_word(label)} is not one of Prolific's statuses.")
        if statuses.get(recruitment_id) != ACCEPTED:
            statuses[recruitment_id] = status
    code_index = table.find_column("Completion code", "entered_code")
    codes = set() if code_index is None else {row[code_index].strip() for row in table.rows}
    return StatusList(statuses, codes - {""}, table.notes)


def _is_header(cells: list[str]) -> bool:
    names = set(map(normalise_header, cells))
    return "status" in names and not names.isdisjoint(map(normalise_header, _ID_COLUMNS))


def parse_id_list(text: str) -> list[str]:
    """Return the recruitment ids in `text`. Raises `ScoringError` for a malformed one.

    Participants write from the address ID@email.prolific.com, which is accepted as their id.
    """
    ids = []
    for token in re.findall(r"""[^\s,;"']+""", text):
        id_text = re.sub(r"@email\.prolific\.com?$", "", token, flags=re.IGNORECASE)
        if not (recruitment_id := normalise_recruitment_id(id_text)):
            raise ScoringError(f"{quote_word(token)} is not a recruitment id.")
        ids.append(recruitment_id)
    return ids
