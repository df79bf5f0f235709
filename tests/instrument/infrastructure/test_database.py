"""Tests of the compiled statements."""

from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from uuid import uuid4

import pytest
from django.db import connection, transaction
from django.db.models import F
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from instrument.infrastructure.database import compile_select_once, compile_update_once, insert_row
from instrument.jobs.models import Job


def filter_jobs(kind, lease, since):
    return Job.objects.filter(lease=lease, kind=kind, status="pending", created_at__gte=since)


def create_jobs():
    return [Job.objects.create(kind=kind, lease=uuid4()) for kind in ["a", "b", "'; -- %s"]]


@pytest.mark.django_db
def test_compiled_select_matches_queryset_for_each_call():
    fetch, jobs = compile_select_once(filter_jobs), create_jobs()
    cases = [
        (job.kind, other.lease, timezone.now() + timedelta(hours=hours))
        for job in jobs
        for other in jobs
        for hours in (-1, 1)
    ]
    for expected in (3, 2):
        actual = [fetch(*case) for case in cases]
        assert actual == [list(filter_jobs(*case)) for case in cases]
        assert sum(map(len, actual)) == expected
        Job.objects.filter(kind="a").update(status="done")


@pytest.mark.django_db(transaction=True)
def test_compiled_select_is_isolated_between_threads():
    fetch, jobs = compile_select_once(filter_jobs), create_jobs()

    def fetch_repeatedly(job):
        try:
            return all(fetch(job.kind, job.lease, job.created_at) == [job] for _ in range(300))
        finally:
            connection.close()

    with ThreadPoolExecutor(3) as pool:
        assert all(pool.map(fetch_repeatedly, jobs))


@pytest.mark.django_db(transaction=True)
def test_compiled_select_survives_rollback_and_reconnect():
    fetch, [job, *_] = compile_select_once(filter_jobs), create_jobs()
    with transaction.atomic():
        assert fetch(job.kind, job.lease, job.created_at) == [job]
        transaction.set_rollback(True)
    assert fetch(job.kind, job.lease, job.created_at) == [job]
    connection.close()
    assert fetch(job.kind, job.lease, job.created_at) == [job]


@pytest.mark.django_db
def test_compiled_select_prepares_nothing_behind_pooler(monkeypatch):
    monkeypatch.setitem(connection.settings_dict, "DISABLE_SERVER_SIDE_CURSORS", True)
    [job, *_] = create_jobs()
    with CaptureQueriesContext(connection) as queries:
        assert compile_select_once(filter_jobs)(job.kind, job.lease, job.created_at) == [job]
    assert [query["sql"].split()[0] for query in queries] == ["SELECT"]


@pytest.mark.django_db
def test_compiled_update_binds_arguments_of_each_call():
    @compile_update_once
    def update_job(lease, arguments, due_at):
        pending = Job.objects.filter(lease=lease, status="pending")
        return pending.update(arguments=arguments, due_at=due_at, attempts=F("attempts") + 1)

    jobs = create_jobs()
    changes = [(job.lease, {"words": [job.kind, None]}, timezone.now()) for job in jobs]
    assert update_job(uuid4(), {}, timezone.now()) == 0
    assert [update_job(*change) for change in changes] == [1, 1, 1]
    stored = Job.objects.order_by("pk").values_list("lease", "arguments", "due_at", "attempts")
    assert list(stored) == [(*change, 1) for change in changes]


@pytest.mark.django_db
def test_insert_row_matches_save():
    values = {"kind": "'; -- %s", "arguments": {"é": [1.5, None]}, "lease": uuid4()}
    values["due_at"] = values["created_at"] = timezone.now()
    saved, inserted = Job.objects.create(**values), insert_row(Job(**values))
    first, second = Job.objects.order_by("pk").values()
    assert (first.pop("id"), second.pop("id")) == (saved.pk, inserted.pk)
    assert first == second


@pytest.mark.django_db(transaction=True)
def test_compiled_select_rejects_none_and_lock_outside_transaction():
    with pytest.raises(TypeError, match="IS NULL"):
        compile_select_once(filter_jobs)("a", None, timezone.now())
    lock_jobs = compile_select_once(lambda kind: Job.objects.select_for_update().filter(kind=kind))
    with transaction.atomic():
        assert lock_jobs("a") == []
    with pytest.raises(transaction.TransactionManagementError):
        lock_jobs("a")
