"""Scoring of word-association tasks, without Django. docs/library.md documents the API."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from scoring.api import Scores, score, score_many
from scoring.errors import InvalidResponse, ScoringError, ScoringWarning
from scoring.spaces import load_space

if TYPE_CHECKING:
    from scoring.files.frames import score_table

__all__ = [
    "InvalidResponse",
    "Scores",
    "ScoringError",
    "ScoringWarning",
    "load_space",
    "score",
    "score_many",
    "score_table",
]


def __getattr__(name: str) -> Any:
    """Import `score_table` on first use, since it loads every task."""
    if name != "score_table":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return import_module("scoring.files.frames").score_table
