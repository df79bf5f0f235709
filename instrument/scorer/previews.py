"""What the upload page shows of a file before it is scored."""

import re
from collections import Counter
from typing import IO, Any

from scoring.errors import ScoringError
from scoring.files import AnswerFile, Layout
from scoring.files.answers import extract_answers
from scoring.files.sources import SheetChoiceError, read_answer_table
from scoring.tables import Table
from scoring.tasks.base import Task

PREVIEW_ANSWER_COUNT = 10
MAX_MENU_COLUMNS = 1000
MAX_TEXT_LENGTH = 200


def build_preview(source: IO[bytes], task: Task, layout: Layout) -> dict[str, Any]:
    """Return the menus' choices, and either the first answers or a `problem`, as JSON values."""
    preview: dict[str, Any] = {"choices": [], "sheets": []}
    try:
        table, layout = read_answer_table(source, task, layout)
        preview = {"choices": _list_column_choices(table), "sheets": table.sheet_names}
        return preview | _describe_answers(extract_answers(table, task, layout), task)
    except ScoringError as error:
        if isinstance(error, SheetChoiceError):
            preview["sheets"] = error.sheet_names
        return preview | {"problem": _clean_text(str(error), 2000)}


def _list_column_choices(table: Table) -> list[tuple[str, str]]:
    """Return a (name, label) per column, then a wildcard per set of numbered columns."""
    choices, stems = [], Counter[str]()
    for index, name in enumerate(table.header[:MAX_MENU_COLUMNS]):
        if name.strip() and name == _clean_text(name, MAX_TEXT_LENGTH):
            example = table.get_label(index) or table.rows[0][index]
            choices.append((name, f"{name}: {_clean_text(example, 40)}" if example else name))
            if numbered := re.fullmatch(r"(.*\D)\d+", name):
                stems[numbered[1]] += 1
    return choices + [(f"{stem}*", f"{stem}* ({n} columns)") for stem, n in stems.items() if n > 1]


def _describe_answers(file: AnswerFile, task: Task) -> dict[str, Any]:
    names = {spec.part: spec.names[0] for spec in task.inputs} | {"person": "participant"}
    parts = [part for part in ("prompts", "words", "solutions") if part in names]
    rows = [
        [
            str(file.row_numbers[index]),
            answer.person,
            *(" · ".join(getattr(answer, part)) for part in parts),
            file.problems.get(index, ""),
        ]
        for index, answer in enumerate(file.answers[:PREVIEW_ANSWER_COUNT])
    ]
    return {
        "columns": {
            part: _clean_text(", ".join(columns)) for part, columns in file.columns_by_part.items()
        },
        "header": ["row", "participant", *(names[part] for part in parts), "problem"],
        "rows": [list(map(_clean_text, row)) for row in rows],
        "answer_count": len(file.answers),
        "notes": [_clean_text(note, 2000) for note in file.notes],
    }


def _clean_text(text: str, max_length: int = MAX_TEXT_LENGTH) -> str:
    """Return `text` truncated, on one line, and without NUL, which PostgreSQL cannot store."""
    return re.sub(r"[\x00\r\n]", " ", text[:max_length]) + "…" * (len(text) > max_length)
