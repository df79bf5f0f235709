"""Tests of marking and erasing participants by their status on the platform."""

import pytest
from django.contrib.auth.models import Group, Permission
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone

from instrument.studies.models import Enrolment, Payment
from tests.support.admin import get_response_text, parse_csv_download
from tests.support.exports import export_study
from tests.support.studies import (
    ParticipantClient,
    build_task_block,
    create_test_study,
    enrol,
    run_jobs,
)

STATUS_FILE = b"""\
Submission id,Participant id,Status,Completion code
s1,kept,APPROVED,DONE
s2,returned,RETURNED,DONE
s3,slow,TIMED-OUT,
s4,stranger,RETURNED,
"""


@pytest.fixture
def study(owner):
    """Return a full two-wave study in which "kept" and "returned" finished wave 1."""
    waves = [{"number": 1}, {"number": 2, "days_after": 7}]
    blocks = [build_task_block(), build_task_block("rat", wave=2)]
    study = create_test_study(*blocks, owner=owner, platform="prolific", waves=waves, quota=2)
    enrol(study, "PROLIFIC_PID=slow")
    for name in ("kept", "returned"):
        enrol(study, f"PROLIFIC_PID={name}").answer()
    study.enrolments.update(wave_opens_at=timezone.now())
    return study


def build_url(study, page="submissions/"):
    return f"/admin/studies/study/{study.pk}/{page}"


def post_list(client, study, wave=1, content=None, **fields):
    if content:
        fields["file"] = SimpleUploadedFile("prolific_export.csv", content)
    return client.post(build_url(study), {"wave": study.waves.get(number=wave).pk, **fields})


def confirm_plan(client, study, page, **fields):
    return client.post(build_url(study), {"plan": page.context["plan"], **fields})


def get_marks(study):
    marked = study.enrolments.exclude(submission_wave=None)
    rows = marked.values_list("participant__recruitment_id", "submission_status", "submission_wave")
    return sorted(rows)


def download_rows(client, study, name):
    return parse_csv_download(get_response_text(client.get(build_url(study, name))))


def test_status_file_marks_only_after_confirmation(client, study, owner):
    page = post_list(client, study, content=STATUS_FILE)
    counts = {
        label: (len(group.enrolled_ids), group.finished_count, group.unknown_ids)
        for label, group in page.context["groups"]
        if group.status
    }
    assert counts == {"Returned": (1, 1, ["stranger"]), "Timed out": (1, 0, [])}
    assert (get_marks(study), page.context["warnings"]) == ([], [])
    replacement = ParticipantClient(study, "PROLIFIC_PID=replacement")
    assert replacement.consent().status_code == 403

    confirm_plan(client, study, page)
    assert get_marks(study) == [("returned", "returned", 1), ("slow", "timed_out", 1)]
    entry = study.audit_entries.first()
    assert (entry.user, "1 marked as returned" in entry.action) == (owner, True)
    assert replacement.consent().status_code == 200
    assert download_rows(client, study, "invite/2.csv") == [{"recruitment_id": "kept"}]


def test_marks_appear_in_exports_results_and_payments(client, study, tmp_path):
    confirm_plan(client, study, post_list(client, study, content=STATUS_FILE))
    run_jobs()
    bundle = export_study(study, tmp_path)
    tables = [bundle.read_table("participants"), bundle.read_table("responses")]
    tables.append(download_rows(client, study, "payments.csv"))
    assert [[row["submission_status"] for row in table] for table in tables] == [
        ["timed_out", "", "returned"],
        ["", "returned"],
        ["", "returned"],
    ]
    assert "The data include 2 whose submission" in bundle.read_text("methods.md")
    assert "Marked as timed out in wave 1" in client.get(build_url(study, "results/")).text


def test_bulk_erasure_erases_only_chosen_statuses_in_this_study(client, study, owner):
    other = create_test_study(owner=owner, platform="prolific")
    enrol(other, "PROLIFIC_PID=slow")
    page = post_list(client, study, content=STATUS_FILE)
    for _ in range(2):
        confirm_plan(client, study, page, erase="timed_out")
    run_jobs()
    remaining = Enrolment.objects.values_list("study", "participant__recruitment_id")
    assert sorted(remaining) == [(study.pk, "kept"), (study.pk, "returned"), (other.pk, "slow")]
    assert study.erasures.count() == 1
    assert Payment.objects.get(recruitment_id="slow").submission_status == "timed_out"


def test_later_list_corrects_only_its_own_wave(client, study):
    for wave, ids, status in [
        (1, "RETURNED, slow", "timed_out"),
        (2, "kept returned", "returned"),
        (1, "slow\nkept", "accepted"),
    ]:
        confirm_plan(client, study, post_list(client, study, wave, ids=ids, status=status))
    assert get_marks(study) == [("kept", "returned", 2), ("returned", "timed_out", 1)]


def test_pasted_id_becomes_preview(client, study):
    confirm_plan(client, study, post_list(client, study, ids="kept", status="preview"))
    assert (study.enrolments.filter_counted().count(), study.erasures.count()) == (2, 0)
    assert list(Payment.objects.values_list("recruitment_id", flat=True)) == ["returned"]
    assert client.get("/admin/").context["studies"][0].enrolled_count == 2


def test_status_list_errors_change_nothing(client, study, owner):
    assert "Give either a file or ids" in post_list(client, study).text
    assert "Row 3" in post_list(client, study, content=STATUS_FILE.replace(b"RET", b"X")).text
    page = post_list(client, study, content=STATUS_FILE.replace(b"DONE", b"OTHER"))
    assert "Nobody in this file submitted a code of wave 1" in page.text
    other = create_test_study(owner=owner, platform="prolific")
    enrol(other, "PROLIFIC_PID=slow")
    confirm_plan(client, other, page)
    Group.objects.get().permissions.remove(Permission.objects.get(codename="delete_enrolment"))
    assert confirm_plan(client, study, page, erase="returned").status_code == 403
    assert get_marks(study) + get_marks(other) == []
