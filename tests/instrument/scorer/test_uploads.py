"""Scoring of uploaded files in the admin."""

import io

import pytest
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile

from instrument.jobs.models import Job
from instrument.jobs.runner import run_job
from instrument.scorer.models import Upload
from scoring.spaces import DEFAULT_SPACE
from scoring.tables import read_table
from tests.support.admin import submit_form

UPLOADS_URL = "/admin/scorer/upload/"
OPTIONS = {"task": "rat", "space": "minilm", "result_format": "xlsx"}


def post_upload(client, header="id,cues,response", **options):
    file = SimpleUploadedFile("wave 1.csv", f"{header}\n007,cottage/swiss/cake,cheese\n".encode())
    return client.post(f"{UPLOADS_URL}add/", OPTIONS | options | {"source": file}, follow=True)


def run_upload_job():
    run_job(Upload.objects.get().job_id)
    return Upload.objects.get()


def test_upload_shows_progress_and_then_offers_download(create_researcher_client):
    owner = create_researcher_client("ada")
    pending_page = post_upload(owner)
    assert pending_page["Refresh"]
    assert "Waiting for a worker" in pending_page.text
    Job.objects.update(status="running", progress=0.45)
    assert "Scoring: 45%" in owner.get(UPLOADS_URL).text

    upload = run_upload_job()
    page = owner.get(f"{UPLOADS_URL}{upload.pk}/change/")
    assert "Refresh" not in page
    assert "1 scored, 0 refused." in page.text
    download = owner.get(f"{UPLOADS_URL}{upload.pk}/result/")
    assert "wave 1-scored.xlsx" in download["Content-Disposition"]
    table = read_table(io.BytesIO(download.getvalue()))
    assert (table.get_column("id"), table.get_column("correct")) == (["007"], ["true"])


def test_upload_can_be_retried_with_column_mapping(create_researcher_client):
    owner = create_researcher_client("ada")
    post_upload(owner, header="id,cues,Q7")
    url = f"{UPLOADS_URL}{run_upload_job().pk}/change/"
    page = owner.get(url).text
    assert "The columns are: id, cues, Q7" in page
    assert "the field “Columns”: response=NAME" in page
    assert "--column" not in page
    assert Job.objects.get().error == ""
    owner.post(url, OPTIONS | {"columns": "response=Q7"})
    assert run_upload_job().summary == "1 scored, 0 refused."
    assert owner.post(url, OPTIONS).status_code == 403


def test_upload_preview_is_corrected_with_menus_before_scoring(create_researcher_client):
    owner = create_researcher_client("ada")
    post_upload(owner, header="<i>who,cues,Q7", _preview="1")
    url = f"{UPLOADS_URL}{run_upload_job().pk}/change/"
    assert '<option value="Q7">Q7: cheese' in owner.get(url).text

    menus = {"answer_column": "Q7", "participant_column": "<i>who"}
    submit_form(owner, url, menus | {"_preview": "1"})
    assert not run_upload_job().result
    page = owner.get(url)
    assert "<td>007</td><td>cottage · swiss · cake</td><td>cheese</td>" in page.text
    assert "Automatic: cues" in page.text
    assert "<i>" not in page.text
    assert "Refresh" not in page

    submit_form(owner, url, {"per_person": "on"})
    table = read_table(run_upload_job().result.path)
    assert (table.get_column("<i>who"), table.get_column("correct")) == (["007"], ["1"])
    assert owner.get(url).status_code == 200


def test_upload_task_change_drops_previous_tasks_space(create_researcher_client):
    owner = create_researcher_client("ada")
    post_upload(owner, task="aut", space=DEFAULT_SPACE, _preview="1")
    upload = run_upload_job()
    assert upload.space != DEFAULT_SPACE
    submit_form(owner, f"{UPLOADS_URL}{upload.pk}/change/", {"task": "rat"})
    assert Upload.objects.get().space == DEFAULT_SPACE


def test_upload_sitting_menu_requires_participant_menu(create_researcher_client):
    owner = create_researcher_client("ada")
    post_upload(owner, _preview="1")
    url = f"{UPLOADS_URL}{run_upload_job().pk}/change/"
    assert "choose this column too" in submit_form(owner, url, {"sitting_column": "id"}).text


def test_upload_rejects_unlisted_space(create_researcher_client):
    assert (
        "Select a valid choice"
        in post_upload(create_researcher_client("ada"), space="vectors.txt").text
    )
    assert not Upload.objects.exists()


@pytest.mark.parametrize("is_superuser", [False, True])
def test_upload_is_hidden_from_other_users(create_researcher_client, client, is_superuser):
    post_upload(create_researcher_client("ada"))
    pk = run_upload_job().pk
    other = create_researcher_client("bo", is_superuser=is_superuser)
    assert other.get(f"{UPLOADS_URL}{pk}/result/").status_code == 404
    for url in (
        UPLOADS_URL,
        f"{UPLOADS_URL}{pk}/change/",
        f"{UPLOADS_URL}{pk}/history/",
        f"{UPLOADS_URL}{pk}/delete/",
    ):
        assert "wave 1" not in other.get(url, follow=True).text
    assert "/admin/login/" in client.get(f"{UPLOADS_URL}{pk}/result/").url


def test_upload_deletion_removes_files(
    create_researcher_client, django_capture_on_commit_callbacks
):
    owner = create_researcher_client("ada")
    post_upload(owner)
    upload = run_upload_job()
    assert default_storage.exists(upload.source.name)
    with django_capture_on_commit_callbacks(execute=True):
        owner.post(f"{UPLOADS_URL}{upload.pk}/delete/", {"post": "yes"})
    assert not default_storage.exists(upload.directory)


@pytest.mark.parametrize(("task", "expected"), [("rat", "associative"), ("aut", "minilm")])
def test_upload_in_default_space_uses_tasks_own_space(create_researcher_client, task, expected):
    post_upload(create_researcher_client("ada"), task=task, space="associative")
    assert Upload.objects.get().space == expected
