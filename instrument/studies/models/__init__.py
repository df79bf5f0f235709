"""The models of the studies app."""

from instrument.studies.models.answer_key import AnswerKey
from instrument.studies.models.design import Arm, Block, Question, Wave
from instrument.studies.models.enrolment import (
    AuditEntry,
    Counter,
    Enrolment,
    Erasure,
    Payment,
    QuestionAnswer,
    WaveCompletion,
)
from instrument.studies.models.study import Scoring, Study

__all__ = [
    "AnswerKey",
    "Arm",
    "AuditEntry",
    "Block",
    "Counter",
    "Enrolment",
    "Erasure",
    "Payment",
    "Question",
    "QuestionAnswer",
    "Scoring",
    "Study",
    "Wave",
    "WaveCompletion",
]
