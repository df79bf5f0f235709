"""Collect all of a participant's responses, for the closing summary and the data download."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from instrument.feedback.models import FeedbackShown
from instrument.feedback.permissions import is_feedback_available, is_feedback_due
from instrument.feedback.selectors import filter_readable_scores, has_scoring_failed
from instrument.feedback.services import log_feedback_batch
from instrument.studies.models import Enrolment
from instrument.studies.selectors import can_read_answer
from instrument.studies.services.scorings import get_or_create_active_scoring, load_scoring_space
from instrument.trials.models import Response, Score, Trial
from scoring.tasks import get_feedback
from scoring.tasks.base import Values

_TRIAL_FIELDS = ("number", "task", "prompts", "seconds", "practice", "self_rating")
_RESPONSE_FIELDS = (
    *("words", "counts", "received_at", "timed_out", "late", "browser_ms", "server_ms"),
    *("first_key_ms", "word_ms", "pastes", "tab_switches", "on_phone"),
)


@dataclass
class ResponseRow:
    """A response with the feedback that its participant may see."""

    trial: Trial
    response: Response
    is_due: bool
    score: Score | None  # None if it is withheld or pending.
    headline: Values | None = None

    @property
    def words(self) -> list[str]:
        return [word for word in self.response.words if word.strip()]


def list_summary_rows(enrolment: Enrolment, browser: str) -> list[ResponseRow]:
    """Return the counted responses that `browser` may read, except bridges skipped in free play."""
    rows = _get_readable_rows(enrolment, browser)
    return [row for row in rows if row.response.counts and (row.words or row.trial.block_id)]


def build_and_log_summary(enrolment: Enrolment, browser: str) -> list[ResponseRow] | None:
    """Return the rows of `list_summary_rows` with headlines, and log their scores as shown.

    Return None while a score is pending, so that a polling page is logged only once.
    """
    scoring = get_or_create_active_scoring(enrolment.study)
    rows = list_summary_rows(enrolment, browser)
    if any(row.is_due and not row.score and not has_scoring_failed(row.trial) for row in rows):
        return None
    for row in rows:
        if row.score:
            answer = row.trial.build_answer(row.response.words, scoring)
            feedback = get_feedback(row.trial.task)
            row.headline = feedback.get_headline_scores(
                answer, row.score.result, load_scoring_space(scoring, for_stored_scores=True)
            )
    contents = {row.trial: row.headline for row in rows if row.headline}
    log_feedback_batch(FeedbackShown.Kind.SUMMARY, contents)
    return rows


def count_successes(rows: list[ResponseRow]) -> list[tuple[str, int, int]]:
    """Return (name, true count, total) for each boolean score, excluding practice trials.

    Numeric scores are not aggregated, because they are not comparable across item sizes.
    """
    outcomes = defaultdict(list)
    for row in rows:
        for name, value in (row.headline or {}).items():
            if isinstance(value, bool) and not row.trial.practice:
                outcomes[name].append(value)
    return [(name, sum(values), len(values)) for name, values in outcomes.items()]


def build_and_log_download(enrolment: Enrolment, browser: str) -> dict[str, Any]:
    """Return the participant's data that `browser` may read, and log its scores as shown.

    Scores are included only where feedback is due. The arm is never included.
    """
    rows = _get_readable_rows(enrolment, browser)
    contents = {row.trial: row.score.values for row in rows if row.score}
    log_feedback_batch(FeedbackShown.Kind.SCORES, contents)
    scoring = get_or_create_active_scoring(enrolment.study)
    return {
        "study": enrolment.study.title,
        # A recruitment id alone must not reveal the pseudonym, which identifies exported rows.
        "participant": enrolment.participant.pseudonym if enrolment.can_see_code else None,
        "space": scoring.space,
        "scorer": scoring.scorer,
        "consents": [
            {"version": record.form.version, "given_at": record.given_at, "text": record.form.text}
            for record in enrolment.participant.consents.select_related("form")
        ],
        "responses": [
            {name: getattr(row.trial, name) for name in _TRIAL_FIELDS}
            | {name: getattr(row.response, name) for name in _RESPONSE_FIELDS}
            | {"scores": row.score and row.score.values}
            for row in rows
        ],
        "questions": [
            {"question": answer.question.text, "answer": answer.value}
            for answer in enrolment.question_answers.select_related("question").order_by("pk")
            if can_read_answer(enrolment, browser, answer.browser)
        ],
    }


def _get_readable_rows(enrolment: Enrolment, browser: str) -> list[ResponseRow]:
    scores = {score.response_id: score for score in filter_readable_scores(enrolment, browser)}
    responses = Response.objects.filter(trial__enrolment=enrolment).select_related("trial")
    rows, is_available = [], is_feedback_available(enrolment)
    for response in responses.order_by("trial__number", "pk"):
        trial = response.trial
        trial.enrolment = enrolment
        # `trial.browser` wrote the counted response. The writer of an uncounted one is unknown.
        if can_read_answer(enrolment, browser, trial.browser if response.counts else ""):
            is_due = is_available and is_feedback_due(trial)
            score = scores.get(response.pk) if is_due else None
            rows.append(ResponseRow(trial, response, is_due, score))
    return rows
