"""Cleaning and validation of prompts, and the refusal sentences that tasks share."""

from collections.abc import Sequence

from scoring.errors import InvalidResponse, quote_word
from scoring.spaces import Space
from scoring.words import MAX_WORD_LENGTH, clean, is_name

TOO_LONG = f"is longer than {MAX_WORD_LENGTH} characters."


def check_prompts(prompts: Sequence[str], label: str, space: Space | None) -> list[str]:
    """Return the cleaned prompts, which error messages call `label`.

    Raises `InvalidResponse` if one is blank, too long, or has no vector in `space` (if given).
    """
    words = [clean(prompt) for prompt in prompts]
    for word in words:
        if not word:
            raise InvalidResponse(f"A {label} is blank, or only punctuation.")
        if len(word) > MAX_WORD_LENGTH:
            raise InvalidResponse(f"The {label} {quote_word(word)} {TOO_LONG}")
        if space is not None and not space.has(word):
            raise InvalidResponse(f"The {label} {quote_word(word)} has no vector in this space.")
    return words


def check_distinct(words: Sequence[str], label: str) -> None:
    """Raise `InvalidResponse` if `words` contains a duplicate."""
    for index, word in enumerate(words):
        if word in words[:index]:
            raise InvalidResponse(f"The {label} {quote_word(word)} is there twice.")


def explain_unlisted_word(word: str) -> tuple[str, str]:
    """Return the refusal code and the sentence's predicate for a word outside the dictionary."""
    if is_name(word):
        return "name", "is a name. Use an ordinary word."
    return "unknown_word", "is not in the dictionary."


def clean_words(words: Sequence[str]) -> list[str]:
    """Return the cleaned `words`, omitting those that become empty."""
    return [word for word in map(clean, words) if word]
