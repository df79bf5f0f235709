"""The Celery worker, which runs in a thread of the calling process."""

import threading
from typing import Any

from django.db import close_old_connections

from instrument.jobs.broker import TASK_NAME, get_celery_app
from instrument.jobs.registry import LONG_QUEUE, QUICK_QUEUE
from instrument.jobs.subprocesses import dispatch_job, terminate_subprocesses
from instrument.jobs.sweeper import start_sweeper

STOP_TIMEOUT_SECONDS = 5

_stop_event = threading.Event()
_job_lock = threading.Lock()
_sweepers: list[threading.Thread] = []


def start_worker() -> threading.Thread:
    """Start the worker and sweeper threads, and return the worker's.

    Both are daemon threads: jobs are database rows, so stopping at any time loses nothing.
    """
    app = get_celery_app()
    app.task(_handle_message, name=TASK_NAME, bind=True)
    worker = app.WorkController(
        pool_cls="solo",
        concurrency=1,
        queues=[QUICK_QUEUE, LONG_QUEUE],
        without_heartbeat=True,
        without_mingle=True,
        without_gossip=True,
    )
    thread = threading.Thread(target=worker.start, name="worker", daemon=True)
    thread.start()
    _sweepers.append(start_sweeper(_stop_event))
    return thread


def stop_worker() -> None:
    """Wait for the current quick job and sweep, start no more, and terminate the long jobs."""
    _stop_event.set()
    _job_lock.acquire(timeout=STOP_TIMEOUT_SECONDS)  # Never released.
    for thread in _sweepers:
        thread.join(STOP_TIMEOUT_SECONDS)
    terminate_subprocesses()


def _handle_message(task: Any, job_id: int) -> None:
    with _job_lock:
        if not _stop_event.is_set():
            close_old_connections()
            dispatch_job(task.request.delivery_info["routing_key"], job_id)
