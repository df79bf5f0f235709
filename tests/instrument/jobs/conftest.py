"""Fixtures for the job tests."""

import pytest

from instrument.jobs.broker import broker_circuit_breaker, get_celery_app
from instrument.jobs.registry import JOB_KINDS, LONG_QUEUE, QUICK_QUEUE, JobKind


@pytest.fixture(autouse=True)
def empty_broker(db, monkeypatch):
    monkeypatch.setattr(broker_circuit_breaker, "open_until", 0)
    with get_celery_app().connection_for_write() as broker:
        for queue in (QUICK_QUEUE, LONG_QUEUE):
            broker.default_channel.queue_purge(queue)


@pytest.fixture
def register_handler(monkeypatch):
    """Return a function that registers its argument as the handler of the job kind "test"."""

    def register(handler, long=False):
        monkeypatch.setattr("instrument.jobs.handler_under_test", handler, raising=False)
        monkeypatch.setitem(
            JOB_KINDS, "test", JobKind("instrument.jobs.handler_under_test", long, 3)
        )

    return register
