"""The rules that decide which words of a DAT answer count."""

import re
from collections.abc import Sequence
from typing import TypeGuard

from scoring.errors import quote_word
from scoring.spaces import Space
from scoring.spaces.glove_840b import OfficialDatSpace
from scoring.tasks.prompts import TOO_LONG, explain_unlisted_word
from scoring.words import MAX_WORD_LENGTH, clean, get_spellings, in_dictionary

REQUESTED_WORDS = 10
COUNTED_WORDS = 7
MAX_WORDS = 100
EMPTY_WORD_REASON = "This box is empty."
SPARE_WORD_REASON = "Only the first seven valid words count."


def is_official_scoring(space: Space, any_text: bool) -> TypeGuard[OfficialDatSpace]:
    """Return whether the published scorer's rules and vectors apply."""
    return isinstance(space, OfficialDatSpace) and not any_text


def partition_valid_words(
    words: Sequence[str], space: Space, any_text: bool
) -> tuple[list[str], list[str]]:
    """Return the valid, distinct words, and for each input word why it is skipped ("" if not)."""
    valid_words: dict[str, str] = {}  # By the key that identifies repeats.
    reasons = []
    for raw_word in words[:MAX_WORDS]:
        if is_official_scoring(space, any_text):
            word, reason = _check_official_word(raw_word, space.dat_words)
            key = word
        else:
            word, reason = _check_word(raw_word, space, any_text)
            key = min(get_spellings(word), key=len)
        if not reason and key in valid_words:
            reason = f"{quote_word(word)} is a repeat."
        elif not reason:
            valid_words[key] = word
            reason = "" if len(valid_words) <= COUNTED_WORDS else SPARE_WORD_REASON
        reasons.append(reason)
    return list(valid_words.values()), reasons


def _check_word(raw_word: str, space: Space, any_text: bool) -> tuple[str, str]:
    """Return the spelling to score, and why it is invalid ("" if it is valid)."""
    word = clean(raw_word)
    if not word:
        return word, EMPTY_WORD_REASON
    if len(word) > MAX_WORD_LENGTH:
        return word, f"{quote_word(word)} {TOO_LONG}"
    if not (any_text or in_dictionary(word)):
        letters = clean(re.sub("[^a-z -]", "", word))  # As in the published scorer.
        if not in_dictionary(letters):
            return word, _explain_invalid_word(word)
        word = letters
    if not space.has(word):
        return word, f"{quote_word(word)} is not a word that the scoring model knows."
    return word, ""


def _check_official_word(raw_word: str, dat_words: frozenset[str]) -> tuple[str, str]:
    """Return the spelling that the published scorer uses, or the cleaned word and a reason."""
    letters = re.sub("[^A-Za-z -]", "", raw_word).strip().lower()
    if " " in letters:
        parts = letters.split()
        spellings = ["-".join(parts), "".join(parts)]
    else:
        spellings = [letters, letters.replace("-", "")]
    for spelling in spellings:
        if spelling in dat_words:
            return spelling, ""
    word = clean(raw_word)
    return word, _explain_invalid_word(word) if word else EMPTY_WORD_REASON


def _explain_invalid_word(word: str) -> str:
    _, predicate = explain_unlisted_word(word)
    return f"{quote_word(word)} {predicate}"
