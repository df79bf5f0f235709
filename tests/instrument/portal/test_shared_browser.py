"""Tests of a browser that holds several records, or that several people use."""

from datetime import timedelta

import pytest
from django.db.models import F
from django.test import Client
from django.utils import timezone

from instrument.studies.models import Enrolment, Study, WaveCompletion
from instrument.studies.services.enrolment import start_preview
from instrument.studies.services.withdrawal import erase_enrolment
from participants.models import Browser
from tests.instrument.portal.test_views import DEBRIEFING, QUESTIONS, get_page, post_page
from tests.support.studies import (
    ParticipantClient,
    build_task_block,
    create_test_study,
    enrol,
    run_jobs,
)

pytestmark = pytest.mark.django_db

WORDS = ["marmalade", "violin"]


def advance_link_clock(minutes):
    elapsed = timedelta(minutes=minutes)
    Enrolment.objects.update(ended_at=F("ended_at") - elapsed)
    WaveCompletion.objects.update(completed_at=F("completed_at") - elapsed)
    Browser.objects.update(proved_at=F("proved_at") - elapsed)


def enrol_in_same_browser(participant, study, query=""):
    other = ParticipantClient(study, query)
    other.client = participant.client
    assert other.consent().status_code == 200
    return other


def read_every_page(participant, trial):
    """Return the text of every page that could show the participant's answers or code."""
    paths = ("", "you/", "summary/", "answers.json", "erase/", "hand-over/")
    responses = [participant.client.get(f"/trials/{trial['id']}/"), participant.get_scores(trial)]
    responses += [get_page(participant, path) for path in paths]
    return "".join(response.text for response in responses)


def create_two_wave_study(platform):
    blocks = (QUESTIONS, build_task_block(), build_task_block("rat", wave=2))
    waves = [{"number": 1}, {"number": 2, "days_after": 7}]
    return create_test_study(*blocks, waves=waves, platform=platform)


@pytest.fixture
def two_records():
    """Return two clients with one browser: a finished study, and a second one under way."""
    first = enrol(create_test_study(title="First study"))
    first.answer(WORDS)
    study = create_test_study(title="Second study", platform="prolific")
    return first, enrol_in_same_browser(first, study, "PROLIFIC_PID=a1")


def test_erasure_lists_and_erases_all_records_of_browser(two_records):
    first, second = two_records
    stranger_key = enrol(first.study).enrolment.participant.storage_key
    key = second.enrolment.participant.storage_key
    page = get_page(first, "erase/").text
    assert "Second study" in page
    assert f'name="also" value="{key}"' in page
    page = post_page(first, "erase/", also=f"{key} {stranger_key}").text
    assert "cc=STOPPED" in page
    assert page.count("data-erased") == 2
    assert Enrolment.objects.get().participant.storage_key == stranger_key


def test_erasure_of_one_record_keeps_the_others(two_records):
    first, second = two_records
    post_page(first, "erase/")
    assert Enrolment.objects.get().study == second.study


def test_erasure_skips_record_whose_link_expired(two_records):
    first, second = two_records
    key = first.enrolment.participant.storage_key
    advance_link_clock(11)
    assert "opens only with its personal code" in get_page(second, "erase/").text
    post_page(second, "erase/", also=key)
    assert Enrolment.objects.get().study == first.study


def test_hand_over_shows_every_code_first(two_records):
    page = get_page(two_records[0], "hand-over/").text
    assert all(record.enrolment.participant.code in page for record in two_records)


def test_sign_in_warns_before_unlinking_another_participant():
    first = enrol(create_test_study())
    second = enrol(first.study)
    own_code, data = first.enrolment.participant.code, {"code": second.enrolment.participant.code}
    assert own_code in first.client.post("/code/", data).text
    assert first.enrolment.participant.code == own_code
    first.client.post("/code/", data | {"confirm": ""})
    assert first.enrolment == second.enrolment


@pytest.mark.parametrize("trial_count", [1, 2])
def test_sign_in_lands_on_answers(trial_count):
    participant = enrol(create_test_study(build_task_block(count=trial_count, feedback="none")))
    participant.answer(WORDS)
    page = Client().post("/code/", {"code": participant.enrolment.participant.code}, follow=True)
    assert "marmalade, violin" in page.text


@pytest.mark.parametrize(("platform", "query"), [("link", ""), ("prolific", "PROLIFIC_PID=a1")])
def test_link_expires_ten_minutes_after_ending(platform, query):
    participant = enrol(create_test_study(build_task_block(), DEBRIEFING, platform=platform), query)
    trial = participant.answer(WORDS)
    run_jobs()
    secrets = {"marmalade", "divergence", participant.enrolment.participant.code}
    advance_link_clock(9)
    text = read_every_page(participant, trial)
    assert all(secret in text for secret in secrets)
    advance_link_clock(2)
    text = read_every_page(participant, trial)
    assert not any(secret in text for secret in secrets)
    assert ("about feedback" in text) == bool(query)  # A newcomer would have another id.
    text = post_page(participant, "who/").text + read_every_page(participant, trial)
    assert "about feedback" in text
    assert not any(secret in text for secret in secrets)
    assert post_page(participant, "erase/").status_code == 403

    participant.client.post("/code/", {"code": participant.enrolment.participant.code})
    assert "marmalade" in read_every_page(participant, trial)
    advance_link_clock(11)
    assert "marmalade" not in read_every_page(participant, trial)


def test_last_dashboard_shows_personal_code_and_expiry():
    participant = enrol(create_test_study(build_task_block(count=2)))
    code = participant.enrolment.participant.code
    for is_last in (False, True):
        trial = participant.answer()
        run_jobs()
        text = participant.client.get(f"/trials/{trial['id']}/?fragment").text
        assert "divergence" in text
        assert (code in text, "data-expiry-seconds" in text) == (is_last, is_last)


def test_expired_page_sets_no_timer_until_next_wave_ends():
    """A reload by an old tab would take over the trial that another tab is running."""
    participant = enrol(create_two_wave_study("prolific"), "PROLIFIC_PID=a1")
    post_page(
        participant, **{"block": participant.study.blocks.first().pk, "q-age": 30, "q-why": "No"}
    )
    participant.answer(WORDS)
    assert "data-expiry-seconds" in get_page(participant).text
    advance_link_clock(11)
    assert "data-expiry-seconds" not in get_page(participant).text
    Enrolment.objects.update(wave_opens_at=timezone.now())
    participant.query += "&wave=2"
    get_page(participant)
    participant.answer(["cheddar"])
    assert "data-expiry-seconds" in get_page(participant).text


def test_newcomer_can_enrol_only_after_link_expires():
    participant = enrol(create_test_study())
    participant.answer(WORDS)
    assert "All done" in post_page(participant, "who/", new="").text
    advance_link_clock(11)
    assert "No, I am new" in get_page(participant).text
    assert "I agree" in post_page(participant, "who/", new="").text
    participant.consent()
    post_page(participant, "who/", new="")  # A stale repeat.
    assert participant.enrolment.status == Enrolment.Status.ACTIVE
    assert Enrolment.objects.count() == 2


@pytest.mark.parametrize(
    ("platform", "query"), [("link", ""), ("prolific", "PROLIFIC_PID=a1")], ids=["link", "prolific"]
)
def test_next_wave_resumes_without_code_or_earlier_answers(platform, query):
    participant = enrol(create_two_wave_study(platform), query)
    answers = {"block": participant.study.blocks.first().pk, "q-age": 30, "q-why": "marmalade"}
    post_page(participant, **answers)
    trial = participant.answer(WORDS)
    code = participant.enrolment.participant.code
    advance_link_clock(7 * 24 * 60)
    Enrolment.objects.update(wave_opens_at=timezone.now())
    participant.query += "&wave=2" * bool(query)
    assert ("Have you been here before?" in get_page(participant).text) == (not query)
    assert 'id="start"' in post_page(participant, "who/").text
    participant.answer(["cheddar"])
    run_jobs()
    text = read_every_page(participant, trial)
    assert ("cheddar" in text, "marmalade" in text, code in text) == (True, False, False)
    advance_link_clock(11)
    assert "cheddar" not in read_every_page(participant, trial)


def test_next_wave_in_new_browser_expires_link_of_previous_one():
    lab = enrol(create_two_wave_study("prolific"), "PROLIFIC_PID=a1")
    post_page(lab, **{"block": lab.study.blocks.first().pk, "q-age": 30, "q-why": "No"})
    trial = lab.answer(WORDS)
    advance_link_clock(7 * 24 * 60)
    Enrolment.objects.update(wave_opens_at=timezone.now())
    enrol(lab.study, "PROLIFIC_PID=a1&wave=2")
    assert "marmalade" not in read_every_page(lab, trial)


def test_demo_can_be_retaken_and_both_records_erased():
    participant = enrol(create_test_study())
    Study.objects.update(purpose=Study.Purpose.DEMO)
    participant.answer()
    first_key = participant.enrolment.participant.storage_key
    assert "Take the demo again" in get_page(participant).text
    assert "I agree" in post_page(participant, "who/", new="").text
    participant.consent()
    assert participant.start().status_code == 200
    assert Enrolment.objects.count() == 2
    post_page(participant, "erase/", also=first_key)
    assert not Enrolment.objects.exists()


def test_erasure_elsewhere_is_reported_once(two_records):
    _, participant = two_records
    trial = participant.start().json()
    get_page(participant)
    key = participant.enrolment.participant.storage_key
    erase_enrolment(participant.enrolment)
    assert participant.save_draft(trial, ["wave"]).json()["code"] == "no_trial"
    assert f'data-erased="{key}"' in get_page(participant).text
    assert "were erased" not in get_page(participant).text


def test_preview_links_back_to_admin(researcher):
    owner = researcher("owner")
    participant = enrol(create_test_study(owner=owner))
    participant.client.force_login(owner, "django.contrib.auth.backends.ModelBackend")
    start_preview(participant.study, Browser.objects.get().digest, None)
    overview_url = f"/admin/studies/study/{participant.study.pk}/overview/"
    assert f'href="{overview_url}"' in get_page(participant).text
