"""Tests of the live meter in the draft route."""

import pytest

from instrument.feedback.models import FeedbackShown
from instrument.studies.models import Scoring, Study
from instrument.studies.services.lifecycle import close_study
from instrument.trials.models import Trial
from scoring.words import clean
from tests.support.studies import NOUNS, build_task_block, create_test_study, enrol, run_jobs

pytestmark = pytest.mark.django_db


def enrol_and_start_trial(task="bridge", feedback="live"):
    participant = enrol(create_test_study(build_task_block(task, feedback=feedback)))
    return participant, participant.start().json()


@pytest.mark.parametrize(
    ("task", "words"),
    [
        ("bridge", ["wave", "violin"]),
        ("bridge", [" Wave! ", "ICE CREAM"]),
        ("dat", NOUNS),
        ("dat", ["Cat", "cat", "", "qzxv", *NOUNS]),
    ],
)
def test_meter_matches_stored_score_and_is_logged(task, words):
    participant, trial = enrol_and_start_trial(task)
    values = participant.save_draft(trial, words).json()["meter"]["values"]
    logged = FeedbackShown.objects.get()
    assert Trial.objects.get().feedback_shown_at is None
    participant.submit(trial, words)
    run_jobs()
    assert None not in values.values()
    assert values.items() <= participant.get_scores(trial).json().items()
    assert (logged.kind, logged.content["words"]) == ("meter", [*map(clean, words[: trial["n"]])])
    assert values.items() <= logged.content.items()


@pytest.mark.parametrize("feedback", ["none", "end", "after"])
def test_meter_is_absent_unless_feedback_is_live(feedback):
    participant, trial = enrol_and_start_trial(feedback=feedback)
    assert participant.save_draft(trial, ["wave", "sonng"], revision=3).json() == {"revision": 3}
    assert not FeedbackShown.objects.exists()


@pytest.mark.parametrize("purpose", ["demo", "play"])
def test_public_trial_withholds_feedback_while_research_study_runs(purpose):
    participant, trial = enrol_and_start_trial()
    Study.objects.update(purpose=purpose)
    assert "meter" in participant.save_draft(trial, ["wave"]).json()
    FeedbackShown.objects.all().delete()
    study = create_test_study()
    assert "meter" not in participant.save_draft(trial, ["wave", "song"]).json()
    assert Trial.objects.get().draft["words"] == ["wave", "song"]
    link = participant.study.get_absolute_url()
    assert "Divergence" not in participant.client.get(link).text
    assert participant.submit(trial, ["wave", "song"]).status_code == 201
    run_jobs()
    assert participant.get_scores(trial).status_code == 403
    for path in (f"/trials/{trial['id']}/", f"{link}summary/", f"{link}answers.json"):
        response = participant.client.get(path)
        assert (response.status_code, "divergence" in response.text.lower()) == (200, False)
    assert not FeedbackShown.objects.exists()
    close_study(study)
    assert participant.get_scores(trial).status_code == 200


def test_meter_is_absent_for_rat_with_live_feedback():
    participant, trial = enrol_and_start_trial("rat", "after")
    Trial.objects.update(feedback="live")
    assert "meter" not in participant.save_draft(trial, ["cheese"]).json()


def test_meter_off_parameter_saves_draft_without_meter():
    participant, trial = enrol_and_start_trial()
    url = f"/api/trials/{trial['id']}/draft/?meter=off"
    response = participant.client.put(url, {"words": ["wa"]}, content_type="application/json")
    assert "meter" not in response.json()
    invalid_url = url.replace("=off", "=false")
    response = participant.client.put(invalid_url, {"words": ["wave"]}, "application/json")
    assert response.status_code == 400
    assert Trial.objects.get().draft["words"] == ["wa"]
    assert not FeedbackShown.objects.exists()


def test_meter_is_absent_after_trial_ends():
    participant, trial = enrol_and_start_trial()
    participant.submit(trial, ["wave", "song"])
    assert participant.save_draft(trial, ["wave", "violin"]).status_code == 409
    assert not FeedbackShown.objects.exists()


def test_draft_is_saved_without_meter_when_space_changed():
    participant, trial = enrol_and_start_trial()
    Scoring.objects.update(space="another")
    assert "meter" not in participant.save_draft(trial, ["wave"]).json()
    assert Trial.objects.get().draft["words"] == ["wave"]


@pytest.mark.parametrize("task", ["bridge", "dat"])
@pytest.mark.parametrize("words", [[], [""], ["x" * 2000], ["波", "🌊"], NOUNS * 20])
def test_meter_handles_arbitrary_words(task, words):
    participant, trial = enrol_and_start_trial(task)
    boxes = participant.save_draft(trial, words).json()["meter"]["boxes"]
    assert len(boxes) == min(len(words), trial["n"])
