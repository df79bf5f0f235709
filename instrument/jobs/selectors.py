"""Queries for jobs and worker heartbeats."""

from datetime import datetime, timedelta

from django.db.models import QuerySet
from django.utils import timezone

from instrument.jobs.models import Heartbeat, Job
from instrument.jobs.registry import JOB_KINDS

HEARTBEAT_TIMEOUT = timedelta(seconds=15)


def filter_due_jobs(now: datetime) -> QuerySet[Job]:
    """Return the pending jobs that are due at `now`, and running jobs whose lease has expired."""
    return Job.objects.filter(status__in=[Job.Status.PENDING, Job.Status.RUNNING], due_at__lte=now)


def filter_due_in_queue(queue: str) -> QuerySet[Job]:
    """Return the due jobs of `queue`, oldest first."""
    kinds = [name for name, kind in JOB_KINDS.items() if kind.queue == queue]
    return filter_due_jobs(timezone.now()).filter(kind__in=kinds).order_by("due_at")


def has_live_worker() -> bool:
    """Return whether any worker recorded a heartbeat within `HEARTBEAT_TIMEOUT`."""
    return Heartbeat.objects.filter(seen_at__gte=timezone.now() - HEARTBEAT_TIMEOUT).exists()
