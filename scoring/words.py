"""Word normalisation, and lookups of raw text in the lexicon."""

import re
import string
import unicodedata

from scoring.lexicons.base import COMPOUND_SEPARATOR
from scoring.lexicons.english import ENGLISH

MAX_WORD_LENGTH = 100  # In characters; also applies to a phrase used in place of a word.

_INVISIBLE_CHARACTER = re.compile("[\x00-\x08\x0e-\x1b\x7f\xad\u200b\u2060\ufeff\ud800-\udfff]")
_ASCII_PUNCTUATION = str.maketrans("‘’‐–", "''--")


def clean(text: str) -> str:
    """Return `text` in case-folded NFKC, with single spaces and no outer space or punctuation."""
    if text.isascii() and text.isalpha():
        return text.lower()
    text = unicodedata.normalize("NFKC", _INVISIBLE_CHARACTER.sub("", text)).casefold()
    text = " ".join(unicodedata.normalize("NFKC", text).translate(_ASCII_PUNCTUATION).split())
    return text.strip("".join(filter(_is_space_or_punctuation, set(text))))


def in_dictionary(word: str) -> bool:
    """Return whether `word` is a dictionary word or compound (open, hyphenated or joined)."""
    word, entries = clean(word), ENGLISH.dictionary
    if word in entries:
        return True
    if len(word) > MAX_WORD_LENGTH:
        return False
    parts = COMPOUND_SEPARATOR.split(word)
    if len(parts) == 1:
        return ENGLISH.is_joined_compound(word)
    *modifiers, head = parts
    if len(parts) == 2 and "".join(parts) in entries and entries.issuperset(parts):
        return True
    return any(sep.join([*modifiers, form]) in entries for form in lemmas(head) for sep in " -")


def lemmas(word: str) -> frozenset[str]:
    """Return `word` and its base forms. Two words are forms of one if these sets intersect.

    Compounds are returned joined, so that "ice creams" matches "ice-cream".
    """
    return ENGLISH.get_lemmas(clean(word))


def get_roots(word: str) -> frozenset[str]:
    """Return the lemmas of `word` and of the words that it is derived or compounded from."""
    word = clean(word)
    return ENGLISH.get_usual_lemmas(word) | ENGLISH.get_bases(word)


def is_name(word: str) -> bool:
    """Return whether `word` is a known proper name that is not also a dictionary word."""
    return clean(word).removesuffix("'s") in ENGLISH.names


def suggest(word: str) -> str | None:
    """Return the vocabulary word nearest to a misspelling, preferring the most frequent.

    Returns None if `word` is in the dictionary, or no word is within the edit distance limit.
    """
    from rapidfuzz import distance, process

    word = clean(word)
    if not 3 <= len(word) <= MAX_WORD_LENGTH or in_dictionary(word):
        return None
    max_edits, choices = 1 if len(word) < 6 else 2, get_reference_vocabulary()
    match = process.extractOne(word, choices, scorer=distance.OSA.distance, score_cutoff=max_edits)
    return match[0] if match else None


def get_zipf_frequency(word: str) -> float:
    """Return log10 of the occurrences of `word` per billion English words, or 0 if unlisted."""
    from wordfreq import zipf_frequency

    return zipf_frequency(word, "en")


def get_dictionary() -> frozenset[str]:
    """Return all accepted words."""
    return ENGLISH.dictionary


def get_reference_vocabulary() -> tuple[str, ...]:
    """Return the most frequent inoffensive dictionary words, in descending frequency."""
    return ENGLISH.reference_vocabulary


# These take cleaned words.
get_bases = ENGLISH.get_bases
get_spellings = ENGLISH.get_spellings
get_usual_lemmas = ENGLISH.get_usual_lemmas


def _is_space_or_punctuation(character: str) -> bool:
    return character in string.punctuation or unicodedata.category(character)[0] in "PZ"
