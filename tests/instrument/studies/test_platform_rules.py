"""Tests that quotas, waves, previews and codes follow the recruitment platforms' rules."""

import pytest
from django.core.exceptions import ValidationError
from django.utils import timezone

from instrument.studies.models import Enrolment, Payment, Study
from instrument.studies.services.enrolment import count_quota_usage
from instrument.studies.services.lifecycle import open_study, pause_study
from instrument.studies.services.withdrawal import erase_enrolment, stop_enrolment
from tests.support.studies import ParticipantClient, build_task_block, create_test_study, enrol

pytestmark = pytest.mark.django_db


def get_page_text(person, query=None):
    url = person.study.get_absolute_url()
    return person.client.get(f"{url}?{person.query if query is None else query}").text


def create_two_wave_study(**design):
    waves = [{"number": 1}, {"number": 2, "days_after": 7}]
    blocks = [build_task_block(), build_task_block("rat", wave=2)]
    study = create_test_study(*blocks, platform="prolific", waves=waves, **design)
    study.waves.filter(number=2).update(completed_code="SECOND", declined_code="DECLINED2")
    return study


@pytest.fixture
def due_participant():
    """Return a participant who has finished wave 1, and whose wave 2 is due."""
    person = enrol(create_two_wave_study(), "PROLIFIC_PID=abc")
    person.answer()
    Enrolment.objects.update(wave_opens_at=timezone.now())
    return person


@pytest.mark.parametrize(("platform", "parameter"), [("prolific", "PROLIFIC_PID"), ("sona", "id")])
def test_quota_admits_replacements_until_enough_have_finished(platform, parameter):
    study = create_test_study(quota=2)
    Study.objects.update(platform=platform)
    enrol(study, f"{parameter}=abandoned").start()
    stop_enrolment(enrol(study, f"{parameter}=stopped").enrolment)
    erase_enrolment(enrol(study, f"{parameter}=erased").enrolment)
    for name in ("first", "second"):
        enrol(study, f"{parameter}={name}").answer()
    latecomer = ParticipantClient(study, f"{parameter}=third")
    assert latecomer.consent().json()["code"] == "full"
    advice = "return your submission" if platform == "prolific" else "cancel your sign-up"
    assert advice in get_page_text(latecomer)


def test_denial_page_advises_return_only_without_code():
    study = create_test_study(platform="prolific", quota=0)
    visitor = ParticipantClient(study, "PROLIFIC_PID=abc")
    declined = visitor.client.post(f"/s/{study.slug}/consent/?{visitor.query}", {"decline": ""})
    assert "return your submission" in declined.text
    study.waves.update(full_code="FULL")
    assert "cc=FULL" in get_page_text(visitor)
    assert "return your submission" not in get_page_text(visitor)
    pause_study(study)
    for query in ("PROLIFIC_PID=abc", "wave=2&PROLIFIC_PID=abc", ""):
        assert "return your submission" in get_page_text(visitor, query)


def test_erased_participant_gets_earned_code_only_in_its_wave(due_participant):
    erase_enrolment(due_participant.enrolment)
    assert "cc=DONE" in get_page_text(due_participant)
    assert "return your submission" in get_page_text(due_participant, "wave=2&PROLIFIC_PID=abc")


def test_declining_gives_code_of_linked_wave(due_participant):
    study = due_participant.study
    url = f"/s/{study.slug}/consent/?wave=2&PROLIFIC_PID=abc"
    assert "cc=DECLINED2" in ParticipantClient(study).client.post(url, {"decline": ""}).text


def test_earlier_link_does_not_start_due_wave(due_participant):
    for query in ("PROLIFIC_PID=abc", "", "wave=3&PROLIFIC_PID=abc"):
        text = get_page_text(due_participant, query)
        assert "cc=DONE" in text
        assert "open it from your invitation" in text
    assert enrol(due_participant.study, "PROLIFIC_PID=abc").start().status_code == 204
    stop_enrolment(due_participant.enrolment)
    assert list(Payment.objects.values_list("wave__number", "outcome")) == [(1, "completed")]


@pytest.mark.parametrize("is_new_browser", [False, True])
def test_own_link_starts_due_wave(due_participant, is_new_browser):
    person, query = due_participant, "wave=2&PROLIFIC_PID=abc"
    if is_new_browser:
        person = enrol(person.study, query)
    else:
        get_page_text(person, query)
    assert person.answer()["task"] == "rat"
    assert "cc=SECOND" in get_page_text(person, query)


def test_own_link_before_due_date_starts_nothing_and_hides_earlier_code():
    person = enrol(create_two_wave_study(), "PROLIFIC_PID=abc")
    person.answer()
    text = get_page_text(person, "wave=2&PROLIFIC_PID=abc")
    assert ("cc=DONE" in text, "too early" in text) == (False, True)
    assert person.enrolment.status == "waiting"


@pytest.mark.parametrize("is_open", [False, True])
def test_platform_link_is_preview_for_team(researcher, is_open):
    study = create_two_wave_study(owner=researcher("owner"), is_open=is_open, quota=1)
    owner = ParticipantClient(study, "PROLIFIC_PID=owner1")
    owner.client.force_login(study.owner)
    assert "Preview." in get_page_text(owner)
    owner.consent()
    owner.answer()
    assert "cc=DONE" in get_page_text(owner)
    get_page_text(owner, "wave=2&PROLIFIC_PID=owner1")
    assert owner.answer()["task"] == "rat"
    assert study.enrolments.get().participant.kind == "preview"
    assert (count_quota_usage(study), Payment.objects.count()) == (0, 0)


def test_platform_link_is_not_preview_outside_team(researcher):
    study = create_test_study(platform="prolific", owner=researcher("owner"))
    colleague = ParticipantClient(study, "PROLIFIC_PID=abc")
    colleague.client.force_login(researcher("colleague"))
    colleague.consent()
    assert colleague.enrolment.is_real


def test_platform_link_starts_no_preview_of_invalid_draft(researcher):
    study = create_test_study(platform="prolific", owner=researcher("owner"), is_open=False)
    study.blocks.all().delete()
    owner = ParticipantClient(study, "PROLIFIC_PID=owner1")
    owner.client.force_login(study.owner)
    assert "not taking participants" in get_page_text(owner)


def test_open_study_requires_stopped_code_on_prolific():
    study = create_test_study(platform="prolific", is_open=False)
    study.waves.update(stopped_code="")
    with pytest.raises(ValidationError, match="Wave 1 needs a stopped code"):
        open_study(study)


def test_stop_without_stopped_code_sends_submission_to_review():
    person = enrol(create_test_study(platform="prolific"), "PROLIFIC_PID=abc")
    person.study.waves.update(stopped_code="")  # As version 1 allowed.
    text = person.client.post(f"/s/{person.study.slug}/stop/", follow=True).text
    assert ("cc=NOCODE" in text, "DONE" in text) == (True, False)
    assert Payment.objects.get().outcome == "stopped"
