"""Tests of participants' pages: consent, blocks, withdrawal and free play."""

from datetime import timedelta

import pytest
from django.utils import timezone

from instrument.items.bundled import load_bundled_items
from instrument.studies.bundled import load_bundled_studies
from instrument.studies.models import Enrolment, Payment, QuestionAnswer, Study
from instrument.studies.services.consent import revise_consent
from instrument.studies.services.enrolment import start_preview
from instrument.studies.services.lifecycle import close_study, open_study, pause_study
from instrument.trials.models import Response, Trial
from participants.browsers import get_browser_digest
from participants.models import Browser, Consent, Participant
from tests.support.studies import (
    ParticipantClient,
    build_task_block,
    create_test_study,
    enrol,
    run_jobs,
)

pytestmark = pytest.mark.django_db

PROLIFIC_QUERY = "PROLIFIC_PID=a1"
DEBRIEFING = {"name": "why", "kind": "debriefing", "text": "It was about feedback."}
QUESTIONS = {
    "name": "questions",
    "kind": "questionnaire",
    "questions": [
        {"name": "age", "kind": "number", "text": "Age", "minimum": 18},
        {"name": "why", "kind": "text", "text": "Why?"},
    ],
}


def build_text_block(name, **settings):
    return {"name": name, "kind": "instructions", "text": f"Page {name}.", **settings}


def get_page(participant, path=""):
    url = f"/s/{participant.study.slug}/{path}?{participant.query}"
    return participant.client.get(url, follow=True)


def post_page(participant, path="", **data):
    url = f"/s/{participant.study.slug}/{path}?{participant.query}"
    return participant.client.post(url, data, follow=True)


def create_prolific_study(*blocks, **design):
    study = create_test_study(*blocks, platform="prolific", is_open=False, **design)
    study.waves.update(declined_code="DECLINED", full_code="FULL")
    open_study(study)
    return study


@pytest.fixture
def player():
    load_bundled_items()
    load_bundled_studies()
    return enrol(Study.objects.get(slug="play"))


def test_viewing_and_declining_consent_store_nothing():
    participant = ParticipantClient(create_prolific_study(), PROLIFIC_QUERY)
    form = get_page(participant)
    assert {"csrftoken", "bisociate_browser"} <= set(form.cookies)
    assert "no-store" in form["Cache-Control"]
    assert f'consent/?{PROLIFIC_QUERY}"' in form.text
    assert "complete?cc=DECLINED" in post_page(participant, "consent/", decline="", version=1).text
    assert not any(model.objects.exists() for model in (Participant, Browser, Consent))


def test_consent_records_form_version_and_extra_time():
    study = create_prolific_study(build_task_block("rat", seconds=10), extra_time_percent=50)
    participant = ParticipantClient(study, PROLIFIC_QUERY)
    assert "50% more" in get_page(participant).text
    revise_consent(study, "New terms.")
    assert "has changed" in post_page(participant, "consent/", version=1).text
    assert "New terms" in post_page(participant, "consent/").text
    assert not Participant.objects.exists()
    assert "15 seconds" in post_page(participant, "consent/", version=2, extra_time="on").text
    assert Consent.objects.get().form.version == 2
    assert Participant.objects.get().recruitment_id == "a1"


def test_denied_enrolment_shows_reason_and_code():
    study = create_prolific_study(quota=1)
    latecomer = ParticipantClient(study, "PROLIFIC_PID=b2")
    assert "I agree" in get_page(latecomer).text
    enrol(study, PROLIFIC_QUERY).answer()
    assert "cc=FULL" in get_page(latecomer).text
    assert "cc=FULL" in post_page(latecomer, "consent/", version=1).text
    assert "lacks your participant id" in get_page(ParticipantClient(study)).text


def test_draft_study_hides_title_but_allows_preview(researcher):
    study = create_test_study(is_open=False, title="Secret")
    participant = ParticipantClient(study)
    response = get_page(participant)
    assert "not taking participants" in response.text
    assert "Secret" not in response.text
    participant.client.force_login(researcher("owner"), "django.contrib.auth.backends.ModelBackend")
    start_preview(study, get_browser_digest(response.wsgi_request), None)
    assert "has changed" not in get_page(participant).text
    assert "Preview." in post_page(participant, "consent/", version=1).text


def test_repeated_page_post_skips_no_block():
    participant = enrol(
        create_test_study(build_text_block("one"), build_text_block("two"), build_task_block())
    )
    first, second, task = participant.study.blocks.values_list("pk", flat=True)
    for block in (first, first, task, "nonsense"):
        assert "Page two" in post_page(participant, block=block).text
    for block in (second, task):
        assert post_page(participant, block=block).context["study_block"].pk == task
    assert not Trial.objects.exists()


def test_questionnaire_preserves_input_and_is_stored_once():
    participant = enrol(create_test_study(QUESTIONS))
    answers = {"block": participant.study.blocks.get().pk, "q-age": "30", "q-why": "For fun"}
    assert "For fun" in post_page(participant, **answers | {"q-age": "3"}).text
    pause_study(participant.study)
    paused_page = post_page(participant, **answers).text
    assert "not stored yet" in paused_page
    assert "For fun" in paused_page
    open_study(participant.study)
    revise_consent(participant.study, "New terms.")
    assert "For fun" in post_page(participant, **answers).text
    assert not QuestionAnswer.objects.exists()
    participant.consent()
    for _ in range(2):
        assert "All done" in post_page(participant, **answers).text
    questions = get_page(participant, "answers.json").json()["questions"]
    assert [question["answer"] for question in questions] == ["30", "For fun"]


def test_paused_study_finishes_open_trial_and_starts_no_other():
    participant = enrol(create_test_study(build_task_block(count=2)))
    trial = participant.start().json()
    pause_study(participant.study)
    assert f'data-open="{trial["id"]}"' in get_page(participant).text
    participant.submit(trial, ["wave", "song"])
    assert "Paused for now" in get_page(participant).text
    close_study(participant.study)
    assert "has closed" in get_page(participant).text


def test_bookmark_is_ignored_after_stopping():
    participant = enrol(create_test_study(build_task_block(), build_text_block("later")))
    trial = participant.answer()
    participant.client.cookies["bookmark"] = trial["id"]
    assert f'data-answered="{trial["id"]}"' in get_page(participant).text
    participant.client.post(f"/s/{participant.study.slug}/stop/")
    assert "data-answered" not in get_page(participant).text


def test_waiting_page_shows_code_without_debriefing():
    waves = [{"number": 1}, {"number": 2, "days_after": 7}]
    second_wave = build_text_block("later", wave=2)
    study = create_prolific_study(build_task_block(), second_wave, DEBRIEFING, waves=waves)
    participant = enrol(study, PROLIFIC_QUERY)
    assert "DONE" not in get_page(participant).text
    participant.answer()
    text = get_page(participant).text
    assert "cc=DONE" in text
    assert "next part opens" in text
    assert "about feedback" not in text


def test_waiting_page_shows_seconds_in_last_minute():
    waves = [{"number": 1}, {"number": 2, "days_after": 1}]
    study = create_prolific_study(
        build_task_block(), build_text_block("later", wave=2), waves=waves
    )
    participant = enrol(study, PROLIFIC_QUERY)
    participant.answer()
    study.enrolments.update(wave_opens_at=timezone.now() + timedelta(seconds=59))
    assert "seconds from now" in get_page(participant).text


def test_later_wave_link_requires_personal_code_in_new_browser():
    waves = [{"number": 1}, {"number": 2, "days_after": 1}]
    study = create_prolific_study(
        build_task_block(), build_text_block("later", wave=2), waves=waves
    )
    participant = enrol(study, PROLIFIC_QUERY)
    participant.answer()
    study.enrolments.update(wave_opens_at=timezone.now())
    new_browser = ParticipantClient(study, "wave=2&PROLIFIC_PID=b2")
    denial_page = get_page(new_browser).text
    assert "I agree" not in denial_page
    assert 'href="/code/?wave=2&amp;PROLIFIC_PID=b2"' in denial_page
    code = {"code": participant.enrolment.participant.code}
    response = new_browser.client.post(f"/code/?wave=2&{PROLIFIC_QUERY}", code, follow=True)
    assert "Page later" in response.text


def test_stop_stores_draft_and_shows_debriefing_and_code():
    participant = enrol(create_prolific_study(build_task_block(), DEBRIEFING), PROLIFIC_QUERY)
    participant.save_draft(participant.start().json(), ["wave"])
    assert "Yes, stop" in get_page(participant, "stop/").text
    assert not participant.enrolment.has_ended
    text = post_page(participant, "stop/").text
    assert "cc=STOPPED" in text
    assert "about feedback" in text
    assert Response.objects.get().words == ["wave"]


def test_stop_is_available_after_declining_revised_consent():
    participant = enrol(create_test_study(build_task_block(), DEBRIEFING))
    revise_consent(participant.study, "New terms.")
    assert "has changed" in get_page(participant).text
    assert "Stop taking part" in post_page(participant, "consent/", decline="").text
    assert "about feedback" in post_page(participant, "stop/").text


def test_erasure_requires_first_browser_or_personal_code():
    study = create_prolific_study(build_task_block(count=2), DEBRIEFING)
    participant = enrol(study, PROLIFIC_QUERY)
    participant.answer()
    other_browser = enrol(study, PROLIFIC_QUERY)
    assert post_page(other_browser, "erase/").status_code == 403
    assert "Nothing is stored under" in other_browser.client.post("/code/", {"code": "ABCD"}).text
    other_browser.client.post("/code/", {"code": participant.enrolment.participant.code})
    assert get_page(other_browser, "erase/").status_code == 200
    assert Response.objects.exists()
    text = post_page(other_browser, "erase/").text
    assert "cc=STOPPED" in text
    assert "about feedback" in text
    assert not any(model.objects.exists() for model in (Response, Enrolment, Participant))
    assert Payment.objects.count() == 1
    assert "already taken part" in get_page(participant).text


def test_sign_out_unlinks_browser_and_keeps_responses():
    participant = enrol(create_test_study())
    trial = participant.answer()
    run_jobs()
    assert "I agree" in post_page(participant, "hand-over/").text
    assert participant.client.get(f"/trials/{trial['id']}/").status_code == 404
    assert "I agree" in get_page(participant, "answers.json").text
    assert Response.objects.exists()


def test_free_play_accepts_size_or_typed_targets(player):
    post_page(player, "new/", m=4, n=2)
    post_page(player, "new/", m=4, n=3, targets="Ocean; ice cream,")
    drawn, typed = Trial.objects.order_by("number")
    assert (len(set(drawn.prompts)), drawn.n, drawn.is_open) == (4, 2, False)
    assert (typed.prompts, typed.n) == (["ocean", "ice cream"], 3)


@pytest.mark.parametrize(
    ("choice", "message"),
    [
        ({"targets": "sea, Sea"}, "is there twice"),
        ({"targets": "x" * 101}, "longer than 100"),
        ({"targets": ",".join("abcdefghijk")}, "at most 10"),
        ({"m": 99}, "valid choice"),
    ],
)
def test_free_play_reports_invalid_form(player, choice, message):
    assert message in post_page(player, "new/", **{"m": 2, "n": 2} | choice).text
    assert not Trial.objects.exists()


def test_free_play_requires_consent_and_closes_during_research(player):
    assert "I agree" in post_page(ParticipantClient(player.study), "new/", m=2, n=2).text
    assert "Try the demo" in player.client.get("/").text
    study_participant = enrol(create_test_study())
    front = player.client.get("/").text
    assert "closed for now" in front
    assert "Parsimony" not in front
    assert "Paused for now" in post_page(player, "new/", m=2, n=2).text
    assert post_page(study_participant, "new/", m=2, n=2).status_code == 404
    assert not Trial.objects.exists()
