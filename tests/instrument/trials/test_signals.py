"""Tests that an erasure concurrent with another request succeeds and leaves no rows."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection, transaction

from instrument.feedback.models import FeedbackShown
from instrument.feedback.services import log_feedback
from instrument.studies.services.withdrawal import erase_enrolment
from instrument.trials.models import Response, Score, Trial
from instrument.trials.services.responses import ResponsePayload, submit_response
from instrument.trials.services.scores import compute_scores, store_scores
from tests.support.studies import build_task_block, create_test_study, enrol, run_jobs

LOCK_WAIT_SECONDS = 0.4


def run_concurrently(first, second):
    """Start `second` after `first` has run but before it commits. Return `second`'s future."""
    is_done, can_commit = threading.Event(), threading.Event()

    def run_first_uncommitted():
        with transaction.atomic():
            first()
            is_done.set()
            can_commit.wait(30)

    def run_and_close_connection(action):
        try:
            return action()
        finally:
            connection.close()

    with ThreadPoolExecutor(2) as pool:
        first_future = pool.submit(run_and_close_connection, run_first_uncommitted)
        is_done.wait(30)
        second_future = pool.submit(run_and_close_connection, second)
        can_commit.wait(LOCK_WAIT_SECONDS)
        can_commit.set()
    first_future.result()
    return second_future


def is_everything_erased():
    return not any(model.objects.exists() for model in (Trial, Response, Score, FeedbackShown))


@pytest.fixture
def participant(transactional_db):
    """Return a participant with one stored response and one open trial."""
    participant = enrol(create_test_study(build_task_block("rat", count=2, seconds=0)))
    participant.closed_trial = participant.answer()
    participant.open_trial = participant.start().json()
    return participant


@pytest.mark.parametrize("write", ["score", "answer", "log"])
def test_erasure_waits_for_concurrent_insert(participant, write):
    enrolment, response = participant.enrolment, Response.objects.get()
    scores = compute_scores([response], enrolment.study.scoring)
    payload = ResponsePayload(["ice"])
    writes = {
        "score": lambda: store_scores(scores),
        "answer": lambda: submit_response(Trial.objects.get(is_open=True), "", payload),
        "log": lambda: log_feedback(response.trial, "dashboard", {}),
    }
    run_concurrently(writes[write], lambda: erase_enrolment(enrolment)).result()
    assert is_everything_erased()


def test_store_scores_skips_concurrently_erased_response(participant):
    enrolment = participant.enrolment
    scores = compute_scores([Response.objects.get()], enrolment.study.scoring)
    run_concurrently(lambda: erase_enrolment(enrolment), lambda: store_scores(scores)).result()
    assert is_everything_erased()


@pytest.mark.parametrize(
    ("route", "status"), [("answer", 404), ("scores", 404), ("dashboard", 404), ("link", 302)]
)
def test_request_during_erasure_finds_nothing(participant, route, status):
    run_jobs()
    enrolment = participant.enrolment
    requests = {
        "answer": lambda: participant.submit(participant.open_trial, ["ice"]),
        "scores": lambda: participant.get_scores(participant.closed_trial),
        "dashboard": lambda: participant.client.get(f"/trials/{participant.closed_trial['id']}/"),
        "link": lambda: participant.client.get(participant.study.get_absolute_url()),
    }
    response = run_concurrently(lambda: erase_enrolment(enrolment), requests[route]).result()
    # A request that starts after the erasure is treated as coming from an unknown browser.
    assert response.status_code in (status, 403) or "I agree" in response.text
    assert is_everything_erased()
