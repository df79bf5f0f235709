"""Tests of the request lock."""

import time
from concurrent.futures import ThreadPoolExecutor

from instrument.infrastructure import request_lock


def measure_max_concurrency(path):
    active, counts = [], []

    def application(environ, start_response):
        active.append(environ)
        time.sleep(0.05)
        counts.append(len(active))
        active.pop()

    handler = request_lock.serialize_participant_requests(application)
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda _: handler({"PATH_INFO": path}, None), range(3)))
    return max(counts)


def test_participant_requests_are_serialized(monkeypatch):
    monkeypatch.setattr(request_lock, "TIMEOUT_SECONDS", 30)
    assert measure_max_concurrency("/api/trials/1/draft/") == 1


def test_request_proceeds_after_timeout_without_releasing_lock():
    with request_lock.acquire_request_lock():
        assert measure_max_concurrency("/api/trials/1/draft/") >= 1
        assert request_lock._lock.locked()
    assert not request_lock._lock.locked()


def test_admin_request_bypasses_lock():
    handler = request_lock.serialize_participant_requests(lambda *args: request_lock._lock.locked())
    assert handler({"PATH_INFO": "/admin/"}, None) is False
    assert handler({"PATH_INFO": "/s/demo/"}, None) is True
