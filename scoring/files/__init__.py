"""Scoring a user's file, for any task."""

from scoring.files.answers import AnswerFile, read_answers
from scoring.files.layout import Layout
from scoring.files.per_person import summarise_per_person
from scoring.files.scores import ScoredFile, choose_space, score_file, select_task

__all__ = [
    "AnswerFile",
    "Layout",
    "ScoredFile",
    "choose_space",
    "read_answers",
    "score_file",
    "select_task",
    "summarise_per_person",
]
