"""Add simulated participants, in one transaction each so that real ones are not blocked long."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from django.core.exceptions import ValidationError
from django.db import transaction

from instrument.feedback.models import FeedbackShown
from instrument.jobs.models import Job
from instrument.jobs.runner import filter_leased_job
from instrument.jobs.services import enqueue
from instrument.simulation.answers import ResponseGenerator
from instrument.simulation.participant import SimulatedParticipant
from instrument.studies.models import Block, Scoring, Study
from instrument.studies.pools import Pool, draw_pools, get_pool
from instrument.studies.services.scorings import get_or_create_active_scoring, load_scoring_space
from instrument.trials.models import Response
from instrument.trials.services import scores
from scoring.errors import ScoringError

MAX_PARTICIPANTS = 10_000


@transaction.atomic
def request_simulation(study: Study, participant_count: int, user: Any) -> Job:
    """Audit and enqueue a simulation. Raise `ScoringError` if `study` or the count is invalid."""
    _validate_and_get_pools(study, participant_count)
    study.audit_entries.create(user=user, action=f"Simulated {participant_count} participants.")
    return enqueue("simulate", study_id=study.pk, participants=participant_count)


@transaction.atomic
def request_simulation_deletion(study: Study, user: Any) -> Job:
    """Audit and enqueue the deletion of simulated participants, which a design change outdates."""
    study.audit_entries.create(user=user, action="Deleted the simulated people.")
    return enqueue("clear_simulation", study_id=study.pk)


def simulate_participants(study: Study, total: int, job: Job | None = None) -> Iterator[None]:
    """Create `total` participants, yielding after each. All are scored once this is exhausted.

    With `job`, resume from its progress, commit the progress with each participant, and stop if
    the lease is lost. Raise `ScoringError` if `study` or `total` is invalid.
    """
    pools = _validate_and_get_pools(study, total)
    scoring = get_or_create_active_scoring(study)
    generator = ResponseGenerator(load_scoring_space(scoring))
    unscored: list[Response] = []
    completed_count = round(job.progress * total) if job else 0
    for number in range(completed_count + 1, total + 1):
        with transaction.atomic():
            if job and not filter_leased_job(job).update(progress=number / total):
                return
            unscored += SimulatedParticipant(study, pools, generator).run_study()
        if len(unscored) >= scores.RESPONSES_PER_BATCH or number == total:  # Batches score faster.
            _score_and_log_feedback(unscored, scoring)
            unscored = []
        yield
    scores.score_missing_responses(scoring)  # An interrupted run may have left responses unscored.


def _score_and_log_feedback(responses: list[Response], scoring: Scoring) -> None:
    """Store the scores of `responses`, and log the feedback that their blocks would have shown."""
    new_scores = scores.compute_scores(responses, scoring)
    entries, kinds = [], FeedbackShown.Kind
    for score in new_scores:
        trial = score.response.trial
        build_entry = partial(FeedbackShown, trial=trial, content=score.values)
        if trial.feedback == Block.Feedback.LIVE:
            entries.append(build_entry(kind=kinds.METER, shown_at=score.response.received_at))
        if trial.feedback_shown_at:
            entries.append(build_entry(kind=kinds.DASHBOARD, shown_at=trial.feedback_shown_at))
    with transaction.atomic():
        scores.store_scores(new_scores)
        FeedbackShown.objects.bulk_create(entries)


def _validate_and_get_pools(study: Study, participant_count: int) -> dict[int, Pool]:
    """Return each task block's pool by block id. Raise `ScoringError` for an invalid request."""
    if not 1 <= participant_count <= MAX_PARTICIPANTS:
        raise ScoringError(f"Simulate from 1 to {MAX_PARTICIPANTS:,} participants at a time.")
    if not study.blocks.exclude(kind=Block.Kind.DEBRIEFING).exists():
        raise ScoringError(f"“{study}” has no blocks for simulated people to take.")
    if study.is_frozen:
        return {block.pk: get_pool(block) for block in study.blocks.filter(kind=Block.Kind.TASK)}
    try:
        return draw_pools(study)
    except ValidationError as error:
        raise ScoringError(" ".join(error.messages)) from error
