"""A process-wide lock that serializes participant requests and quick jobs.

Each is a few milliseconds of Python with many short database and model calls. Run concurrently,
they contend for the GIL at every call and sleep on SQLite's write lock.
"""

import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

TIMEOUT_SECONDS = 0.1  # After this, assume that the holder is blocked, e.g. on a hosted space.
PARTICIPANT_PATHS = ("/s/", "/trials/", "/api/studies/", "/api/trials/")

_lock = threading.Lock()


@contextmanager
def acquire_request_lock() -> Iterator[None]:
    """Hold the lock, or proceed without it after `TIMEOUT_SECONDS`.

    The lock is only an optimization: correctness must never depend on it.
    """
    is_acquired = _lock.acquire(timeout=TIMEOUT_SECONDS)
    try:
        yield
    finally:
        if is_acquired:
            _lock.release()


def serialize_participant_requests(application: WSGIApplication) -> WSGIApplication:
    """Wrap `application` so that requests under `PARTICIPANT_PATHS` hold the request lock."""

    def handle_request(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        if not environ["PATH_INFO"].startswith(PARTICIPANT_PATHS):
            return application(environ, start_response)
        with acquire_request_lock():
            return application(environ, start_response)

    return handle_request
