"""Tests of job leases, retries and the job admin."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.contrib.auth.models import Group
from django.db import connection
from django.utils import timezone

from instrument.jobs import runner
from instrument.jobs.models import Job
from instrument.jobs.runner import claim_job, run_job
from instrument.jobs.services import enqueue
from scoring.errors import ScoringError, ServiceUnavailableError


def make_jobs_due():
    Job.objects.update(due_at=timezone.now())


def make_callback(name):
    return lambda: Group.objects.create(name=name)


def raise_value_error(job):
    raise ValueError("the secret answer\0\ud800")


def create_failed_job(register_handler):
    register_handler(raise_value_error)
    job = enqueue("test")
    for _ in range(3):
        make_jobs_due()
        run_job(job.pk)
    job.refresh_from_db()
    return job


def test_claim_job_is_exclusive_until_lease_expires(register_handler):
    register_handler(lambda job: None)
    job = enqueue("test")
    first = claim_job(job.pk)
    assert claim_job(job.pk) is None
    make_jobs_due()
    second = claim_job(job.pk)
    assert (first.attempts, second.attempts) == (1, 2)
    assert first.lease != second.lease


@pytest.mark.django_db(transaction=True)
def test_run_job_runs_once_on_concurrent_delivery(register_handler):
    runs, barrier = [], threading.Barrier(4)
    register_handler(lambda job, word: runs.append(word))
    job = enqueue("test", word="wave")

    def deliver_job(_):
        barrier.wait()
        run_job(job.pk)
        connection.close()

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(deliver_job, range(4)))
    run_job(job.pk)
    assert runs == ["wave"]
    assert Job.objects.get().status == "done"


def test_run_job_commits_nothing_after_losing_lease(register_handler):
    def lose_first_lease(job):
        if job.attempts == 1:
            make_jobs_due()
            run_job(job.pk)
        return make_callback(f"attempt {job.attempts}")

    register_handler(lose_first_lease)
    run_job(enqueue("test").pk)
    assert [group.name for group in Group.objects.all()] == ["attempt 2"]


def test_run_job_commits_result_and_status_atomically(register_handler):
    register_handler(lambda job: lambda: (make_callback("half")(), 1 / 0))
    run_job(enqueue("test").pk)
    assert not Group.objects.exists()
    assert Job.objects.get().status == "pending"


def test_run_job_backs_off_after_failure(register_handler):
    register_handler(raise_value_error)
    job = enqueue("test")
    run_job(job.pk)
    run_job(job.pk)
    job.refresh_from_db()
    assert (job.status, job.attempts) == ("pending", 1)


def test_run_job_fails_after_max_attempts(register_handler):
    job = create_failed_job(register_handler)
    assert (job.status, job.attempts) == ("failed", 3)
    assert job.error.startswith("ValueError: the secret answer")
    make_jobs_due()
    assert claim_job(job.pk) is None


def test_run_job_does_not_retry_scoring_error(register_handler):
    def raise_scoring_error(job):
        raise ScoringError("Rescore the study.")

    register_handler(raise_scoring_error)
    run_job(enqueue("test").pk)
    assert Job.objects.values_list("status", "error").get() == ("failed", "Rescore the study.")


def test_run_job_retries_service_outage(register_handler):
    def fail_first_attempt(job):
        if job.attempts == 1:
            raise ServiceUnavailableError("Try again later.")

    register_handler(fail_first_attempt)
    job = enqueue("test")
    run_job(job.pk)
    assert Job.objects.values_list("status", "error").get() == ("pending", "Try again later.")
    make_jobs_due()
    run_job(job.pk)
    assert Job.objects.values_list("status", "error").get() == ("done", "")


def test_run_job_fails_after_repeated_worker_crashes(register_handler):
    register_handler(lambda job: make_callback("ran"))
    job = enqueue("test")
    for _ in range(3):
        claim_job(job.pk)
        make_jobs_due()
    run_job(job.pk)
    assert Job.objects.get().status == "failed"
    assert not Group.objects.exists()


@pytest.mark.django_db(transaction=True)
def test_long_job_renews_lease(register_handler, monkeypatch):
    monkeypatch.setattr(runner, "LEASE_DURATION", timedelta(seconds=3))
    claims = []

    def sleep_past_lease(job):
        time.sleep(3.2)
        claims.append(claim_job(job.pk))

    register_handler(sleep_past_lease, long=True)
    run_job(enqueue("test").pk)
    assert claims == [None]
    assert Job.objects.get().status == "done"


def test_admin_shows_error_and_retries_job(register_handler, admin_client):
    job = create_failed_job(register_handler)
    assert "ValueError" in admin_client.get("/admin/jobs/job/").text
    page = admin_client.get(f"/admin/jobs/job/{job.pk}/change/").text
    assert 'value="Retry" formaction="/admin/jobs/job/"' in page

    register_handler(lambda job: make_callback("retried"))
    admin_client.post("/admin/jobs/job/", {"action": "retry_failed", "_selected_action": job.pk})
    run_job(job.pk)
    assert Job.objects.values_list("status", "error").get() == ("done", "")
    assert 'value="Retry"' not in admin_client.get(f"/admin/jobs/job/{job.pk}/change/").text
