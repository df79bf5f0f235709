"""Tests that a trial ends with exactly one counted response, despite retries and races."""

from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy
from math import nan

import pytest
from django.db import connection
from django.test import Client

import scoring
from instrument.items.models import Item
from instrument.jobs.models import Job
from instrument.studies.models import Scoring
from instrument.studies.services.consent import revise_consent
from instrument.studies.services.lifecycle import close_study
from instrument.studies.services.withdrawal import erase_enrolment
from instrument.trials.models import Response, Score, Trial
from instrument.trials.services.responses import close_expired_trials
from instrument.trials.services.scores import store_scores
from participants.models import Participant
from tests.support.studies import (
    ParticipantClient,
    advance_trial_clock,
    build_task_block,
    create_test_study,
    enrol,
    run_jobs,
)


@pytest.fixture
def rat_participant(db):
    return enrol(create_test_study(build_task_block("rat", count=2, seconds=30)))


@pytest.fixture
def bridge_participant(db):
    return enrol(create_test_study(build_task_block("bridge", seconds=60)))


def test_api_rejects_browser_without_consent(rat_participant):
    trial, anonymous = rat_participant.answer(), ParticipantClient(rat_participant.study)
    responses = [
        anonymous.start(),
        anonymous.save_draft(trial, ["cheese"]),
        anonymous.submit(trial, ["cheese"]),
        anonymous.get_scores(trial),
        anonymous.post(f"/api/trials/{trial['id']}/rating/", {"rating": 5}),
    ]
    assert [response.status_code for response in responses] == [403] * 5
    assert Participant.objects.count() == 1


def test_revised_consent_is_required_and_trial_is_kept(rat_participant):
    trial = rat_participant.start().json()
    revise_consent(rat_participant.study, "New wording.")
    assert rat_participant.submit(trial, ["cheese"]).json()["code"] == "no_consent"
    assert rat_participant.consent(version=1).status_code == 409
    assert rat_participant.consent(version=2).status_code == 200
    assert rat_participant.submit(trial, ["cheese"]).status_code == 201
    consents = rat_participant.enrolment.participant.consents
    assert sorted(consents.values_list("form__version")) == [(1,), (2,)]


def test_api_hides_trial_from_other_participant(rat_participant):
    trial, other = rat_participant.start().json(), enrol(rat_participant.study)
    responses = [
        other.save_draft(trial, ["x"]),
        other.submit(trial, ["x"]),
        other.get_scores(trial),
    ]
    assert [response.status_code for response in responses] == [404] * 3


def test_api_writes_require_csrf_token(rat_participant):
    csrf_client = Client(enforce_csrf_checks=True)
    csrf_client.cookies, rat_participant.client = rat_participant.client.cookies, csrf_client
    assert rat_participant.consent().status_code == rat_participant.start().status_code == 403


def test_start_trial_resumes_draft_and_deadline(rat_participant):
    first = rat_participant.start().json()
    rat_participant.save_draft(first, ["chee"])
    advance_trial_clock(10)
    resumed = rat_participant.start().json()
    assert (resumed["id"], resumed["draft"]["words"]) == (first["id"], ["chee"])
    assert resumed["seconds_left"] <= 20


def test_api_hides_solution_of_open_trial(rat_participant):
    started = rat_participant.start()
    trial = started.json()
    responses = [
        started,
        rat_participant.save_draft(trial, ["x"]),
        rat_participant.get_scores(trial),
    ]
    assert not any(b"cheese" in response.content for response in responses)


@pytest.mark.parametrize("body", ["null", "[1]", '"cheese"', "{", "{}", '{"words": "cheese"}'])
def test_malformed_submission_is_rejected_and_trial_stays_open(rat_participant, body):
    trial = rat_participant.start().json()
    assert rat_participant.post(f"/api/trials/{trial['id']}/response/", body).status_code == 400
    assert rat_participant.submit(trial, ["cheese"]).status_code == 201


def test_submit_response_is_idempotent(rat_participant):
    trial = rat_participant.answer(["milk"])
    assert rat_participant.submit(trial, ["cheese"]).status_code == 200
    assert (Response.objects.get().words, Job.objects.count()) == (["milk"], 1)


def test_concurrent_requests_create_one_trial_and_response(transactional_db):
    participant = enrol(create_test_study(build_task_block("rat", count=2, seconds=30)))

    def run_concurrently(action):
        def run_in_tab(_):
            tab = ParticipantClient(participant.study)
            tab.client.cookies = deepcopy(participant.client.cookies)
            try:
                return action(tab)
            finally:
                connection.close()

        with ThreadPoolExecutor(6) as pool:
            return list(pool.map(run_in_tab, range(6)))

    trials = run_concurrently(lambda tab: tab.start().json())
    statuses = run_concurrently(lambda tab: tab.submit(trials[0], ["cheese"]).status_code)
    assert sorted(statuses) == [200] * 5 + [201]
    assert (Trial.objects.count(), Response.objects.count(), Job.objects.count()) == (1, 1, 1)


def test_save_draft_ignores_stale_revision(rat_participant):
    trial = rat_participant.start().json()
    rat_participant.save_draft(trial, ["cheese"], revision=2)
    rat_participant.save_draft(trial, ["che"], revision=1)
    assert Trial.objects.get().draft["words"] == ["cheese"]


def test_expired_trial_is_stored_and_scored_from_draft(rat_participant):
    trial = rat_participant.start().json()
    rat_participant.save_draft(trial, ["Cheese "])
    advance_trial_clock(32)
    close_expired_trials()
    assert not Response.objects.exists()  # Still within the grace period.
    advance_trial_clock(10)
    assert rat_participant.save_draft(trial, ["milk"]).status_code == 409
    close_expired_trials()
    run_jobs()
    stored = Response.objects.get()
    assert (stored.words, stored.cleaned, stored.timed_out) == (["Cheese "], ["cheese"], True)
    assert rat_participant.get_scores(trial).json()["correct"] is True


@pytest.mark.parametrize("was_shown", [False, True])
def test_late_submission_supersedes_draft_before_feedback(rat_participant, was_shown):
    trial = rat_participant.start().json()
    rat_participant.save_draft(trial, ["che"])
    advance_trial_clock(60)
    close_expired_trials()
    run_jobs()
    if was_shown:
        rat_participant.get_scores(trial)
    response = rat_participant.submit(trial, ["cheese"], browser_ms=20_000)
    assert (response.status_code, response.json()) == (201, {"late": True, "timed_out": False})
    assert rat_participant.submit(trial, ["brie"]).status_code == 200
    run_jobs()
    assert Response.objects.count() == 2
    assert rat_participant.get_scores(trial).json()["correct"] is not was_shown


def get_counted_words():
    return Response.objects.get(counts=True).words


@pytest.mark.parametrize("idle_words", [[], [""], ["ch"]])
@pytest.mark.parametrize("sweeper_was_first", [False, True])
def test_idle_tab_timeout_preserves_latest_words(rat_participant, idle_words, sweeper_was_first):
    trial = rat_participant.start().json()
    rat_participant.save_draft(trial, ["chees"], revision=5)
    advance_trial_clock(60 if sweeper_was_first else 30)
    close_expired_trials()
    for _ in range(2):
        response = rat_participant.submit(trial, idle_words, timed_out=True, revision=2)
        assert response.status_code < 300
    assert (get_counted_words(), Response.objects.count()) == (["chees"], 1)
    assert rat_participant.submit(trial, ["cheese"], revision=6).status_code == 201
    assert rat_participant.submit(trial, idle_words, timed_out=True, revision=2).status_code == 200
    assert get_counted_words() == ["cheese"]


def test_blank_timeout_from_other_browser_keeps_draft(db):
    study = create_test_study(build_task_block("rat", seconds=30), platform="prolific")
    first, second = (enrol(study, "PROLIFIC_PID=a1") for _ in range(2))
    trial = first.start().json()
    first.save_draft(trial, ["cheese"], revision=5)
    advance_trial_clock(30)
    second.submit(trial, [""], timed_out=True, revision=9)
    run_jobs()
    assert (first.get_scores(trial).json()["correct"], second.get_scores(trial).status_code) == (
        True,
        404,
    )


def test_stale_timeout_keeps_words_from_other_device(db):
    study = create_test_study(build_task_block("rat", seconds=30), platform="prolific")
    laptop, phone = (enrol(study, "PROLIFIC_PID=a1") for _ in range(2))
    trial = laptop.start().json()
    laptop.save_draft(trial, ["milk"], revision=5)
    phone.save_draft(trial, ["chees"], revision=8)
    advance_trial_clock(30)
    laptop.submit(trial, ["milk"], timed_out=True, revision=5)
    assert get_counted_words() == ["chees"]
    assert phone.submit(trial, ["cheese"], timed_out=True, revision=9).status_code == 201
    assert get_counted_words() == ["cheese"]


def test_recruitment_id_does_not_reveal_pseudonym(db):
    study = create_test_study(build_task_block("rat"), platform="prolific")
    own, other = (enrol(study, "PROLIFIC_PID=a1") for _ in range(2))
    link, pseudonym = study.get_absolute_url(), str(study.enrolments.get())
    assert pseudonym in own.client.get(f"{link}answers.json").text
    for page in ("", "you/", "answers.json"):
        assert pseudonym not in other.client.get(link + page, follow=True).text


def test_store_scores_rejects_nan(rat_participant):
    rat_participant.answer(["cheese"])
    active = rat_participant.study.scoring
    score = Score(response=Response.objects.get(), scoring=active, values={"x": nan})
    with pytest.raises(ValueError, match="JSON"):
        store_scores([score])


def test_erasure_deletes_scoring_jobs(rat_participant):
    rat_participant.answer(["cheese"])
    assert Job.objects.count() == 1
    erase_enrolment(rat_participant.enrolment)
    assert not Job.objects.filter(kind="score").exists()


@pytest.mark.parametrize("draft", [[""], ["milk"]])
def test_blank_timeout_is_stored_with_telemetry(rat_participant, draft):
    trial = rat_participant.start().json()
    rat_participant.save_draft(trial, draft, revision=5)
    advance_trial_clock(30)
    rat_participant.submit(
        trial, [""], timed_out=True, revision=6, browser_ms=30_001, tab_switches=2
    )
    stored = Response.objects.get()
    assert (stored.words, stored.timed_out) == ([""], True)
    assert (stored.browser_ms, stored.tab_switches) == (30_001, 2)


@pytest.mark.parametrize(
    ("words", "refused"),
    [
        (["oceans", "wave"], [0]),
        (["wave", "Waves"], [1]),
        (["qzxv", "music"], [0, 1]),
        (["wave"], [1]),
        (["wave", "song", "shell"], [2]),
    ],
)
def test_refused_bridge_reports_indexes_and_stays_open(bridge_participant, words, refused):
    trial = bridge_participant.start().json()
    # A timeout claimed before the deadline is still validated.
    response = bridge_participant.submit(trial, words, timed_out=True)
    assert response.status_code == 400
    assert [entry["index"] for entry in response.json()["refused"]] == refused
    assert bridge_participant.submit(trial, ["wave", "song"]).status_code == 201


def test_incomplete_bridge_is_stored_unscored_on_timeout(bridge_participant):
    trial = bridge_participant.start().json()
    advance_trial_clock(60)
    response = bridge_participant.submit(trial, ["wave", ""], timed_out=True)
    assert response.json()["timed_out"] is True
    run_jobs()
    scores = bridge_participant.get_scores(trial).json()
    assert scores["problem"]
    assert scores["divergence"] is scores["alignment"] is scores["parsimony"] is None


def test_multiple_rat_guesses_are_incorrect(rat_participant):
    trial = rat_participant.answer(["milk", "cheese", "ice"])
    run_jobs()
    assert not rat_participant.get_scores(trial).json()["correct"]


def test_stored_scores_match_library(bridge_participant, space):
    trial = bridge_participant.answer(["Wave", "song"])
    assert bridge_participant.get_scores(trial).status_code == 202
    run_jobs()
    expected = scoring.score(["ocean", "music"], ["wave", "song"], space=space)
    scores = bridge_participant.get_scores(trial).json()
    assert scores["space"] == space.identity
    for name in ("divergence", "alignment", "parsimony", "recovery", "coverage"):
        assert scores[name] == pytest.approx(getattr(expected, name))


def test_unstorable_characters_and_measurements_are_replaced(rat_participant):
    rat_participant.answer(["a\0b\ud83d 😀 שלום"], browser_ms=-5, pastes=1e30)
    stored = Response.objects.get()
    assert stored.words == ["a\ufffdb\ufffd 😀 שלום"]
    assert (stored.browser_ms, stored.pastes) == (None, None)


def test_item_edits_do_not_affect_trials_or_scores(rat_participant):
    trial = rat_participant.answer(["cheese"])
    Item.objects.update(solutions=["milk"])
    Item.objects.filter(prompts__0="cream").delete()
    run_jobs()
    assert rat_participant.get_scores(trial).json()["correct"] is True
    assert rat_participant.start().json()["prompts"] == ["cream", "skate", "water"]


def test_closed_study_accepts_response_to_open_trial(rat_participant):
    trial = rat_participant.start().json()
    close_study(rat_participant.study)
    assert rat_participant.submit(trial, ["cheese"]).status_code == 201
    assert rat_participant.start().json()["code"] == "closed"


def test_changed_space_keeps_response_and_stores_no_score(bridge_participant):
    Scoring.objects.update(space="minilm@older")
    bridge_participant.answer()
    run_jobs()
    assert not Score.objects.exists()
    assert "Rescore" in Response.objects.get().job.error


def test_extra_time_extends_limit_and_drops_norm(db):
    study = create_test_study(build_task_block("rat", seconds=30), extra_time_percent=50)
    assert enrol(study).start().json()["seconds"] == 30
    assert enrol(study, extra_time=True).start().json()["seconds"] == 45
    norms = Trial.objects.order_by("seconds").values_list("norm", flat=True)
    assert [norm and norm["percent_solved"] for norm in norms] == [64, None]


def test_self_rating_is_rejected_after_stopping(db):
    participant = enrol(create_test_study(build_task_block(count=2, ask_self_rating=True)))
    trial = participant.answer()
    participant.client.post(f"/s/{participant.study.slug}/stop/")
    assert participant.post(f"/api/trials/{trial['id']}/rating/", {"rating": 70}).status_code == 409


def test_self_rating_is_accepted_only_before_feedback(db):
    participant = enrol(create_test_study(build_task_block(count=2, ask_self_rating=True)))

    def post_rating(trial):
        return participant.post(f"/api/trials/{trial['id']}/rating/", {"rating": 70}).status_code

    first, second = participant.answer(), participant.answer()
    run_jobs()
    participant.get_scores(second)
    assert [post_rating(first), post_rating(first), post_rating(second)] == [204, 409, 409]
