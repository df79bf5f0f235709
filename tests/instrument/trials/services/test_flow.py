"""Tests of advancing through blocks and waves, and of rescoring."""

from datetime import timedelta

import pytest
from django.utils import timezone

from instrument.studies.forms import QuestionnaireForm
from instrument.studies.models import Enrolment, Payment, QuestionAnswer
from instrument.studies.selectors import get_completion_code
from instrument.studies.services.lifecycle import open_study
from instrument.trials.services.flow import advance_to_current_block, complete_page_block
from instrument.trials.services.rescore import request_rescoring
from tests.support.studies import (
    ParticipantClient,
    build_task_block,
    create_test_study,
    enrol,
    run_jobs,
)

pytestmark = pytest.mark.django_db

PAGE = {"name": "welcome", "kind": "instructions"}
QUESTIONS = {
    "name": "questions",
    "kind": "questionnaire",
    "questions": [
        {"name": "age", "kind": "number", "text": "Age?", "minimum": 18},
        {"name": "fun", "kind": "likert", "text": "Fun?", "options": "No\nA bit\nYes"},
        {"name": "more", "kind": "text", "text": "More?", "required": False},
    ],
}


def test_start_trial_skips_text_but_not_questionnaire():
    participant = enrol(create_test_study(PAGE, QUESTIONS, build_task_block()))
    assert participant.start().status_code == 409
    block = advance_to_current_block(participant.enrolment)
    assert not QuestionnaireForm(block, {"q-age": "17", "q-fun": "3"}).is_valid()
    form = QuestionnaireForm(block, {"q-age": "30", "q-fun": "3"})
    assert form.is_valid()
    for _ in range(2):
        complete_page_block(participant.enrolment, block, "browser", form)
    stored = QuestionAnswer.objects.values_list("question__name", "value")
    assert sorted(stored) == [("age", "30"), ("fun", "3"), ("more", "")]
    participant.answer()
    assert participant.start().status_code == 204


def test_start_trial_with_block_id_skips_no_text():
    study = create_test_study(build_task_block(), PAGE, build_task_block("rat"))
    participant = enrol(study)
    participant.answer()
    assert participant.start(block=study.blocks.first().pk).status_code == 204
    assert advance_to_current_block(participant.enrolment).name == "welcome"


def test_sampled_blocks_never_repeat_item():
    study = create_test_study(
        *(build_task_block(name=name, selection="sampled") for name in ("one", "two"))
    )
    orders = set()
    for _ in range(8):
        participant = enrol(study)
        first, second = participant.answer()["n"], participant.answer()["n"]
        orders.add((first, second))
    assert orders == {(2, 3), (3, 2)}


def test_next_wave_opens_on_schedule_and_each_wave_is_paid_once():
    study = create_test_study(
        build_task_block(),
        build_task_block("rat", wave=2),
        platform="prolific",
        waves=[{"number": 1}, {"number": 2, "days_after": 7}],
    )
    study.waves.filter(number=2).update(completed_code="SECOND")
    participant = enrol(study, "PROLIFIC_PID=abc")
    assert get_completion_code(participant.enrolment) == ""
    participant.answer()
    assert participant.start().status_code == 204
    assert get_completion_code(participant.enrolment) == "DONE"
    assert participant.enrolment.wave_opens_at > timezone.now() + timedelta(days=6.9)
    Enrolment.objects.update(wave_opens_at=timezone.now())
    participant.query = "wave=2&PROLIFIC_PID=abc"
    participant.consent()
    assert participant.answer()["task"] == "rat"
    assert participant.enrolment.status == "completed"
    assert get_completion_code(participant.enrolment) == "SECOND"
    payments = Payment.objects.values_list("wave__number", "recruitment_id")
    assert sorted(payments) == [(1, "abc"), (2, "abc")]


def test_rescoring_with_extra_solutions_keeps_original_scores():
    study = create_test_study(build_task_block("rat"))
    participant = enrol(study)
    trial = participant.answer(["brie"])
    run_jobs()
    stored = participant.enrolment.trials.get()
    request_rescoring(study, "minilm", {stored.item_key: ["brie"]}, adopt=False)
    run_jobs()
    scores = stored.responses.get().scores.order_by("scoring")
    assert [score.values["correct"] for score in scores] == [False, True]
    assert participant.get_scores(trial).json()["correct"] is False
    request_rescoring(study, "minilm", {stored.item_key: ["brie"]}, adopt=True)
    run_jobs()
    assert (scores.all().count(), participant.get_scores(trial).json()["correct"]) == (2, True)


def test_new_scorer_pauses_study_until_rescored():
    study = create_test_study(build_task_block(count=2))
    participant = enrol(study)
    participant.answer()
    run_jobs()
    study.scorings.update(scorer="0")
    open_study(study)
    assert (participant.start().status_code, ParticipantClient(study).consent().status_code) == (
        403,
        403,
    )
    request_rescoring(study, "minilm", {}, adopt=True)
    run_jobs()
    assert participant.start().status_code == 200
    assert [scoring.scores.count() for scoring in study.scorings.all()] == [1, 1]
