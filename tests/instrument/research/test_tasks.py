"""The job that renders the results of a large study."""

import pytest
from django.utils import timezone

from instrument.jobs.models import Job
from instrument.research import services
from instrument.research.models import Report
from instrument.research.results import report
from instrument.studies.services.withdrawal import erase_enrolment
from tests.support.studies import build_task_block, create_test_study, enrol, run_jobs


@pytest.fixture
def study(db, monkeypatch):
    """Return a study with enough scores for a job to render its results."""
    monkeypatch.setattr(services, "MAX_SYNCHRONOUS_SCORES", 1)
    study = create_test_study(build_task_block("rat"))
    for word in ("marmalade", "<b>pie</b>"):
        enrol(study).answer([word])
    run_jobs()
    return study


@pytest.fixture
def get_results(study, admin_client):
    return lambda: admin_client.get(f"/admin/studies/study/{study.pk}/results/")


def test_report_job_runs_once_and_again_when_stale(study, get_results):
    assert ("being computed" in get_results().text, "Refresh" in get_results()) == (True, True)
    assert Job.objects.filter(kind="report").count() == 1
    run_jobs()
    page = get_results()
    assert ("marmalade (1)" in page.text, "Refresh" in page) == (True, False)
    assert "pie</b" not in page.text

    enrol(study).answer(["marmalade"])
    Job.objects.update(finished_at=timezone.now() - services.REPORT_MAX_AGE)
    assert all(words in get_results().text for words in ("marmalade (1)", "Newer ones"))
    run_jobs()
    assert "marmalade (2)" in get_results().text


def test_erasure_deletes_report_in_progress(study, get_results, monkeypatch):
    render = report.render_report

    def render_then_erase(*args, **kwargs):
        html = render(*args, **kwargs)
        erase_enrolment(study.enrolments.first())
        return html

    get_results()
    monkeypatch.setattr(report, "render_report", render_then_erase)
    run_jobs()
    assert (study.enrolments.count(), Report.objects.count()) == (1, 0)
