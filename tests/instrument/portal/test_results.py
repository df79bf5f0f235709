"""Tests of access to, and the content of, dashboards, the summary and the data download."""

import pytest
from django.db import connection
from django.template.loader import render_to_string
from django.test import Client
from django.test.utils import CaptureQueriesContext
from pytest_django.asserts import assertTemplateUsed

from instrument.feedback import percentiles
from instrument.feedback.models import FeedbackShown
from instrument.infrastructure.database import compile_select_once
from instrument.jobs.models import Job
from instrument.studies.models import Scoring
from instrument.trials.models import Score, Trial
from participants.models import Participant
from scoring.tasks import TASKS
from tests.support.studies import (
    ParticipantClient,
    advance_trial_clock,
    build_task_block,
    create_test_study,
    enrol,
    run_jobs,
)

pytestmark = pytest.mark.django_db

LAST_PAGE = {"name": "last", "kind": "instructions", "text": "Nearly done."}


def get_dashboard(participant, trial):
    return participant.client.get(f"/trials/{trial['id']}/")


def get_page(participant, path=""):
    return participant.client.get(f"/s/{participant.study.slug}/{path}")


def create_scored_trial(study, words=None, query=""):
    participant = enrol(study, query)
    trial = participant.answer(words)
    run_jobs()
    return participant, trial


@pytest.mark.parametrize("task", TASKS)
def test_every_task_has_page_and_logged_dashboard(task):
    participant = enrol(create_test_study(build_task_block(task)))
    assertTemplateUsed(get_page(participant), f"tasks/{task}/page.html")
    trial = participant.answer()
    assert get_dashboard(participant, trial).status_code == 202
    assert not FeedbackShown.objects.exists()
    run_jobs()
    response = get_dashboard(participant, trial)
    assertTemplateUsed(response, f"tasks/{task}/dashboard.html")
    assert "no-store" in response["Cache-Control"]
    assert FeedbackShown.objects.get().kind == "dashboard"
    assert Trial.objects.get().feedback_shown_at


@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize("words", [[], ["<img src=x onerror=alert(1)>"], ["x" * 2000]])
def test_dashboard_escapes_unusual_answer(task, words):
    participant = enrol(create_test_study(build_task_block(task, seconds=10)))
    trial = participant.start().json()
    advance_trial_clock(11)
    assert participant.submit(trial, words, timed_out=True).status_code == 201
    run_jobs()
    for response in (get_dashboard(participant, trial), get_page(participant, "summary/")):
        assert response.status_code == 200
        assert "<img src=x" not in response.text
    assert "Time ran out" in get_dashboard(participant, trial).text


def test_bridge_dashboard_shows_stored_scores():
    participant, trial = create_scored_trial(create_test_study())
    text, values = get_dashboard(participant, trial).text, Score.objects.get().values
    for name in ("divergence", "alignment", "parsimony"):
        assert f'data-score="{name}">{values[name]:.2f}<' in text
        assert FeedbackShown.objects.get().content[name] == values[name]


@pytest.mark.parametrize(("seconds", "is_quoted"), [(30, True), (20, False)])
def test_rat_dashboard_shows_norm_only_at_matching_limit(seconds, is_quoted):
    participant, trial = create_scored_trial(
        create_test_study(build_task_block("rat", seconds=seconds))
    )
    text = get_dashboard(participant, trial).text
    assert "cheese" in text
    assert ("64% of people" in text) == is_quoted


def test_open_trial_hides_solution():
    participant = enrol(create_test_study(build_task_block("rat")))
    trial = participant.start().json()
    pages = [get_page(participant, path) for path in ("", "answers.json")]
    for response in (get_dashboard(participant, trial), *pages):
        assert "cheese" not in response.text


def test_results_are_hidden_from_browser_with_only_recruitment_id():
    study = create_test_study(build_task_block(), LAST_PAGE, platform="link")
    study.platform = "prolific"
    study.save()
    participant, trial = create_scored_trial(study, ["wave", "violin"], "PROLIFIC_PID=a1")
    impostor, other_participant = enrol(study, "PROLIFIC_PID=a1"), enrol(study, "PROLIFIC_PID=b2")
    for other in (impostor, other_participant, ParticipantClient(study)):
        assert get_dashboard(other, trial).status_code == 404
    impostor.client.post(f"/s/{study.slug}/stop/")
    for path in ("", f"?answered={trial['id']}", "summary/", "answers.json", "you/"):
        text = get_page(impostor, path).text
        assert "violin" not in text
        assert participant.enrolment.participant.code not in text
    assert not FeedbackShown.objects.exists()

    impostor.client.post("/code/", {"code": participant.enrolment.participant.code.lower()})
    assert "violin" in get_dashboard(impostor, trial).text
    assert "violin" in get_page(impostor, "summary/").text


def test_feedback_none_hides_scores_after_completion():
    study = create_test_study(build_task_block("rat", feedback="none"))
    participant, trial = create_scored_trial(study, ["dog"])
    assert participant.enrolment.has_ended
    assert get_dashboard(participant, trial).status_code == 403
    assert participant.get_scores(trial).status_code == 403
    summary, download = get_page(participant, "summary/"), get_page(participant, "answers.json")
    assert "dog" in summary.text
    assert not any(word in summary.text for word in ("cheese", "Solved", "Details"))
    assert download.json()["responses"][0]["scores"] is None
    assert "cheese" not in download.text
    assert not FeedbackShown.objects.exists()


def test_feedback_at_end_is_withheld_until_enrolment_ends():
    waves = [{"number": 1}, {"number": 2, "days_after": 7}]
    study = create_test_study(
        build_task_block(feedback="end"), LAST_PAGE | {"wave": 2}, waves=waves
    )
    participant, trial = create_scored_trial(study)
    assert get_dashboard(participant, trial).status_code == 403
    assert get_page(participant, "summary/").status_code == 403
    assert get_page(participant, "answers.json").json()["responses"][0]["scores"] is None
    participant.client.post(f"/s/{study.slug}/stop/")
    assert "Divergence" in get_page(participant, "summary/").text
    assert FeedbackShown.objects.get().kind == "summary"
    assert get_dashboard(participant, trial).status_code == 200
    [row] = get_page(participant, "answers.json").json()["responses"]
    assert row["scores"] == Score.objects.get().values


def test_percentiles_require_twenty_other_real_participants():
    study = create_test_study()
    participant, trial = create_scored_trial(study, ["wave", "violin"])
    others = [create_scored_trial(study, ["wave", "tide"])[0] for _ in range(15)]
    others += [create_scored_trial(study, ["wave", "violin"])[0] for _ in range(5)]
    comparison = get_dashboard(participant, trial).context["dashboard"]["comparison"]
    assert (comparison["people"], comparison["divergence"]["percentile"]) == (20, 87.5)
    for kind in ("preview", "simulated"):
        Participant.objects.filter(pk=others[0].enrolment.participant_id).update(kind=kind)
        assert "other people" not in get_dashboard(participant, trial).text
    Participant.objects.update(kind="real")
    study.arms.bulk_create([study.arms.model(study=study, name=name) for name in "ab"])
    assert "other people" not in get_dashboard(participant, trial).text


def test_percentiles_count_each_participant_once():
    study = create_test_study(
        *(build_task_block("dat", name=f"dat-{number}") for number in range(21))
    )
    participant, trial = create_scored_trial(study)
    repeat_participant = enrol(study)
    for _ in range(21):
        repeat_participant.answer()
    run_jobs()
    assert get_dashboard(participant, trial).context["dashboard"]["comparison"] is None


def test_results_query_count_is_independent_of_trial_count():
    def count_queries(trial_count):
        participant = enrol(create_test_study(build_task_block("rat", count=trial_count)))
        for _ in range(trial_count):
            participant.answer()
        run_jobs()
        with CaptureQueriesContext(connection) as queries:
            for path in ("", "summary/", "answers.json"):
                assert get_page(participant, path).status_code == 200
        return len(queries)

    assert count_queries(1) == count_queries(2)


def test_results_show_notice_and_log_nothing_when_space_changed():
    participant, trial = create_scored_trial(create_test_study())
    Scoring.objects.update(space="another")
    for response in (get_dashboard(participant, trial), get_page(participant, "summary/")):
        assert "cannot be shown at the moment" in response.text
    assert not FeedbackShown.objects.exists()


def test_polled_summary_is_logged_once():
    participant = enrol(create_test_study(build_task_block("rat", count=2)))
    participant.answer()
    run_jobs()
    participant.answer()
    assert [get_page(participant, "summary/").status_code for _ in range(2)] == [202, 202]
    run_jobs()
    assert get_page(participant, "summary/").status_code == 200
    assert FeedbackShown.objects.count() == Trial.objects.count()


def test_results_are_not_pending_after_scoring_fails():
    participant = enrol(create_test_study())
    trial = participant.answer(["wave", "violin"])
    Job.objects.update(status="failed")
    assert "cannot be shown at the moment" in get_dashboard(participant, trial).text
    assert "violin" in get_page(participant, "summary/").text


def test_percentiles_use_only_earliest_trials(monkeypatch):
    monkeypatch.setattr(percentiles, "MIN_PARTICIPANTS", 2)
    monkeypatch.setattr(percentiles, "MAX_TRIALS", 3)
    recompiled_query = compile_select_once(percentiles._query_block_scores.__wrapped__)
    monkeypatch.setattr(percentiles, "_query_block_scores", recompiled_query)
    study = create_test_study(build_task_block("rat"))
    create_scored_trial(create_test_study(build_task_block("rat")), ["milk"])
    for word in ("cheese", "cheese", "cheese", "milk"):
        create_scored_trial(study, [word])
    response = get_dashboard(*create_scored_trial(study, ["milk"]))
    comparison = response.context["dashboard"]["comparison"]
    assert (comparison["people"], comparison["correct"]["mean"]) == (3, 1)


@pytest.mark.parametrize("name", ["400", "403", "403_csrf", "404", "500"])
def test_error_page_renders_without_context(name):
    assert "<h1>" in render_to_string(f"{name}.html")


def test_csrf_failure_page_explains_cause():
    response = Client(enforce_csrf_checks=True).post(f"/s/{create_test_study().slug}/consent/")
    assert (response.status_code, "allow cookies" in response.text) == (403, True)
