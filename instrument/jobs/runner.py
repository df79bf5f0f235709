"""Leasing a job, running its handler, and recording the outcome."""

import logging
import threading
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from datetime import datetime, timedelta

from django.db import Error as DatabaseError
from django.db import close_old_connections, connection, transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from instrument.infrastructure.database import (
    atomic_without_fsync,
    compile_select_once,
    compile_update_once,
)
from instrument.jobs.models import Job
from instrument.jobs.registry import JOB_KINDS
from instrument.jobs.selectors import filter_due_jobs
from scoring.errors import ScoringError, ServiceUnavailableError

logger = logging.getLogger(__name__)

LEASE_DURATION = timedelta(seconds=20)
MAX_BACKOFF = timedelta(hours=1)


def run_job(job_id: int) -> None:
    """Run the job `job_id`, unless it is finished, not yet due, or leased by another worker.

    An exception from the handler is recorded on the job and not raised.
    """
    job = claim_job(job_id)
    if job is None:
        return
    kind = JOB_KINDS[job.kind]
    try:
        if job.attempts > kind.max_attempts:
            raise ScoringError("Its worker stopped during the last attempt.")
        with _keep_lease_renewed(job) if kind.long else nullcontext():
            commit_callback = kind.run_handler(job)
        # If a power failure rolls back a quick job, it is pending again and gives the same result.
        with transaction.atomic() if kind.long else atomic_without_fsync():
            if _mark_done(job.pk, job.lease, timezone.now()) and commit_callback:
                commit_callback()
    except Exception as error:
        _record_failure(job, error)


@atomic_without_fsync()
def claim_job(job_id: int) -> Job | None:
    """Lease and return the job `job_id`, counting an attempt. Return None if it is not due."""
    lease, now = uuid.uuid4(), timezone.now()
    is_leased = _acquire_lease(job_id, lease, now, now + LEASE_DURATION)
    return _fetch_leased_job(job_id, lease)[0] if is_leased else None


@compile_update_once
def _acquire_lease(job_id: int, lease: uuid.UUID, now: datetime, expires_at: datetime) -> int:
    due_job = filter_due_jobs(now).filter(pk=job_id)
    return due_job.update(
        status=Job.Status.RUNNING, lease=lease, due_at=expires_at, attempts=F("attempts") + 1
    )


@compile_update_once
def _mark_done(job_id: int, lease: uuid.UUID, now: datetime) -> int:
    running = _filter_running_job(job_id, lease)
    return running.update(status=Job.Status.DONE, progress=1, error="", finished_at=now)


def _filter_running_job(job_id: int, lease: uuid.UUID | None) -> QuerySet[Job]:
    return Job.objects.filter(pk=job_id, lease=lease, status=Job.Status.RUNNING)


_fetch_leased_job = compile_select_once(_filter_running_job)


def filter_leased_job(job: Job) -> QuerySet[Job]:
    """Return a queryset of `job`, which is empty once it has finished or lost its lease."""
    return _filter_running_job(job.pk, job.lease)


def _record_failure(job: Job, error: Exception) -> None:
    """Mark `job` as failed, or schedule a retry with exponential backoff."""
    logger.error("Job %s failed.", job, exc_info=error)
    is_scoring_error = isinstance(error, ScoringError)
    is_permanent = is_scoring_error and not isinstance(error, ServiceUnavailableError)
    message = str(error) if is_scoring_error else f"{type(error).__name__}: {error}"
    # Databases reject NUL characters and lone surrogates.
    message = message.replace("\0", "").encode(errors="replace").decode()
    now = timezone.now()
    if is_permanent or job.attempts >= JOB_KINDS[job.kind].max_attempts:
        filter_leased_job(job).update(status=Job.Status.FAILED, error=message, finished_at=now)
    else:
        due_at = now + min(timedelta(seconds=2**job.attempts), MAX_BACKOFF)
        filter_leased_job(job).update(status=Job.Status.PENDING, error=message, due_at=due_at)


@contextmanager
def _keep_lease_renewed(job: Job) -> Iterator[None]:
    """Extend the lease of `job` from a background thread until the context exits."""
    finished = threading.Event()

    def renew_lease() -> None:
        while not finished.wait(LEASE_DURATION.total_seconds() / 4):
            with suppress(DatabaseError):  # The next iteration retries.
                close_old_connections()
                filter_leased_job(job).update(due_at=timezone.now() + LEASE_DURATION)
        connection.close()

    threading.Thread(target=renew_lease, daemon=True).start()
    try:
        yield
    finally:
        finished.set()
