"""Compare a response's scores with other participants' scores for the same item."""

from statistics import fmean
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet, Subquery

from instrument.infrastructure.database import compile_select_once
from instrument.studies.models import Arm, Block, Enrolment
from instrument.trials.models import Score, Trial
from scoring.tasks import get_feedback
from scoring.tasks.feedback import compute_percentile

MIN_PARTICIPANTS = 20
MAX_TRIALS = 1000  # Bounds the query time. A percentile's standard error is then under 2 points.


def compare_with_others(trial: Trial, score: Score) -> dict[str, Any] | None:
    """Return each compared score's mid-rank and mean among real participants' first scores.

    Return None if `score` has a problem, if there are fewer than `MIN_PARTICIPANTS` others, and in
    a study with several arms, where the treatment would otherwise change as the sample grows.
    """
    study, names = trial.enrolment.study, get_feedback(trial.task).percentile_columns
    if score.problem or not names or len(_query_arm_ids(study.pk)) > 1:
        return None
    first_scores: dict[int, dict[str, float]] = {}
    query_scores = _query_block_scores if trial.block_id else _query_free_play_scores
    for enrolment_id, values in query_scores(study.pk, trial.item_key, score.scoring_id):
        if values and enrolment_id != trial.enrolment_id:
            first_scores.setdefault(enrolment_id, values)
    if len(first_scores) < MIN_PARTICIPANTS:
        return None
    result: dict[str, Any] = {"people": len(first_scores)}
    for name in names:
        sample = [values[name] for values in first_scores.values()]
        result[name] = {
            "percentile": compute_percentile(score.values[name], sample),
            "mean": fmean(sample),
        }
    return result


@compile_select_once
def _query_arm_ids(study_id: int) -> QuerySet[Arm, int]:
    return Arm.objects.filter(study=study_id).values_list("pk", flat=True)


def _select_earliest_scores(scope: Q, item_key: str, scoring_id: int) -> QuerySet[Trial, Any]:
    """Select the enrolment id and score values of the item's first `MAX_TRIALS` trials.

    Subqueries replace joins so that the index `trials_of_an_item` can end the scan early.
    """
    enrolments = Enrolment.objects.filter_counted().filter(pk=OuterRef("enrolment"))
    scores = Score.objects.filter(
        response__trial=OuterRef("pk"), response__counts=True, scoring=scoring_id, problem=""
    )
    trials = Trial.objects.filter(scope, Exists(enrolments), item_key=item_key)
    scored = trials.annotate(scores=Subquery(scores.values("values")))
    return scored.order_by("block_id", "started_at").values_list("enrolment", "scores")[:MAX_TRIALS]


@compile_select_once
def _query_block_scores(study_id: int, item_key: str, scoring_id: int) -> QuerySet[Trial, Any]:
    scope = Q(block__in=Block.objects.filter(study=study_id))
    return _select_earliest_scores(scope, item_key, scoring_id)


@compile_select_once
def _query_free_play_scores(study_id: int, item_key: str, scoring_id: int) -> QuerySet[Trial, Any]:
    return _select_earliest_scores(Q(block=None, enrolment__study=study_id), item_key, scoring_id)
