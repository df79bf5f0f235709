"""Probes of everything that a participant's request needs, with a fixed timeout."""

import logging
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress

from django.db import connection, transaction

import scoring
from instrument.infrastructure.database.monitor import verify_database_file
from instrument.infrastructure.errors import SiteError
from instrument.infrastructure.logging import describe_error
from instrument.infrastructure.paths import verify_home_directory
from instrument.jobs.selectors import HEARTBEAT_TIMEOUT, has_live_worker
from instrument.studies.models import Enrolment
from scoring.spaces import list_corrupt_spaces

logger = logging.getLogger(__name__)

TIMEOUT_SECONDS = 1.5


class Probe:
    """Runs `check`, which raises on a fault, in at most one thread at a time."""

    def __init__(self, check: Callable[[], None]) -> None:
        self._check = check
        self._lock = threading.Lock()
        self._future: Future[str] | None = None

    def start(self) -> Future[str]:
        """Return the future of the running check, or of a new one. Its result is "" or a fault."""
        with self._lock:
            if self._future is None or self._future.done():
                self._future = Future()
                if connection.in_atomic_block:  # Another thread would wait for this transaction.
                    self._future.set_result(self._find_fault())
                else:  # A daemon thread, since a frozen server must not prevent the exit.
                    threading.Thread(target=self._run, args=[self._future], daemon=True).start()
            return self._future

    def _run(self, future: Future[str]) -> None:
        future.set_result(self._find_fault())
        connection.close()

    def _find_fault(self) -> str:
        try:
            self._check()
        except Exception as error:
            return str(error) if isinstance(error, scoring.ScoringError) else describe_error(error)
        return ""


def _check_database() -> None:
    """Take a write lock through a precompiled statement, as a submission does."""
    verify_database_file()
    for _ in range(2):  # The second transaction relies on the session state of the first.
        with transaction.atomic(), suppress(Enrolment.DoesNotExist):
            Enrolment(pk=0).lock_and_refresh()


def _check_worker() -> None:
    verify_database_file()
    if not has_live_worker():
        raise SiteError(f"No worker has reported for {HEARTBEAT_TIMEOUT.seconds} s.")


def _check_space() -> None:
    scoring.load_space()
    if names := list_corrupt_spaces():
        raise SiteError(f"The cached vectors of {', '.join(names)} are corrupt, and being rebuilt.")


_probes = {
    "database": Probe(_check_database),
    "worker": Probe(_check_worker),
    "space": Probe(_check_space),
    "home": Probe(verify_home_directory),
}
_last_faults: dict[str, str] = {}


def find_faults() -> dict[str, str]:
    """Return the cause by name of each component that is not ready, and log any change."""
    deadline = time.monotonic() + TIMEOUT_SECONDS
    futures = {name: probe.start() for name, probe in _probes.items()}
    faults = {}
    for name, future in futures.items():
        try:
            fault = future.result(deadline - time.monotonic())
        except TimeoutError:
            fault = f"No answer within {TIMEOUT_SECONDS} s."
        if fault != _last_faults.get(name, ""):
            logger.warning("The %s is %s", name, f"not ready: {fault}" if fault else "ready again.")
            _last_faults[name] = fault
        if fault:
            faults[name] = fault
    return faults
