"""Exceptions with user-facing messages, and the formatters for those messages."""

from collections.abc import Sequence
from dataclasses import dataclass


class ScoringError(Exception):
    """Invalid input or a missing resource. Callers show the message without a traceback."""


class ScoringWarning(UserWarning):
    """A table was scored, but rows were left out or its layout was inferred."""


class ServiceUnavailableError(ScoringError):
    """A hosted space is overloaded or unreachable, so a retry may succeed."""


@dataclass(frozen=True)
class Refusal:
    """The reason why one word is rejected or not counted."""

    index: int  # Into the words as submitted.
    word: str
    code: str  # Stable and machine-readable.
    reason: str  # A user-facing sentence.


class InvalidResponse(ScoringError, ValueError):
    """An answer that cannot be scored. `refusals` identifies the rejected words, if any."""

    def __init__(self, message: str, refusals: Sequence[Refusal] = ()) -> None:
        super().__init__(message)
        self.refusals = tuple(refusals)


def format_truncated_list(texts: list[str], limit: int = 8) -> str:
    """Join the first `limit` texts with commas, and append an ellipsis if there are more."""
    return ", ".join(texts[:limit]) + ", …" * (len(texts) > limit)


def quote_word(word: str) -> str:
    """Return `word` in quotation marks, truncated to 40 characters."""
    return f"“{word}”" if len(word) <= 40 else f"“{word[:40]}…”"
