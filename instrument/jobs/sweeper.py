"""The worker thread that records heartbeats, recovers lost jobs and runs registered sweeps."""

import logging
import os
import socket
import threading
from datetime import timedelta

from django.db import close_old_connections
from django.utils import timezone
from django.utils.module_loading import import_string

from instrument.infrastructure.database.monitor import verify_database_file
from instrument.infrastructure.errors import is_unavailable_error
from instrument.infrastructure.logging import describe_error
from instrument.jobs.broker import count_messages, publish_job
from instrument.jobs.models import Heartbeat
from instrument.jobs.registry import LONG_QUEUE, QUICK_QUEUE, SWEEPS
from instrument.jobs.selectors import HEARTBEAT_TIMEOUT, filter_due_in_queue
from instrument.jobs.subprocesses import dispatch_job

logger = logging.getLogger(__name__)

SWEEP_INTERVAL = timedelta(seconds=2)
STALL_TIMEOUT = timedelta(seconds=15)
BATCH_SIZE = 500


def start_sweeper(stop_event: threading.Event) -> threading.Thread:
    """Start and return a daemon thread that sweeps every `SWEEP_INTERVAL` until `stop_event`."""
    thread = threading.Thread(target=_sweep_until, args=[stop_event], name="sweeper", daemon=True)
    thread.start()
    return thread


def record_heartbeat() -> None:
    """Update this process's heartbeat; when creating it, delete the expired ones."""
    now = timezone.now()
    worker_name = f"{socket.gethostname()}:{os.getpid()}"
    if not Heartbeat.objects.filter(worker=worker_name).update(seen_at=now):
        Heartbeat.objects.filter(seen_at__lt=now - HEARTBEAT_TIMEOUT).delete()
        Heartbeat.objects.create(worker=worker_name, seen_at=now)


def requeue_overdue_jobs() -> None:
    """Republish jobs that the broker lost, or dispatch them here if it is down or stalled."""
    for queue in (QUICK_QUEUE, LONG_QUEUE):
        now = timezone.now()
        overdue = filter_due_in_queue(queue).filter(due_at__lte=now - SWEEP_INTERVAL)
        job_ids = list(overdue.values_list("pk", flat=True)[:BATCH_SIZE])
        if not job_ids:
            continue
        message_count = count_messages(queue)
        if message_count is None or overdue.filter(due_at__lte=now - STALL_TIMEOUT).exists():
            for job_id in job_ids:
                dispatch_job(queue, job_id)
            continue
        # Messages are consumed in order, so the lost jobs are the oldest. Publishing only those
        # avoids duplicates when workers have a backlog.
        lost_count = max(filter_due_in_queue(queue).count() - message_count, 0)
        for job_id in job_ids[:lost_count]:
            publish_job(queue, job_id)


def _sweep_until(stop_event: threading.Event) -> None:
    sweeps = [record_heartbeat, requeue_overdue_jobs, *map(import_string, SWEEPS)]
    last_outage = ""
    while not stop_event.is_set():
        outage = ""
        for sweep in sweeps:
            try:
                verify_database_file()
                close_old_connections()
                sweep()
            except Exception as error:
                if is_unavailable_error(error):
                    outage = describe_error(error)
                else:
                    logger.exception("The sweep %s failed.", sweep.__name__)
        if outage and outage != last_outage:
            logger.error("The worker cannot use the database: %s", outage)
        last_outage = outage
        stop_event.wait(SWEEP_INTERVAL.total_seconds())
