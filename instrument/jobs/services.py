"""Enqueuing and retrying jobs."""

from functools import partial

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from instrument.infrastructure.database import insert_row
from instrument.jobs.broker import publish_job
from instrument.jobs.models import Job
from instrument.jobs.registry import JOB_KINDS


def enqueue(kind: str, **arguments: object) -> Job:
    """Insert a job in the current transaction, and publish its id after the commit."""
    job = insert_row(Job(kind=kind, arguments=arguments))
    transaction.on_commit(partial(publish_job, JOB_KINDS[kind].queue, job.pk))
    return job


def retry_failed_jobs(jobs: QuerySet[Job]) -> int:
    """Reset the failed jobs among `jobs` to pending with zero attempts, and return their count."""
    return jobs.filter(status=Job.Status.FAILED).update(
        status=Job.Status.PENDING, attempts=0, due_at=timezone.now(), finished_at=None
    )
