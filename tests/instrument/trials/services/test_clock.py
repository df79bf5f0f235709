"""Tests of a trial's timing when the server's clock changes or the prompts arrive late."""

import pytest

from instrument.trials.models import Response, Trial
from instrument.trials.services.responses import close_expired_trials
from tests.support.studies import advance_trial_clock, build_task_block, create_test_study, enrol

pytestmark = pytest.mark.django_db


@pytest.fixture
def participant():
    return enrol(create_test_study(build_task_block("rat", seconds=15)))


@pytest.mark.parametrize("regression_seconds", [8, 3600])
def test_clock_regression_adds_no_time(participant, regression_seconds):
    trial = participant.start().json()
    advance_trial_clock(10)
    participant.save_draft(trial, ["che"], browser_ms=10_000)
    advance_trial_clock(-regression_seconds)
    resumed = participant.start().json()
    assert 0 < resumed["seconds_left"] <= 5
    assert 10 <= resumed["seconds_used"] < 15


def test_sweeper_closes_trial_on_time_after_clock_regression(participant):
    participant.start()
    advance_trial_clock(-3600)
    close_expired_trials()
    assert Trial.objects.get().is_open
    advance_trial_clock(21)
    close_expired_trials()
    assert Response.objects.get().timed_out


def test_response_time_survives_clock_regression(participant):
    trial = participant.start().json()
    advance_trial_clock(-3600)
    participant.submit(trial, ["cheese"], browser_ms=9000)
    assert 9000 <= Response.objects.get().server_ms < 15_000


@pytest.mark.parametrize("was_swept", [False, True])
def test_response_after_delayed_start_is_in_time(participant, was_swept):
    trial = participant.start().json()
    advance_trial_clock(11 + 10)
    if was_swept:
        close_expired_trials()
    response = participant.submit(trial, ["cheese"], browser_ms=10_000)
    assert response.json() == {"late": False, "timed_out": False}
    assert Response.objects.get(counts=True).server_ms >= 21_000


def test_only_first_draft_postpones_deadline(participant):
    trial = participant.start().json()
    advance_trial_clock(11)
    participant.save_draft(trial, [""], browser_ms=0)
    advance_trial_clock(10)
    close_expired_trials()
    assert participant.save_draft(trial, ["che"], browser_ms=0).status_code == 200
    assert 0 < participant.start().json()["seconds_left"] <= 5


def test_understated_browser_time_gains_at_most_start_delay(participant):
    trial = participant.start().json()
    advance_trial_clock(15 + 15 + 6)
    assert participant.save_draft(trial, ["che"], browser_ms=0).status_code == 409
    assert participant.submit(trial, ["cheese"], browser_ms=1).json()["late"]


def test_timeout_after_device_sleep_is_flagged(participant):
    trial = participant.start().json()
    advance_trial_clock(16)
    response = participant.submit(trial, ["che"], browser_ms=3000, timed_out=True)
    assert response.json() == {"late": False, "timed_out": True}
