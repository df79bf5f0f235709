"""Read a participant's stored scores. Callers check `permissions` before showing them."""

from uuid import UUID

from django.db.models import QuerySet

from instrument.infrastructure.database import compile_select_once
from instrument.jobs.models import Job
from instrument.studies.models import Enrolment
from instrument.studies.selectors import can_read_answer
from instrument.studies.services.scorings import get_or_create_active_scoring
from instrument.trials.models import Score, Trial


def find_stored_score(trial: Trial) -> Score | None:
    """Return the counted response's score under the active scoring, or None if it is pending."""
    scoring = get_or_create_active_scoring(trial.enrolment.study)
    return next(iter(_query_trial_score(trial.pk, scoring.pk)), None)


def has_scoring_failed(trial: Trial) -> bool:
    """Return whether no score will arrive unless a researcher acts.

    That is so if the response's job failed permanently, or if the study waits for a rescore.
    """
    if trial.enrolment.study.needs_rescoring:
        return True
    return trial.responses.filter(counts=True, job__status=Job.Status.FAILED).exists()


def filter_readable_scores(enrolment: Enrolment, browser: str) -> QuerySet[Score]:
    """Return the scores of `enrolment` that `browser` may read, in trial order."""
    scores = _filter_counted_scores(get_or_create_active_scoring(enrolment.study).pk)
    scores = scores.filter(response__trial__enrolment=enrolment).order_by("response__trial__number")
    can_read_all = can_read_answer(enrolment, browser, author_browser="")
    return scores if can_read_all else scores.filter(response__trial__browser=browser)


def find_previous_score(trial: Trial, browser: str) -> Score | None:
    """Return the score of the last scored attempt at the same item. None outside free play."""
    if trial.block_id:
        return None
    scores = filter_readable_scores(trial.enrolment, browser)
    attempts = scores.filter(problem="", response__trial__item_key=trial.item_key)
    return attempts.filter(response__trial__number__lt=trial.number).last()


@compile_select_once
def _query_trial_score(trial_id: UUID, scoring_id: int) -> QuerySet[Score]:
    return _filter_counted_scores(scoring_id).filter(response__trial=trial_id)


def _filter_counted_scores(scoring_id: int) -> QuerySet[Score]:
    scores = Score.objects.select_related("response")
    return scores.filter(response__counts=True, scoring=scoring_id)
