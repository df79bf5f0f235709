"""Stop words, spelling correction and gibberish detection, based on word frequencies."""

import re
from collections.abc import Sequence
from functools import cache, lru_cache
from math import log10

from rapidfuzz import process
from rapidfuzz.distance import OSA

STOP_WORD_COUNT = 50  # A language's most frequent words are articles, pronouns and prepositions.
CORRECTION_CANDIDATE_COUNT = 40_000  # A typo is corrected only to one of this many frequent words.
MIN_WORD_FREQUENCY = 1e-6  # Frequency lists contain keyboard mashing only below this value.

_ROWS = ("qwertyuiop", "asdfghjkl", "zxcvbnm")
_KEY_RUNS = [keys[i : i + 4] for row in _ROWS for keys in (row, row[::-1]) for i in range(len(row))]
_KEYBOARD_MASH = re.compile(
    "|".join(run for run in _KEY_RUNS if len(run) == 4 and run not in {"erty", "wert", "trew"})
    + r"|(.)\1{3}|^(.{1,3})\2{2,}.?$|^[b-df-hj-np-tv-xz]{4,}$|^[asdfghjkl]*[jk]{2}[asdfghjkl]*$"
)


@cache
def load_frequencies(language: str) -> dict[str, float]:
    """Return each word's relative frequency in `language`, in descending order."""
    import wordfreq

    return wordfreq.get_frequency_dict(language)


def get_zipf_values(words: Sequence[str], language: str) -> list[float]:
    """Return each word's log10 frequency per billion words, or 0 if it is unknown."""
    return [log10(load_frequencies(language).get(word, 1e-9)) + 9 for word in words]


@cache
def get_top_words(language: str, count: int) -> list[str]:
    """Return the `count` most frequent words of `language`."""
    import wordfreq

    return wordfreq.top_n_list(language, count)


@lru_cache(maxsize=50_000)
def _find_nearest(word: str, language: str, max_edits: int) -> str | None:
    """Return the nearest frequent word within `max_edits`, or None. Frequency breaks ties."""
    choices = get_top_words(language, CORRECTION_CANDIDATE_COUNT)
    match = process.extractOne(word, choices, scorer=OSA.distance, score_cutoff=max_edits)
    return match[0] if match else None


def correct_spelling(word: str, language: str) -> str:
    """Return the frequent word one edit from an unknown `word`, or else `word` itself.

    Words under five characters are too ambiguous to correct.
    """
    if len(word) < 5 or not word.isalpha() or word in load_frequencies(language):
        return word
    return _find_nearest(word, language, 1) or word


def is_readable(word: str, language: str) -> bool:
    """Return whether `word` is a known word, a misspelling or a compound, and not gibberish."""
    frequencies = load_frequencies(language)
    if frequencies.get(word, 0) >= MIN_WORD_FREQUENCY:
        return not word.isdigit()
    if _KEYBOARD_MASH.search(word) or word.isdigit() or len(word) > 40:
        return False
    if word in frequencies:
        return True
    affixes = (part for size in range(4, len(word) - 1) for part in (word[:size], word[-size:]))
    if any(frequencies.get(part, 0) >= MIN_WORD_FREQUENCY for part in affixes):
        return True
    return len(word) > 3 and _find_nearest(word, language, 1 if len(word) < 6 else 2) is not None
