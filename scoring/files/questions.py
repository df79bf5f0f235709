"""Finding items in question texts, such as "List uses for a brick - 1"."""

import html
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress

from scoring.errors import InvalidResponse, ScoringError, quote_word
from scoring.files.layout import DISPLAY_ORDER, split_values
from scoring.tables import Table
from scoring.tasks.base import Answer, Input, Task

_MAX_QUESTION_LENGTH = 2000
_HTML_TAG = re.compile(r"</?[a-z][^<>]*>")
_INLINE_START_TAG = re.compile(r"<(?:b|i|u|em|strong|span|font)\b[^<>]*>", re.IGNORECASE)
_CONTACT_COLUMN = re.compile(r"Recipient\w+|External\w*Reference")
_BOX_LABEL = re.compile(r"\s*[-–—]\s*(?:\w+ )?#?\d+[.:)]?$")
_BOX_NAME = re.compile(r"(.*?)[\W_]*\d+(?:_TEXT)?", re.IGNORECASE)
_LOOP_FIELD = re.compile(r"\[Field-1\]|\$\{lm://Field/1\}")
_WORD = r"[^\W\d_]+(?:['’-][^\W\d_]+)*"
_DELIMITER = r"\s*[/|+,;·•–—]\s*|\s+-\s+"
_WORD_LIST = re.compile(rf"{_WORD}(?:(?:{_DELIMITER}){_WORD})+")
_SLASH_LIST = re.compile(rf"\b{_WORD}(?:(?: ?/ ?{_WORD}){{2,}}| / {_WORD})")


def find_question_items(table: Table, task: Task, spec: Input) -> dict[tuple[str, ...], list[int]]:
    """Return the answer columns of each item that a question text or a header names.

    Raise `ScoringError` if two questions name one item.
    """
    columns: dict[tuple[str, ...], list[int]] = defaultdict(list)
    questions: dict[tuple[str, ...], str] = {}
    for index, name in enumerate(map(str.strip, table.header)):
        label = (table.get_label(index) or name)[:_MAX_QUESTION_LENGTH].strip()
        text = _BOX_LABEL.sub("", _strip_markup(label)).strip()
        prompts = _find_prompts(text, task, spec)
        if not prompts or DISPLAY_ORDER.search(name) or _is_numeric_column(table, index):
            continue
        is_box = task.n != 1 and (_BOX_LABEL.search(label) or ("_" in name and " - " in label))
        box = _BOX_NAME.fullmatch(name) if is_box else None
        question = box[1] if box else name
        if questions.setdefault(prompts, question) != question:
            item, other = "/".join(prompts), table.header[columns[prompts][0]]
            raise ScoringError(
                f"The columns '{other}' and '{name}' both ask about {quote_word(item)}. "
                f"Name the columns of each item, as in --item '{item}={other}'."
            )
        columns[prompts].append(index)
    return columns


def list_unread_questions(table: Table, read_indexes: set[int]) -> list[str]:
    """Return the names of the columns outside `read_indexes` with a question and text answers."""
    return [
        name
        for index, name in enumerate(table.header)
        if index not in read_indexes
        and len(table.get_label(index).split()) > 2
        and not _CONTACT_COLUMN.fullmatch(name)
        and any(char.isalpha() for row in table.rows for char in row[index])
    ]


def parse_item_cell(cell: str, task: Task, spec: Input) -> tuple[str, ...]:
    """Return the item in `cell` if that is HTML or a question about an item, or else ()."""
    is_html = bool(_HTML_TAG.search(cell))
    is_sentence = not spec.is_list and len(cell.split()) > 2
    if len(cell) > _MAX_QUESTION_LENGTH or not (is_html or is_sentence):
        return ()
    text = _strip_markup(cell).strip()
    prompts = _find_prompts(text, task, spec)
    if prompts or not is_html:
        return prompts
    return split_values([text if spec.is_list else " ".join(text.split())], spec.is_list)


def find_box_columns(table: Table, box_count: int) -> list[int]:
    """Return the columns of the only question that has `box_count` text boxes, or else []."""
    questions = defaultdict(list)
    for index, name in enumerate(map(str.strip, table.header)):
        if table.get_label(index) and (box := _BOX_NAME.fullmatch(name)) and box[1] != "Q":
            questions[box[1]].append(index)
    candidates = [
        indexes
        for indexes in questions.values()
        if len(indexes) == box_count and not any(_is_numeric_column(table, i) for i in indexes)
    ]
    return candidates[0] if len(candidates) == 1 else []


def _strip_markup(text: str) -> str:
    return html.unescape(re.sub(r"<[^<>]*>", "\n", _INLINE_START_TAG.sub(" ", text)))


def _is_numeric_column(table: Table, index: int) -> bool:
    """Return whether the column holds ratings or times. Negative numbers are missing values."""
    cells = [row[index] for row in table.rows if row[index].strip() and row[index][0] != "-"]
    return bool(cells) and not any(any(map(str.isalpha, cell)) for cell in cells)


def _find_prompts(text: str, task: Task, spec: Input) -> tuple[str, ...]:
    if _LOOP_FIELD.search(text):  # Qualtrics's Loop & Merge puts the field before the question.
        field, _, question = text.partition(" - ")
        text = _LOOP_FIELD.sub(lambda _: field, question)
    key = _get_placeholder_key(task)
    items = [Answer(prompts, (), key) for prompts in _iter_candidates(text, spec)]
    if key:  # Words with any separator, as in cottage_swiss_cake, must be a bundled item.
        items.append(Answer(re.findall(_WORD, text.lower()), ()))
    for item in items:
        with suppress(InvalidResponse):
            task.check_item(item)
            return tuple(item.prompts)
    return ()


def _get_placeholder_key(task: Task) -> tuple[str, ...]:
    """Return a solution that lets `check_item` accept an item outside the bundled norms."""
    return ("solution",) * any(spec.part == "solutions" for spec in task.inputs)


def _iter_candidates(text: str, spec: Input) -> Iterator[tuple[str, ...]]:
    for pattern in spec.question_patterns:
        if match := re.search(pattern, re.sub(r"[^\S\n]+", " ", text), re.IGNORECASE | re.DOTALL):
            yield (match[1].lower(),)
    if spec.is_list:
        # A list with commas must be a whole clause, since ordinary questions contain such lists.
        clauses = [*re.split(r"[:?.!\n]", text), *text.split(" - ")]
        lists = [clause.strip() for clause in clauses if _WORD_LIST.fullmatch(clause.strip())]
        for words in (*lists, *_SLASH_LIST.findall(text)):
            yield tuple(re.split(_DELIMITER, words.lower()))
