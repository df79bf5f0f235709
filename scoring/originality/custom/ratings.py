"""Read a file of rated responses."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from scoring.errors import ScoringError, quote_word
from scoring.metrics import Array
from scoring.originality.idea import OBJECT_HEADERS
from scoring.originality.normalisation import get_object_key
from scoring.originality.validity import MAX_IDEA_LENGTH
from scoring.tables import (
    MISSING_NUMBER_MARKERS,
    MissingColumnError,
    Table,
    find_column,
    normalise_header,
    read_table,
)

_RATING_HEADER = re.compile(r"(rater|rating|judge)\d+")


@dataclass(frozen=True)
class RatedObject:
    """All responses to one object, with their ratings."""

    name: str
    responses: list[str]
    translations: list[str]  # Empty strings where the file has none.
    ratings: Array  # Answers × raters, NaN where there is no rating.
    raters: list[str]


def read_ratings(
    path: Path, rating_columns: Sequence[str] = (), translations: str = ""
) -> list[RatedObject]:
    """Return the rated responses in `path`, grouped by object.

    A row is either a response, with a `rating` column or one column per rater, or a single rating
    with a `rater` column. `translations` names the column of English translations. Raise
    `ScoringError` naming the first invalid row.
    """
    table = read_table(path, is_header=lambda cells: find_column(cells, "response") is not None)
    if table.problems:
        index, problem = next(iter(table.problems.items()))
        raise ScoringError(f"Row {table.row_numbers[index]}: {problem}")
    objects, responses = table.get_column(*OBJECT_HEADERS), table.get_column("response")
    english = table.get_column(translations) if translations else [""] * len(responses)
    raters = list(rating_columns) or _find_rating_columns(table)
    ratings = np.array([_parse_ratings(table, name) for name in raters]).T

    rows = defaultdict(list)
    for row, (name, response) in enumerate(zip(objects, responses, strict=True)):
        if len(response) > MAX_IDEA_LENGTH:
            raise ScoringError(
                f"Row {table.row_numbers[row]} is over {MAX_IDEA_LENGTH:,} characters."
            )
        if response.strip():
            if not get_object_key(name):
                raise ScoringError(f"Row {table.row_numbers[row]} names no object.")
            rows[get_object_key(name)].append(row)

    is_long_format = len(raters) == 1 and table.find_column("rater") is not None
    rater_names = table.get_column("rater") if is_long_format else []
    rated_objects = []
    for indices in rows.values():
        values: Array = ratings[indices]
        names = raters
        if is_long_format:
            indices, names, values = _pivot_ratings(indices, responses, rater_names, ratings)
        texts = [responses[row] for row in indices], [english[row] for row in indices]
        rated_objects.append(RatedObject(objects[indices[0]].strip(), *texts, values, names))
    return rated_objects


def _find_rating_columns(table: Table) -> list[str]:
    numbered = [name for name in table.header if _RATING_HEADER.fullmatch(normalise_header(name))]
    if not numbered and table.find_column("rating") is None:
        raise MissingColumnError("'rating' or 'rater1'", table.header, "Name yours with --ratings.")
    return numbered or ["rating"]


def _parse_ratings(table: Table, column: str) -> list[float]:
    ratings = []
    for row, cell in zip(table.row_numbers, table.get_column(column), strict=True):
        if cell.strip().casefold() in MISSING_NUMBER_MARKERS:
            ratings.append(np.nan)
        # The range check rejects missing-value codes such as -99 and 999.
        elif re.fullmatch(r"\s*[0-5]([.,]\d+)?\s*", cell) and float(cell.replace(",", ".")) <= 5:
            ratings.append(float(cell.replace(",", ".")))
        else:
            raise ScoringError(
                f"Row {row}: {quote_word(cell)} under '{column}' is not a rating from 0 to 5. "
                "Leave a missing rating empty."
            )
    return ratings


def _pivot_ratings(
    rows: list[int], responses: list[str], rater_names: list[str], ratings: Array
) -> tuple[list[int], list[str], Array]:
    """Return each answer's first row, the rater names, and an answers × raters matrix.

    A rater's k-th rating of a response belongs to the k-th answer with that text.
    """
    raters = sorted({rater_names[row].strip() for row in rows})
    answers: dict[tuple[str, int], tuple[int, Array]] = {}
    occurrences: dict[tuple[str, str], int] = defaultdict(int)
    for row in rows:
        response, rater = responses[row], rater_names[row].strip()
        occurrences[response, rater] += 1
        default = (row, np.full(len(raters), np.nan))
        _, values = answers.setdefault((response, occurrences[response, rater]), default)
        values[raters.index(rater)] = ratings[row, 0]
    first_rows, matrix = zip(*answers.values(), strict=True)
    return list(first_rows), raters, np.array(matrix)
