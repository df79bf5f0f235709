"""Parsing of the headers and cells of norm columns."""

import re
import unicodedata
from dataclasses import dataclass

from scoring.errors import ScoringError
from scoring.tables import MISSING_NUMBER_MARKERS

_SECONDS = re.compile(r"(?<![\d.])(\d{1,4})[\s_.-]*(?:s|secs?|seconds?)(?![a-z])")
_SAMPLE_SIZE = re.compile(r"\bn\s*=\s*(\d{1,9})")
_NUMBER = re.compile(r"(\d+(?:[.,]\d*)?(?:e[-+]?\d{1,2})?|[.,]\d+)\s*(%|s|sec)?")
_MISSING = MISSING_NUMBER_MARKERS | {"x", "-", "–", "—", "\x96"}  # The last is a dash.

# Keywords for each field. A header with any unknown word, such as "median" or "insight",
# describes another quantity and is ignored.
_FIELD_KEYWORDS = {
    "sd_time": {"sd", "std", "deviation"},
    "mean_time": {"time", "rt"},
    "percent_solved": {"%", "percent", "percentage", "pct", "solved", "solving"},
    "sample_size": {"n", "sample"},
}
_STOP_WORDS = {"at", "in", "item", "limit", "mean", "of", "participants", "s", "sec", "seconds"}
_KNOWN_WORDS = _STOP_WORDS.union(
    {"size", "solution", "standard", "within"}, *_FIELD_KEYWORDS.values()
)


@dataclass(frozen=True)
class NormColumn:
    seconds: int
    field: str  # Of `Norm`.
    sample_size: int | None  # Where the header has "n = 89".
    is_percent: bool


def parse_norm_header(header: str) -> NormColumn | None:
    """Parse a header such as `solved_15s`. Return None unless it names one norm and one limit."""
    text = unicodedata.normalize("NFKC", header).casefold()
    size = _SAMPLE_SIZE.search(text)
    text = _SAMPLE_SIZE.sub(" ", text).replace("time limit", " ")
    limits = _SECONDS.findall(text)
    words = set(re.findall(r"[^\W_]+|%", _SECONDS.sub(" ", text)))
    fields = [field for field, names in _FIELD_KEYWORDS.items() if words & names]
    is_count = {"percent_solved", "sample_size"} <= set(fields)  # "n solved"
    if len(limits) != 1 or not fields or is_count or not words <= _KNOWN_WORDS:
        return None
    is_percent = bool(words & _FIELD_KEYWORDS["percent_solved"] - {"solved", "solving"})
    return NormColumn(int(limits[0]), fields[0], int(size[1]) if size else None, is_percent)


def parse_norm_value(cell: str, field: str) -> float | None:
    """Return the number in `cell`, or None if it is missing. Raise `ScoringError` if invalid."""
    text = unicodedata.normalize("NFKC", cell).casefold().strip()
    if text in _MISSING:
        return None
    match = _NUMBER.fullmatch(text)
    units = {"percent_solved": ["%"], "sample_size": []}.get(field, ["s", "sec"])
    if not match or match[2] not in [None, *units]:
        raise ScoringError(f"'{cell[:40]}' is not a number of 0 or more.")
    return parse_integer(cell) if field == "sample_size" else float(match[1].replace(",", "."))


def parse_integer(cell: str) -> int:
    match = re.fullmatch(r"(\d{1,9})(?:[.,]00?)?", cell.strip())
    if not match:
        raise ScoringError(f"'{cell[:40]}' is not a whole number.")
    return int(match[1])
