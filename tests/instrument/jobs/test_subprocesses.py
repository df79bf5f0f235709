"""Tests of running long jobs in subprocesses."""

import os

import pytest
from django.db import connection

from instrument.jobs import subprocesses
from instrument.jobs.models import Job
from instrument.jobs.subprocesses import dispatch_job
from instrument.trials.services.rescore import request_rescoring
from tests.support.studies import create_test_study


@pytest.mark.django_db(transaction=True)
def test_dispatch_job_starts_at_most_two_subprocesses_that_drain_queue(monkeypatch):
    name = connection.settings_dict["NAME"]
    server = os.environ.get("DATABASE_URL", "").rpartition("/")[0] or "sqlite://"
    monkeypatch.setenv("DATABASE_URL", f"{server}/{name}")
    monkeypatch.setenv("DJANGO_SETTINGS_MODULE", "instrument.settings")
    monkeypatch.setattr(subprocesses, "_processes", {})
    study = create_test_study()
    jobs = [request_rescoring(study, "minilm", {}, adopt=False).pk for _ in range(3)]
    for job_id in [jobs[0], *jobs]:
        dispatch_job("long", job_id)
    assert list(subprocesses._processes) == jobs[:2]
    assert [process.wait(240) for process in subprocesses._processes.values()] == [0, 0]
    assert list(Job.objects.values_list("status", "attempts")) == [("done", 1)] * 3
