"""Tests of job publishing, recovery and heartbeats."""

from datetime import timedelta

import pytest
from django.db import transaction
from django.utils import timezone

from instrument.jobs.broker import (
    broker_circuit_breaker,
    count_messages,
    get_celery_app,
    publish_job,
)
from instrument.jobs.models import Heartbeat, Job
from instrument.jobs.services import enqueue
from instrument.jobs.sweeper import record_heartbeat, requeue_overdue_jobs


def create_overdue_jobs(count, kind="test", seconds=3):
    due_at = timezone.now() - timedelta(seconds=seconds)
    return [
        Job.objects.create(kind=kind, due_at=due_at + timedelta(milliseconds=index)).pk
        for index in range(count)
    ]


def drain_queue():
    app = get_celery_app()
    with app.connection_for_write() as broker, broker.SimpleQueue("quick", no_ack=True) as queue:
        return [queue.get_nowait().payload[0][0] for _ in range(count_messages("quick"))]


@pytest.mark.django_db(transaction=True)
def test_enqueue_publishes_to_own_queue_after_commit(register_handler):
    register_handler(lambda job: None, long=True)
    with transaction.atomic():
        enqueue("test")
        assert count_messages("long") == 0
    assert (count_messages("long"), count_messages("quick")) == (1, 0)


def test_requeue_publishes_no_duplicates(register_handler):
    register_handler(lambda job: None)
    jobs = create_overdue_jobs(20)
    for _ in range(5):
        requeue_overdue_jobs()
    assert drain_queue() == jobs


def test_requeue_republishes_only_lost_jobs(register_handler):
    register_handler(lambda job: None)
    jobs = create_overdue_jobs(10)
    for job_id in jobs[3:]:
        publish_job("quick", job_id)
    requeue_overdue_jobs()
    assert drain_queue() == jobs[3:] + jobs[:3]


def test_requeue_skips_unknown_job_kind(register_handler):
    register_handler(lambda job: None)
    create_overdue_jobs(1, kind="from a newer version")
    jobs = create_overdue_jobs(1)
    requeue_overdue_jobs()
    assert drain_queue() == jobs


def test_requeue_runs_jobs_when_broker_is_down(register_handler):
    register_handler(lambda job: None)
    create_overdue_jobs(2)
    broker_circuit_breaker.record_failure(ConnectionError())
    requeue_overdue_jobs()
    assert Job.objects.filter(status="done").count() == 2


def test_requeue_runs_jobs_when_queue_is_stalled(register_handler):
    register_handler(lambda job: None)
    for job_id in create_overdue_jobs(2, seconds=60):
        publish_job("quick", job_id)
    requeue_overdue_jobs()
    assert Job.objects.filter(status="done").count() == 2


def test_health_reports_expired_heartbeat(client):
    record_heartbeat()
    assert client.get("/health").status_code == 200
    Heartbeat.objects.update(seen_at=timezone.now() - timedelta(minutes=1))
    response = client.get("/health")
    assert (response.status_code, response.json()["missing"]) == (503, ["worker"])
