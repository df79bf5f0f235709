"""Write the feedback log."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models.functions import Coalesce
from django.utils import timezone

from instrument.feedback.models import FeedbackShown
from instrument.infrastructure.database import compile_update_once, insert_row
from instrument.trials.models import Trial


@transaction.atomic
def log_feedback(trial: Trial, kind: str, content: dict[str, Any]) -> None:
    """Log `content` and mark `trial` as shown. Raise `Trial.DoesNotExist` if it was erased."""
    if not _mark_trial_shown(trial.pk, timezone.now()):
        raise Trial.DoesNotExist
    insert_row(FeedbackShown(trial=trial, kind=kind, content=content))


@transaction.atomic
def log_feedback_batch(kind: str, contents: Mapping[Trial, dict[str, Any]]) -> None:
    """Do what `log_feedback` does for every trial in `contents`, in two queries."""
    if _mark_trials_shown([trial.pk for trial in contents], timezone.now()) < len(contents):
        raise Trial.DoesNotExist
    FeedbackShown.objects.bulk_create(
        FeedbackShown(trial=trial, kind=kind, content=contents[trial]) for trial in contents
    )


def _mark_trials_shown(trial_ids: list[UUID], now: datetime) -> int:
    """Lock the trials, set `feedback_shown_at` where it is null, and return the row count."""
    trials = Trial.objects.filter(pk__in=trial_ids)
    return trials.update(feedback_shown_at=Coalesce("feedback_shown_at", now))


@compile_update_once
def _mark_trial_shown(trial_id: UUID, now: datetime) -> int:
    return _mark_trials_shown([trial_id], now)
