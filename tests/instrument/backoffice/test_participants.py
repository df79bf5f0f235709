"""Backoffice pages for participants, payments and responses."""

import pytest
from django.utils import timezone

from instrument.backoffice.admin.responses import ResponseAdmin
from instrument.jobs.models import Job
from instrument.studies.models import Enrolment
from instrument.studies.services.enrolment import create_enrolment
from instrument.studies.services.withdrawal import stop_enrolment
from instrument.trials.models import Response
from participants.models import Participant
from tests.support.admin import get_response_text, parse_csv_download
from tests.support.studies import build_task_block, create_test_study, enrol, run_jobs

DEBRIEFING = {"name": "end", "kind": "debriefing", "text": "It was about *feedback*."}


@pytest.mark.parametrize("attribute", ["pseudonym", "code", "recruitment_id"])
def test_erase_participant_affects_only_selected_study(client, owner, attribute):
    study, other = (
        create_test_study(build_task_block(count=2), DEBRIEFING, owner=owner, platform="prolific")
        for _ in "ab"
    )
    enrol(other, "PROLIFIC_PID=abc")
    enrol(study, "PROLIFIC_PID=abc").answer()
    participant = study.enrolments.get().participant
    identifier = getattr(participant, attribute).swapcase().replace("-", " ")

    confirmation = get_response_text(client.post("/admin/studies/erase/", {"who": identifier}))
    assert f"Erase from {study.slug}" in confirmation
    assert participant.pseudonym not in confirmation
    assert Response.objects.exists()
    result = get_response_text(
        client.post("/admin/studies/erase/", {"who": identifier, "study": study.pk})
    )

    assert "STOPPED" in result
    assert "<em>feedback</em>" in result
    assert (Enrolment.objects.get().study, Response.objects.count()) == (other, 0)
    assert study.audit_entries.first().user == owner


def test_recruitment_lists_due_invitations_and_all_payments(client, owner):
    waves = [{"number": 1}, {"number": 2, "days_after": 7}]
    blocks = [build_task_block(), build_task_block("rat", wave=2)]
    study = create_test_study(*blocks, owner=owner, platform="prolific", waves=waves)
    clients = {name: enrol(study, f"PROLIFIC_PID={name}") for name in ("later", "due", "begun")}
    for person in clients.values():
        person.answer()
    stop_enrolment(enrol(study, "PROLIFIC_PID=gone").enrolment)
    due = study.enrolments.filter(participant__recruitment_id__in=["due", "begun"])
    due.update(wave_opens_at=timezone.now())
    enrol(study, "wave=2&PROLIFIC_PID=begun")

    page, invited, paid = (
        get_response_text(client.get(f"/admin/studies/study/{study.pk}/{name}"))
        for name in ("recruitment/", "invite/2.csv", "payments.csv")
    )

    assert f"/s/{study.slug}/?PROLIFIC_PID={{{{%PROLIFIC_PID%}}}}" in page
    assert f"/s/{study.slug}/?wave=2&amp;PROLIFIC_PID=" in page
    assert [row["recruitment_id"] for row in parse_csv_download(invited)] == ["begun", "due"]
    outcomes = [(row["recruitment_id"], row["outcome"]) for row in parse_csv_download(paid)]
    assert outcomes == sorted([("gone", "stopped"), *((name, "completed") for name in clients)])
    assert study.audit_entries.filter(user=owner, action__startswith="Downloaded").count() == 2


def test_retry_credits_requeues_failed_sona_credit(client, owner):
    study = create_test_study(owner=owner)
    study.platform = "sona"
    study.save()
    enrol(study, "id=4711").answer()
    credit, url = Job.objects.filter(kind="sona_credit"), f"/admin/studies/study/{study.pk}"
    credit.update(status="failed", error="The token is wrong.")

    assert "The token is wrong." in get_response_text(client.get(f"{url}/recruitment/"))
    assert (
        parse_csv_download(get_response_text(client.get(f"{url}/payments.csv")))[0]["sona_credit"]
        == "failed"
    )
    client.post(f"{url}/credits/")
    assert credit.get().status == "pending"


def test_response_admin_search_filter_and_export_skip_simulated(client, owner):
    study = create_test_study(build_task_block("rat"), owner=owner)
    enrol(study).answer(["Café"], pastes=1)
    enrol(study).answer(["=cheese"])
    simulated = enrol(study)
    simulated.answer(["robot"])
    Participant.objects.filter(enrolment=simulated.enrolment).update(kind="simulated")
    create_enrolment(study, "preview")
    run_jobs()

    def count_results(query, table="trials/response"):
        return client.get(f"/admin/{table}/?{query}").context["cl"].result_count

    queries = ["", "kind=any", "q=CAFÉ", "q=swiss", "flag=pasted", "task=bridge"]
    assert [count_results(query) for query in queries] == [2, 3, 1, 2, 1, 0]
    assert count_results(f"kind=any&q={simulated.enrolment}") == 1
    assert [count_results(query, "studies/enrolment") for query in ("", "kind=preview")] == [2, 1]
    select_all = {"action": "export_csv", "select_across": 1, "_selected_action": 0, "index": 0}
    rows = parse_csv_download(get_response_text(client.post("/admin/trials/response/", select_all)))
    assert {row["response"]: row["correct"] for row in rows} == {
        "Café": "FALSE",
        "'=cheese": "TRUE",
    }
    assert study.audit_entries.first().action == "Exported responses as CSV."


def test_response_list_pagination_has_each_response_once(client, owner, monkeypatch):
    monkeypatch.setattr(ResponseAdmin, "list_per_page", 2)
    study = create_test_study(build_task_block("rat"), owner=owner)
    for _ in range(3):
        enrol(study).answer()
    pages = [client.get(f"/admin/trials/response/?p={number}").context["cl"] for number in (1, 2)]
    assert [row for page in pages for row in page.result_list] == [
        *Response.objects.order_by("-pk")
    ]


def test_record_admins_are_read_only(client, owner):
    study = create_test_study(owner=owner)
    enrol(study).answer()
    rows = {
        "trials/response": Response.objects.get(),
        "studies/enrolment": study.enrolments.get(),
        "studies/auditentry": study.audit_entries.get(),
    }
    for table, row in rows.items():
        for page in ("add", f"{row.pk}/change", f"{row.pk}/delete"):
            assert client.post(f"/admin/{table}/{page}/", {"post": "yes"}).status_code == 403
