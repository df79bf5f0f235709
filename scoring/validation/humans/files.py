"""Reading and validation of the files of human answers."""

import math
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from scoring.errors import ScoringError
from scoring.tables import MISSING_NUMBER_MARKERS, normalise_header, read_table
from scoring.words import clean

CLUES_FILE = "clues.csv"
RATINGS_FILE = "clue_ratings.csv"
DAT_FILE = "dat_words.csv"
DAT_WORDS = [f"word{number}" for number in range(1, 11)]
DAT_CRITERIA = ("official_dat", "aut_originality")


def read_clues(directory: Path) -> pd.DataFrame:
    """Return one row per clue: `person`, `item`, `targets`, `clue` and `success` (0, 1 or NaN)."""
    path = directory / CLUES_FILE
    rows = _read_columns(path, ["pair", "target1", "target2", "clue"], ["partner_found_both"])
    success = rows.partner_found_both
    _reject_rows(path, ~success.dropna().isin([0, 1]), "partner_found_both is not 0 or 1")
    _reject_rows(path, rows.pair == "", "pair is empty")
    clues = _clean_clues(path, rows).assign(person=rows.pair, success=success)
    return clues.reset_index(drop=True)


def read_clue_ratings(directory: Path) -> pd.DataFrame:
    """Return one row per rated clue: `item`, `targets`, `clue` and `rating`."""
    path = directory / RATINGS_FILE
    rows = _read_columns(path, ["target1", "target2", "clue"], ["rating"])
    return _clean_clues(path, rows).assign(rating=rows.rating).reset_index(drop=True)


def _clean_clues(path: Path, rows: pd.DataFrame) -> pd.DataFrame:
    """Return the `item`, `targets` and `clue` of `rows`, with the same index."""
    for name in ("target1", "target2"):
        _reject_rows(path, rows[name] == "", f"{name} is empty")
    targets = [tuple(sorted(map(clean, pair))) for pair in rows[["target1", "target2"]].values]
    items = ["/".join(pair) for pair in targets]
    return pd.DataFrame({"item": items, "targets": targets, "clue": rows.clue.map(clean)})


def read_dat(directory: Path) -> pd.DataFrame:
    """Return one row per person: `words` and the `DAT_CRITERIA`."""
    path = directory / DAT_FILE
    rows = _read_columns(path, ["participant", *DAT_WORDS], DAT_CRITERIA)
    _reject_rows(path, rows.participant.duplicated(), "this participant already has a row")
    people = rows[list(DAT_CRITERIA)].assign(words=rows[DAT_WORDS].values.tolist())
    return people.reset_index(drop=True)


def _read_columns(
    path: Path, text_names: Sequence[str], numeric_names: Sequence[str]
) -> pd.DataFrame:
    """Return the named text and numeric columns, indexed by row number in the file."""
    names = [*text_names, *numeric_names]
    keys = set(map(normalise_header, names))
    try:
        table = read_table(path, is_header=lambda cells: keys <= set(map(normalise_header, cells)))
        cells = {name: [cell.strip() for cell in table.get_column(name)] for name in names}
    except ScoringError as error:
        raise ScoringError(f"{path.name}: {error}") from error
    for index, problem in table.problems.items():
        raise ScoringError(f"{path.name}, row {table.row_numbers[index]}: {problem}")
    rows = pd.DataFrame(cells, index=table.row_numbers)
    for name in numeric_names:
        values = pd.to_numeric(rows[name].str.replace(",", "."), errors="coerce")
        is_valid = rows[name].str.casefold().isin(MISSING_NUMBER_MARKERS) | values.abs().lt(
            math.inf
        )
        _reject_rows(path, ~is_valid, f"{name} is not a number")
        rows[name] = values.astype(float)
    return rows


def _reject_rows(path: Path, is_invalid: pd.Series, reason: str) -> None:
    """Raise `ScoringError` with `reason` for the first row where `is_invalid` is true."""
    if is_invalid.any():
        raise ScoringError(f"{path.name}, row {is_invalid.idxmax()}: {reason}.")
