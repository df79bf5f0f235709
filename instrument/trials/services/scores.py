"""Compute and store the scores of stored responses."""

import json
from collections.abc import Sequence
from functools import partial
from itertools import batched

from django.db import transaction

from instrument.jobs.models import Job
from instrument.jobs.registry import CommitCallback
from instrument.studies.models import Scoring
from instrument.studies.services.scorings import load_scoring_space
from instrument.trials.models import Response, Score
from scoring.tasks import get_task

RESPONSES_PER_BATCH = 500


def compute_scores(responses: Sequence[Response], scoring: Scoring) -> list[Score]:
    """Return an unsaved `Score` for each response. This is slow: call it outside a transaction."""
    space = load_scoring_space(scoring)
    scores = []
    for task in {response.trial.task for response in responses}:
        batch = [response for response in responses if response.trial.task == task]
        answers = [response.trial.build_answer(response.words, scoring) for response in batch]
        results = get_task(task).score_many(answers, space)
        for response, result in zip(batch, results, strict=True):
            score = Score(response=response, scoring=scoring, problem=result.problem)
            score.values, score.words = result.values, list(result.words)
            scores.append(score)
    return scores


@transaction.atomic(savepoint=False)
def store_scores(scores: Sequence[Score]) -> None:
    """Insert `scores`, skipping duplicates and erased responses. Raise `ValueError` on a NaN."""
    # SQLite would treat a NaN as one more conflict to ignore, and silently store nothing.
    json.dumps([(score.values, score.words) for score in scores], allow_nan=False)
    # Lock in primary key order, as an erasure does, to prevent a deadlock.
    responses = Response.objects.filter(pk__in=[score.response_id for score in scores])
    locked = responses.order_by("pk").select_for_update(no_key=True)
    existing_ids = set(locked.values_list("pk", flat=True))
    storable = [score for score in scores if score.response_id in existing_ids]
    Score.objects.bulk_create(storable, ignore_conflicts=True)


def score_missing_responses(scoring: Scoring, job: Job | None = None) -> None:
    """Store scores for the study's responses that lack them under `scoring`, reporting to `job`."""
    responses = Response.objects.filter(trial__enrolment__study=scoring.study_id)
    missing_ids = list(responses.exclude(scores__scoring=scoring).values_list("pk", flat=True))
    for index, batch_ids in enumerate(batched(missing_ids, RESPONSES_PER_BATCH, strict=False)):
        batch = Response.objects.filter(pk__in=batch_ids).select_related("trial")
        store_scores(compute_scores(list(batch), scoring))
        if job:
            job.report_progress(index * RESPONSES_PER_BATCH / len(missing_ids))


def recompute_scores(job: Job, study_id: int, scoring_id: int) -> CommitCallback:
    """Replace each stored score of `scoring_id` that differs from a fresh one. A job handler.

    Return the callback that logs how many were replaced.
    """
    scoring = Scoring.objects.get(pk=scoring_id, study=study_id)
    score_ids, replaced_count = list(scoring.scores.values_list("pk", flat=True)), 0
    for index, batch_ids in enumerate(batched(score_ids, RESPONSES_PER_BATCH, strict=False)):
        rows = Score.objects.filter(pk__in=batch_ids).select_related("response__trial")
        stored = {score.response_id: score for score in rows}
        fresh = compute_scores([score.response for score in stored.values()], scoring)
        changed = [
            s for s in fresh if _serialize_score(s) != _serialize_score(stored[s.response_id])
        ]
        with transaction.atomic():
            Score.objects.filter(pk__in=[stored[s.response_id].pk for s in changed]).delete()
            store_scores(changed)
        replaced_count += len(changed)
        job.report_progress(index * RESPONSES_PER_BATCH / len(score_ids))
    action = (
        f"Recomputed scoring {scoring_id}: {replaced_count} of {len(score_ids)} scores changed."
    )
    return partial(scoring.study.audit_entries.create, action=action)


def _serialize_score(score: Score) -> object:
    """Return the content of `score` as it would be read back from the database."""
    return json.loads(json.dumps([score.values, score.words, score.problem]))
