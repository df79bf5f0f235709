"""Detection of the header row, and of the extra header rows that Qualtrics adds."""

import re
from collections import Counter
from collections.abc import Callable, Sequence

from scoring.tables.table import Record, normalise_header

type HeaderPredicate = Callable[[list[str]], bool]

HEADER_SEARCH_ROWS = 50
_IMPORT_ID = re.compile(r"""\s*\{\s*["']ImportId["']\s*:""")
_DIGIT = re.compile(r"\d")
_QUALTRICS_FIELDS = {"startdate", "enddate", "recordeddate", "responseid", "durationinseconds"}


def count_non_blank(cells: Sequence[str]) -> int:
    return sum(1 for cell in cells if cell.strip())


def find_header(records: Sequence[Record], is_header: HeaderPredicate | None) -> tuple[bool, int]:
    """Return whether a row satisfies `is_header`, and its index or else the likeliest header's."""
    widths = [count_non_blank(cells) for _, cells in records]
    for index, (_, cells) in enumerate(records):
        # A match below several rows of at least its width is a data row.
        is_within_data = sum(width >= max(widths[index], 3) for width in widths[:index]) > 2
        if is_header and not is_within_data and is_header(cells):
            # A lone cell above a wider match is a title, such as "Responses".
            below = records[index + 1 : index + 4] if len(set(cells) - {""}) == 1 else []
            wider = (i for i, (_, row) in enumerate(below, index + 1) if is_header(row))
            return True, next((i for i in wider if widths[i] > 1), index)
    # A title or a "key, value" line is narrower than the table under it.
    modal_width = Counter(reversed(widths)).most_common(1)[0][0]
    return False, next(i for i, width in enumerate(widths) if width >= min(modal_width, 3))


def is_import_id_row(cells: list[str]) -> bool:
    return any(map(_IMPORT_ID.match, cells))


def count_extra_headers(header: list[str], rows: Sequence[list[str]]) -> int:
    """Return how many leading `rows` are Qualtrics question texts and import ids."""
    for index, cells in enumerate(rows[:2]):
        if is_import_id_row(cells):
            return index + 1
    if rows and (rows[0] == header or any(cell.startswith(("{", "[")) for cell in rows[0])):
        return 0  # A repeated header, or a row of data with JSON in it.
    return int(bool(rows) and (_is_label_row(header, rows[0]) or _is_unlike_data(*rows)))


def _is_label_row(header: list[str], cells: list[str]) -> bool:
    """Return whether `cells` are Qualtrics labels for the columns in `header`."""
    # One cell that equals its header is not enough: a participant may answer "response".
    match_count = 0
    names, labels = map(normalise_header, header), map(normalise_header, cells)
    for name, label in zip(names, labels, strict=False):
        if label in _QUALTRICS_FIELDS and (label == name or re.fullmatch(r"v\d+", name)):
            return True
        if name and not name.isdigit():  # Under a header "1", a cell "1" is a rating.
            match_count += label == name or (name[-1].isdigit() and label.endswith(name))
    # The boxes of one question are labelled "The question - 1", "The question - 2".
    questions = Counter(cell.rpartition(" - ")[0] for cell in set(cells))
    return match_count > 1 or any(len(text.split()) > 3 and n > 1 for text, n in questions.items())


def _is_unlike_data(first: list[str], *rest: list[str]) -> bool:
    """Return whether `first` has text above an id column and a sentence above single words."""
    if not all(any(map(str.isalpha, cell)) for cell in first):
        return False
    is_above_ids = is_above_words = False
    for index, label in enumerate(first):
        cells = [row[index] for row in rest if count_non_blank(row[index : index + 1])]
        if cells and all(map(_DIGIT.search, cells)):
            is_above_ids |= not _DIGIT.search(label)
        elif cells and all(len(cell.split()) == 1 for cell in cells):
            is_above_words |= len(label.split()) > 3
    return is_above_ids and is_above_words
