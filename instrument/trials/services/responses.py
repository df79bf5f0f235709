"""Store a trial's words: drafts, submissions and expiry."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from datetime import timedelta
from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from instrument.infrastructure.database import compile_select_once, compile_update_once, insert_row
from instrument.jobs.services import enqueue
from instrument.studies.models import Enrolment
from instrument.studies.services.scorings import get_or_create_active_scoring, load_scoring_space
from instrument.trials.models import GRACE_PERIOD, Response, Trial
from instrument.trials.services.clock import (
    CLOCK_TOLERANCE,
    correct_clock_regression,
    postpone_deadline,
)
from scoring.errors import InvalidResponse, Refusal, ScoringError
from scoring.tasks import get_task
from scoring.words import clean

TELEMETRY_FIELDS = ("browser_ms", "first_key_ms", "word_ms", "pastes", "tab_switches", "on_phone")


@dataclass(frozen=True)
class ResponsePayload:
    """A trial's words and the browser's telemetry. The field names are `Trial.draft`'s keys."""

    words: Sequence[str] = ()
    revision: int | None = None  # The browser's timestamp of the last edit. The highest wins.
    timed_out: bool = False  # Sent by the browser's countdown, not by the participant.
    browser_ms: int | None = None
    first_key_ms: int | None = None
    word_ms: Sequence[int | None] = ()
    pastes: int | None = None
    tab_switches: int | None = None
    on_phone: bool | None = None

    @property
    def is_blank(self) -> bool:
        return not any(word.strip() for word in self.words)


@transaction.atomic(savepoint=False)
def save_draft(trial: Trial, browser: str, payload: ResponsePayload) -> bool:
    """Save `payload` as the draft unless it is stale. Return False if `trial` has ended."""
    _lock_and_refresh(trial)
    now = timezone.now()
    correct_clock_regression(trial, now, payload.browser_ms)
    # Only the first draft moves the stored deadline, so that a reload gains no time.
    if trial.is_open and not trial.draft and postpone_deadline(trial, now, payload.browser_ms):
        trial.save(update_fields=["deadline"])
    if not trial.is_open or trial.has_expired:
        return False
    # Devices' clocks may differ, so a draft from another browser is accepted at any revision.
    if browser != trial.browser or not _is_stale_revision(trial, payload):
        trial.draft, trial.browser = asdict(payload), browser
        _update_state(trial.pk, trial.is_open, trial.draft, trial.browser)
    return True


def submit_response(trial: Trial, browser: str, payload: ResponsePayload) -> tuple[Response, bool]:
    """Store `payload` idempotently and enqueue its scoring. Return (response, created).

    Raise `InvalidResponse` if the task refuses a word and there is still time to correct it.
    """
    now, browser_ms, tolerance = timezone.now(), payload.browser_ms, timedelta()
    correct_clock_regression(trial, now, browser_ms)
    if payload.timed_out:
        tolerance = CLOCK_TOLERANCE
        if browser_ms is not None and trial.seconds:
            # The countdown includes a device's sleep, which `browser_ms` may not.
            browser_ms = max(browser_ms, trial.seconds * 1000)
    postpone_deadline(trial, now, browser_ms)
    is_past_deadline = trial.deadline is not None and now >= trial.deadline - tolerance
    refusals = _find_refusals(trial, payload.words)
    with transaction.atomic():
        _lock_and_refresh(trial)
        # An open trial has no response yet, so the query is skipped.
        if not trial.is_open and (existing := trial.responses.filter(from_draft=False).first()):
            return existing, False
        if refusals and trial.is_open and not is_past_deadline:
            raise InvalidResponse(" ".join(refusal.reason for refusal in refusals), refusals)
        if payload.timed_out and (payload.is_blank or _is_stale_revision(trial, payload)):
            return _close_from_idle_tab(trial, browser, payload)
        is_cut_off = payload.timed_out or bool(refusals) or _has_exceeded_limit(trial, payload)
        # A submission made after feedback was shown may have been improved by it.
        counts = trial.feedback_shown_at is None
        if counts:
            if not trial.is_open:
                trial.responses.update(counts=False)
            trial.browser = browser
        flags = {"counts": counts, "timed_out": is_past_deadline and is_cut_off}
        return _store_response(trial, payload, from_draft=False, **flags), True


@transaction.atomic
def close_from_draft(trial: Trial) -> None:
    """Close `trial` if it is open, storing its draft as the response, even a blank one."""
    _lock_and_refresh(trial)
    if trial.is_open:
        draft = _load_draft(trial)
        _store_response(trial, draft, from_draft=True, counts=True, timed_out=trial.has_expired)


def close_expired_trials() -> None:
    """Close up to 500 trials past their grace period, or correct them for a clock set back."""
    now = timezone.now()
    is_due = Q(deadline__lt=now - GRACE_PERIOD) | Q(started_at__gt=now + CLOCK_TOLERANCE)
    for trial in Trial.objects.filter(is_due, is_open=True, deadline__isnull=False)[:500]:
        correct_clock_regression(trial, now)
        if trial.has_expired:
            with suppress(Trial.DoesNotExist):  # Erased concurrently.
                close_from_draft(trial)


def close_open_trial(enrolment: Enrolment) -> None:
    """Close the open trial of `enrolment`, if any, from its draft."""
    for trial in enrolment.trials.filter(is_open=True):
        close_from_draft(trial)


def record_self_rating(trial: Trial, rating: int) -> bool:
    """Store `rating` once, between the response and its feedback. Return whether it was stored.

    A stopped enrolment cannot rate, because it has been shown the debriefing.
    """
    trials = Trial.objects.filter(pk=trial.pk, is_open=False, block__ask_self_rating=True)
    unrated = trials.filter(self_rating=None, feedback_shown_at=None)
    eligible = unrated.exclude(enrolment__status=Enrolment.Status.STOPPED)
    return bool(eligible.update(self_rating=rating))


def _is_stale_revision(trial: Trial, payload: ResponsePayload) -> bool:
    latest = trial.draft.get("revision")
    return latest is not None and payload.revision is not None and payload.revision < latest


def _close_from_idle_tab(
    trial: Trial, browser: str, payload: ResponsePayload
) -> tuple[Response, bool]:
    """Close `trial` on a timeout with no new words. Another tab may still submit the answer."""
    if not trial.is_open:
        return trial.responses.get(counts=True), False
    draft = _load_draft(trial)
    was_cleared = browser == trial.browser and (payload.revision or 0) > (draft.revision or 0)
    latest = payload if payload.is_blank and (draft.is_blank or was_cleared) else draft
    return _store_response(trial, latest, from_draft=True, counts=True, timed_out=True), True


def _load_draft(trial: Trial) -> ResponsePayload:
    """Return the draft without `browser_ms`, which there only times the last keystroke."""
    return replace(ResponsePayload(**trial.draft), browser_ms=None)


def _lock_and_refresh(trial: Trial) -> None:
    """Lock `trial` until commit and reload its mutable fields, or raise `Trial.DoesNotExist`."""
    if not (rows := _query_locked_state(trial.pk)):
        raise Trial.DoesNotExist
    trial.is_open, trial.draft, trial.browser, trial.feedback_shown_at = rows[0]


@compile_select_once
def _query_locked_state(trial_id: UUID) -> QuerySet[Trial, Any]:
    trials = Trial.objects.select_for_update(no_key=True).filter(pk=trial_id)
    return trials.values_list("is_open", "draft", "browser", "feedback_shown_at")


@compile_update_once
def _update_state(trial_id: UUID, is_open: bool, draft: dict[str, Any], browser: str) -> int:
    return Trial.objects.filter(pk=trial_id).update(is_open=is_open, draft=draft, browser=browser)


@compile_update_once
def _update_response_job(response_id: int, job_id: int) -> int:
    return Response.objects.filter(pk=response_id).update(job=job_id)


def _find_refusals(trial: Trial, words: Sequence[str]) -> list[Refusal]:
    try:
        space = load_scoring_space(get_or_create_active_scoring(trial.enrolment.study))
        return get_task(trial.task).find_refusals(trial.build_answer(words), space)
    except ScoringError:
        return []  # Store the response even if the space is unavailable. Its job reports the error.


def _has_exceeded_limit(trial: Trial, payload: ResponsePayload) -> bool:
    """Compare the browser's clock with the limit; without one, check the server's expiry."""
    if payload.browser_ms is None or trial.seconds is None:
        return trial.has_expired
    return payload.browser_ms >= trial.seconds * 1000


def _store_response(
    trial: Trial, payload: ResponsePayload, *, from_draft: bool, counts: bool, timed_out: bool
) -> Response:
    """Insert the response, enqueue its scoring and close `trial`, which must be locked."""
    now = timezone.now()
    response = Response(
        trial=trial,
        words=list(payload.words),
        cleaned=[clean(word) for word in payload.words],
        from_draft=from_draft,
        counts=counts,
        timed_out=timed_out,
        late=trial.has_expired and not from_draft,
        received_at=now,
        server_ms=max((now - trial.started_at) // timedelta(milliseconds=1), 0),
        **{name: getattr(payload, name) for name in TELEMETRY_FIELDS},
    )
    insert_row(response)
    response.job = enqueue("score", response_id=response.pk)
    _update_response_job(response.pk, response.job.pk)
    # Keep the revision, to distinguish a late submission from an idle tab's stale words.
    trial.is_open, trial.draft = False, {"revision": payload.revision}
    _update_state(trial.pk, trial.is_open, trial.draft, trial.browser)
    return response
