"""Dispatch of long jobs to subprocesses, so that they delay neither scoring nor requests."""

import atexit
import subprocess
import sys
import threading
from contextlib import suppress

from instrument.infrastructure.request_lock import acquire_request_lock
from instrument.jobs.registry import LONG_QUEUE
from instrument.jobs.runner import run_job

MAX_PROCESSES = 2

_processes: dict[int, subprocess.Popen[bytes]] = {}
_lock = threading.Lock()


def dispatch_job(queue: str, job_id: int) -> None:
    """Run a quick job in this thread under the request lock, or a long job in a subprocess."""
    if queue == LONG_QUEUE:
        _start_subprocess(job_id)
    else:
        with acquire_request_lock():
            run_job(job_id)


def _start_subprocess(job_id: int) -> None:
    """Start `runjob` unless `MAX_PROCESSES` are running; the sweeper requeues a skipped job."""
    with _lock:
        for finished_id in [pk for pk, process in _processes.items() if process.poll() is not None]:
            del _processes[finished_id]
        if job_id not in _processes and len(_processes) < MAX_PROCESSES:
            command = [sys.executable, "-P", "-m", "instrument.cli", "runjob", str(job_id)]
            # A separate process group does not receive the terminal's SIGINT.
            _processes[job_id] = subprocess.Popen(command, process_group=0)


@atexit.register
def terminate_subprocesses() -> None:
    """Stop the running long jobs, which a worker repeats once their leases expire."""
    for process in list(_processes.values()):
        process.terminate()
        with suppress(subprocess.TimeoutExpired):
            process.wait(1)
