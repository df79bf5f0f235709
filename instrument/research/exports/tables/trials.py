"""The feedback and unfinished tables, and the trial columns that other tables share."""

import json
from collections.abc import Iterator
from datetime import datetime

from instrument.feedback.models import FeedbackShown
from instrument.research.exports import schema
from instrument.research.exports.schema import ExportTable, Field, Record, Selection, read_records
from instrument.research.exports.tables.participants import BLOCK_FIELDS, PARTICIPANT_FIELDS
from instrument.trials.models import Trial
from scoring.tasks.base import Column

TRIAL_FIELDS = [
    *schema.prefix_lookups("enrolment", *PARTICIPANT_FIELDS),
    *BLOCK_FIELDS,
    Field("trial", "Its place among the person's trials, from 1.", int, "number"),
    Field("practice", "A practice trial, which results leave out.", bool),
    Field("task", "The task's short name.", str),
]
ITEM = Field("item", "The item's key: the same in every study and on every site.", str, "item_key")
PROMPTS = Column("prompts", "The cues, targets or object, with semicolons between them.", str)
STARTED_AT = Field("started_at", "When the server sent the item.", datetime)


def join_words(words: list[str]) -> str:
    """Join the non-empty `words` into one cell."""
    return "; ".join([word for word in words if word])


def _iter_feedback(selection: Selection) -> Iterator[Record]:
    entries = FeedbackShown.objects.filter(trial__enrolment__in=selection.enrolments)
    entries = entries.order_by("trial__enrolment", "shown_at", "pk")
    encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode
    for record in read_records(entries, FEEDBACK.columns, "content"):
        yield record | {"shown": encode(record["content"])}


FEEDBACK = ExportTable(
    "feedback",
    "One row for each time that a person was shown feedback.",
    [
        *schema.prefix_lookups("trial", *TRIAL_FIELDS),
        Field("shown_in", "meter (live), dashboard, summary or scores (the API).", str, "kind"),
        Field("shown_at", "When it was shown.", datetime),
        Column("shown", "What was shown, as JSON.", str),
    ],
    _iter_feedback,
)


def _iter_open_trials(selection: Selection) -> Iterator[Record]:
    trials = Trial.objects.filter(enrolment__in=selection.enrolments, is_open=True)
    trials = trials.order_by("enrolment")
    for record in read_records(trials, UNFINISHED.columns, "prompts", "draft"):
        draft = join_words(record["draft"].get("words", []))
        yield record | {"prompts": join_words(record["prompts"]), "draft": draft}


UNFINISHED = ExportTable(
    "unfinished",
    "Trials that were shown but have no response: under way, or untimed and abandoned.",
    [*TRIAL_FIELDS, ITEM, PROMPTS, STARTED_AT, Column("draft", "What was last in the boxes.", str)],
    _iter_open_trials,
)
