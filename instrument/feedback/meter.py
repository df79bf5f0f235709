"""The live meter, which scores a draft with the same code as a stored response."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from instrument.feedback.labels import format_score, get_score_label
from instrument.feedback.models import FeedbackShown
from instrument.feedback.permissions import can_show_meter
from instrument.feedback.verdicts import format_verdict
from instrument.infrastructure.database import insert_row
from instrument.studies.services.scorings import get_or_create_active_scoring, load_scoring_space
from instrument.trials.models import Trial
from scoring.errors import ScoringError
from scoring.tasks import get_feedback
from scoring.tasks.feedback import MeterResult


def compute_meter(trial: Trial, words: Sequence[str]) -> MeterResult | None:
    """Score `words`, or return None if `trial` has no meter. Call it outside a transaction."""
    if not can_show_meter(trial.enrolment, trial.feedback):
        return None
    try:
        space = load_scoring_space(get_or_create_active_scoring(trial.enrolment.study))
        return get_feedback(trial.task).read_meter(trial.build_answer(words), space)
    except ScoringError:
        return None  # The draft must be saved even if the space is unavailable.


def log_and_serialize_meter(trial: Trial, result: MeterResult) -> dict[str, Any]:
    """Log `result` as shown and return its API representation. `trial` must be locked."""
    words = [box.word for box in result.boxes]
    content: dict[str, Any] = result.values | {"words": words, "unreached": result.unreached}
    verdict = None
    if result.verdict:
        content["verdict"] = asdict(result.verdict)
        verdict = content["verdict"] | format_verdict(result.verdict)
    insert_row(FeedbackShown(trial=trial, kind=FeedbackShown.Kind.METER, content=content))
    return {**asdict(result), "verdict": verdict, "sentence": _format_announcement(result, verdict)}


def _format_announcement(result: MeterResult, verdict: dict[str, Any] | None) -> str:
    """Return the text that a screen reader announces after each completed word."""
    parts = [box.reason for box in result.boxes if box.status == "refused"]
    if verdict:
        parts.append(f"{verdict['title']}. {verdict['text']}")
    for name, value in result.values.items():
        if value is not None:
            parts.append(f"{get_score_label(name)} {format_score(value)}.")
    return " ".join(parts)
