"""Requesting, downloading and deleting stored exports."""

import io

import pytest
from django.urls import reverse

from instrument.jobs.models import Job
from instrument.research import tasks
from instrument.research.exports import bundle
from instrument.research.models import Export
from instrument.research.services import request_export
from instrument.studies.services.withdrawal import erase_enrolment
from tests.support.exports import ExportBundle
from tests.support.studies import create_test_study, enrol, run_jobs

pytestmark = pytest.mark.django_db

ADD_URL_NAME = "admin:research_export_add"


def enqueue_export(study):
    export = Export(study=study)
    request_export(export, None)
    return export


@pytest.mark.parametrize("role", ["owner", "teammate"])
def test_export_admin_serves_team_and_logs_actions(client, researcher, role):
    users = {name: researcher(name) for name in ("owner", "teammate")}
    study = create_test_study(owner=users["owner"])
    study.team.add(users["teammate"])
    enrol(study).answer()
    client.force_login(users[role])
    form = client.get(reverse(ADD_URL_NAME), {"study": study.pk})
    assert f'name="study" value="{study.pk}"' in form.text

    pending_page = client.post(reverse(ADD_URL_NAME), {"study": study.pk}, follow=True)
    download = reverse("admin:research_export_download", args=[Export.objects.get().pk])
    assert pending_page["Refresh"]
    assert client.get(download).status_code == 404
    run_jobs()
    assert download in client.get(pending_page.request["PATH_INFO"]).text
    assert (
        len(ExportBundle(io.BytesIO(client.get(download).getvalue())).read_table("responses")) == 1
    )
    entries = study.audit_entries.filter(user=users[role])
    assert [entry.action.split()[0] for entry in entries] == ["Downloaded", "Requested"]


def test_export_admin_denies_outsider(client, researcher):
    study = create_test_study(owner=researcher("owner"), title="Hidden title")
    export = enqueue_export(study)
    run_jobs()
    outsider = researcher("outsider")
    own_study = create_test_study(owner=outsider)
    client.force_login(outsider)
    download = reverse("admin:research_export_download", args=[export.pk])
    assert client.get(download).status_code == 404
    pages = [
        client.get(reverse("admin:research_export_changelist")),
        client.get(reverse("admin:research_export_change", args=[export.pk]), follow=True),
        client.post(reverse(ADD_URL_NAME), {"study": study.pk}),
        client.post(reverse(ADD_URL_NAME), {"study": own_study.pk, "scoring": study.scoring_id}),
    ]
    assert not [page for page in pages if "Hidden title" in page.text]
    assert Export.objects.count() == 1


def test_export_form_rejects_scoring_of_other_study(admin_client):
    data = {"study": create_test_study().pk, "scoring": create_test_study().scoring_id}
    assert "belongs to another study" in admin_client.post(reverse(ADD_URL_NAME), data).text


def test_erasure_deletes_only_exports_of_its_study(django_capture_on_commit_callbacks):
    study = create_test_study()
    person = enrol(study)
    deleted, other = enqueue_export(study), enqueue_export(create_test_study())
    run_jobs()
    assert deleted.path.exists()
    with django_capture_on_commit_callbacks(execute=True):
        erase_enrolment(person.enrolment)
    assert list(Export.objects.all()) == [other]
    assert other.path.exists()
    assert not deleted.path.parent.exists()


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize(("module", "name"), [(bundle, "write_xlsx"), (tasks, "write_bundle")])
def test_erasure_deletes_export_in_progress(monkeypatch, module, name):
    study = create_test_study()
    person = enrol(study)
    person.answer()
    export, write = enqueue_export(study), getattr(module, name)
    monkeypatch.setattr(
        module, name, lambda *args: (write(*args), erase_enrolment(person.enrolment))
    )
    run_jobs()
    assert not Export.objects.exists()
    assert not export.path.parent.exists()
    assert Job.objects.get(kind="export").status == Job.Status.DONE
