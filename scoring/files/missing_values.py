"""Detection of missing-value markers in words and ids. A model would score NA like any word."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

from scoring.errors import format_truncated_list, quote_word
from scoring.files.layout import ColumnSource
from scoring.tables.missing import EXCEL_ERRORS, find_missing_markers
from scoring.tasks.base import Answer

# Unlike NA, nobody types these as an answer. Qualtrics writes -99 for a question left unanswered.
_MISSING_CODE = re.compile(r"(-\d+|9{2,})([.,]0+)?|#N/A|<NA>")


def is_missing_code(text: str, declared_codes: Collection[str] = ()) -> bool:
    """Return whether the answer `text` is a usual missing-value code or in `declared_codes`."""
    return text.strip() in declared_codes or bool(_MISSING_CODE.fullmatch(text.strip()))


def format_missing_problem(code: str) -> str:
    return f"{quote_word(code.strip())} is a missing-value code, so this is no part of the sample."


def find_item_problem(sources: dict[str, ColumnSource], row: Sequence[str]) -> str:
    """Return a problem if the prompts or solutions in `row` contain a marker, or else ""."""
    parts = [sources[part] for part in ("prompts", "solutions") if part in sources]
    for marker in _iter_markers(cell for source in parts for cell in source.get_cells(row)):
        hint = " or, if it is a word, write it in lower case" * marker.isalpha()
        return f"{quote_word(marker)} looks like a missing value. Remove it{hint}."
    return ""


def find_excel_error(cells: Iterable[str]) -> str:
    """Return a problem if `cells` contain an Excel error, or else "".

    Excel writes #NAME? in place of an answer that begins with a dash.
    """
    for marker in _iter_markers(cell for cell in cells if "#" in cell):
        if marker in EXCEL_ERRORS:
            advice = "Restore what was typed, or remove it."
            return f"{quote_word(marker)} is a spreadsheet's error. {advice}"
    return ""


def build_marker_notes(cells: Iterable[str], role: str) -> list[str]:
    """Return a note that lists the markers in `cells`, or no note if there are none.

    The rows are still scored: participants do type NA, and can have it as their initials.
    """
    counts = Counter(marker for marker in _iter_markers(cells) if marker not in EXCEL_ERRORS)
    examples = format_truncated_list(
        [f"{quote_word(marker)} ({n:,})" for marker, n in counts.most_common()]
    )
    advice = "Give --missing for" if role == "answers" else "Remove"
    return [f"Read as {role}: {examples}. {advice} any that mean missing."] * bool(counts)


def clear_ambiguous_person_ids(answers: list[Answer]) -> tuple[list[Answer], list[str]]:
    """Return `answers` without the ids of people whose totals may be incomplete, and any note.

    An answer with no id or no object may belong to the most recent id in the file.
    """
    last_id, owner_ids = "", []
    for answer in answers:
        last_id = answer.person or last_id
        if any(answer.words) and not (answer.person and any(answer.prompts)):
            owner_ids.append(last_id)
    if not owner_ids:
        return answers, []
    ambiguous_ids = dict.fromkeys(filter(None, owner_ids))
    note = f"Answers without a participant's id or an object: {len(owner_ids):,}."
    if ambiguous_ids:
        examples = format_truncated_list([quote_word(person) for person in ambiguous_ids])
        note += f" No per-person scores are given for {examples}, whose they may be."
    answers = [replace(a, person="") if a.person in ambiguous_ids else a for a in answers]
    return answers, [f"{note} Write both on every row, in cells that are not merged."]


def _iter_markers(cells: Iterable[str]) -> Iterable[str]:
    return (marker for cell in cells for marker in find_missing_markers(cell))
