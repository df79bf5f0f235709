"""Job handlers that score one response or a whole study."""

from functools import partial

from django.db.models import QuerySet

from instrument.infrastructure.database import compile_select_once
from instrument.jobs.models import Job
from instrument.jobs.registry import CommitCallback
from instrument.studies.models import Study
from instrument.studies.services.scorings import (
    adopt_scoring,
    get_or_create_active_scoring,
    get_or_create_scoring,
)
from instrument.trials.models import Response
from instrument.trials.services.scores import compute_scores, score_missing_responses, store_scores


def score_response(job: Job, response_id: int) -> CommitCallback:
    """Score a response and return the callback that stores the score.

    Return None if it was erased, or if its study waits for a rescore, which will score it.
    """
    if not (responses := _query_response_with_study(response_id)):
        return None
    study = responses[0].trial.enrolment.study
    if study.needs_rescoring:
        return None
    return partial(store_scores, compute_scores(responses, get_or_create_active_scoring(study)))


@compile_select_once
def _query_response_with_study(response_id: int) -> QuerySet[Response]:
    responses = Response.objects.select_related("trial__enrolment__study__scoring")
    return responses.defer("trial__enrolment__study__frozen_design").filter(pk=response_id)


def rescore_study(
    job: Job, study_id: int, space_name: str, extra_solutions: dict[str, list[str]], adopt: bool
) -> None:
    """Score every response of the study under a scoring. With `adopt`, make that scoring active."""
    study = Study.objects.get(pk=study_id)
    scoring = get_or_create_scoring(study, space_name, extra_solutions)
    score_missing_responses(scoring, job)
    if adopt:
        adopt_scoring(scoring)
        score_missing_responses(scoring, job)  # Responses stored during the first pass.
