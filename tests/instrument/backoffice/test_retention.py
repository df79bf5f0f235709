"""Tests of forgetting a study's recruitment ids, and of deleting a study."""

import pytest
from django.apps import apps
from django.core import serializers
from django.core.exceptions import ValidationError

from instrument.jobs.models import Job
from instrument.rating.services.collection import collect_answers
from instrument.research.models import Export
from instrument.research.services import request_export
from instrument.simulation.services import simulate_participants
from instrument.studies.models import AuditEntry, Study
from instrument.studies.services import retention
from instrument.studies.services.lifecycle import close_study, open_study, pause_study
from instrument.studies.services.withdrawal import erase_enrolment
from instrument.trials.models import Response
from tests.support.admin import create_signed_in_client
from tests.support.studies import build_task_block, create_test_study, enrol, run_jobs

STUDY_APPS = ["studies", "participants", "trials", "feedback", "research", "rating"]


@pytest.fixture
def study(owner):
    """Return an open study with a finished, an active and an erased participant."""
    study = create_test_study(build_task_block("aut"), owner=owner, platform="prolific")
    enrol(study, "PROLIFIC_PID=recruit1").answer()
    enrol(study, "PROLIFIC_PID=recruit2")
    erase_enrolment(enrol(study, "PROLIFIC_PID=recruit3").enrolment)
    run_jobs()
    return study


def build_url(study, page):
    return f"/admin/studies/study/{study.pk}/{page}/"


def dump_rows(app_labels):
    models = [model for label in app_labels for model in apps.get_app_config(label).get_models()]
    return serializers.serialize("json", [row for model in models for row in model.objects.all()])


def test_forget_ids_requires_closed_study_and_slug(client, study):
    url = build_url(study, "forget-ids")
    assert "Close it first" in client.post(url, {"slug": study.slug}).text
    close_study(study)
    assert "2 recruitment ids and 2 payment records" in client.post(url, {"slug": "other"}).text
    assert "recruit1" in dump_rows(STUDY_APPS)


def test_forget_ids_deletes_every_copy_and_keeps_answers(client, study, owner):
    enrol(create_test_study(platform="prolific"), "PROLIFIC_PID=elsewhere").answer()
    credit_job = Job.objects.create(kind="sona_credit", error="Invalid survey code recruit1")
    study.waves.get().payments.update(credit_job=credit_job)
    close_study(study)
    for _ in range(2):
        client.post(build_url(study, "forget-ids"), {"slug": study.slug})
    rows = dump_rows([*STUDY_APPS, "jobs"])
    assert not any(f"recruit{number}" in rows for number in (1, 2, 3))
    assert (rows.count("elsewhere"), Response.objects.count()) == (2, 2)
    assert study.audit_entries.get(action__startswith="Forgot").user == owner
    with pytest.raises(ValidationError, match="ids are forgotten"):
        open_study(Study.objects.get(pk=study.pk))


def test_delete_study_requires_owner_closed_study_and_slug(client, study, researcher):
    url, confirmation = build_url(study, "delete"), {"slug": study.slug}
    pause_study(study)
    assert client.post(url, confirmation).status_code == 403
    close_study(study)
    study.team.add(teammate := researcher("teammate"))
    assert create_signed_in_client(teammate).post(url, confirmation).status_code == 403
    assert "2 participants, their 1 response and 2 payment" in client.post(url, {"post": "1"}).text
    assert study.enrolments.count() == 2


def test_delete_study_needs_no_slug_without_participants(client, owner):
    draft = create_test_study(owner=owner, is_open=False)
    client.post(build_url(draft, "delete"), {"post": "yes"})
    assert not Study.objects.exists()


@pytest.mark.parametrize("synchronous_limit", [0, 10])
def test_delete_study_leaves_only_log_entry(
    client,
    study,
    owner,
    researcher,
    monkeypatch,
    django_capture_on_commit_callbacks,
    synchronous_limit,
):
    monkeypatch.setattr(retention, "MAX_SYNCHRONOUS_ENROLMENTS", synchronous_limit)
    list(simulate_participants(study, 1))
    collect_answers(study.panels.create(task="aut"))
    request_export(export := Export(study=study, scoring=study.scoring), owner)
    run_jobs()
    assert export.path.exists()
    close_study(study)
    with django_capture_on_commit_callbacks(execute=True):
        client.post(build_url(study, "delete"), {"slug": study.slug})
        assert client.get(build_url(study, "overview")).status_code == 404
        run_jobs()
    entry = AuditEntry.objects.get()
    assert dump_rows(STUDY_APPS) == serializers.serialize("json", [entry])
    assert not export.path.exists()
    assert not Job.objects.filter(kind="score").exists()
    assert entry.action == f"Deleted the study {study.slug} and its participants (2)."
    log_url = "/admin/studies/auditentry/"
    assert entry.action in client.get(log_url).text
    assert entry.action not in create_signed_in_client(researcher("outsider")).get(log_url).text
