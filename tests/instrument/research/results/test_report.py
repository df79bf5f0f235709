"""The statistics of the results page."""

from dataclasses import astuple

import numpy as np
import pytest
from scipy import stats

import scoring
from instrument.research.exports.schema import Selection
from instrument.research.results.report import build_report
from instrument.studies.models import Question, Study
from instrument.studies.services.withdrawal import erase_enrolment, stop_enrolment
from instrument.trials.models import Response, Trial
from instrument.trials.services.flow import start_free_play
from instrument.trials.services.responses import (
    ResponsePayload,
    close_expired_trials,
    submit_response,
)
from participants.models import Participant
from tests.support.admin import create_signed_in_client, get_response_text
from tests.support.studies import (
    advance_trial_clock,
    build_task_block,
    create_test_study,
    enrol,
    run_jobs,
)

pytestmark = pytest.mark.django_db

ANSWERS = [
    (["wave", "song"], ["snow", "oven", "stamp"]),
    (["whale", "piano"], ["soup", "card", "frost"]),
    (["salt", "drum"], ["ice", "cold", "snow"]),
]
TARGETS = [["ocean", "music"], ["winter", "kitchen", "letter"]]


def enrol_and_answer(study, *answers, **data):
    person = enrol(study)
    for words in answers:
        person.answer(words, **data)
    return person


def score_and_report(study, simulated=False):
    run_jobs()
    return build_report(Selection(study, study.scoring, simulated=simulated))


def index_by_title(distributions):
    return {distribution.title: distribution for distribution in distributions}


def test_report_standardises_by_size_and_averages_by_participant():
    study = create_test_study(build_task_block(count=2))
    for answers in ANSWERS:
        enrol_and_answer(study, *answers)
    raw = np.array(
        [
            [scoring.score(*pair).divergence for pair in zip(TARGETS, answers, strict=True)]
            for answers in ANSWERS
        ]
    )
    participant_means = stats.zscore(raw, ddof=1).mean(axis=1)

    divergence = index_by_title(score_and_report(study)["distributions"])["Bridge: divergence"]

    [row] = divergence.rows
    assert astuple(row.mean)[:4] == pytest.approx(
        [0, *stats.ttest_1samp(participant_means, 0).confidence_interval(), 3]
    )
    assert {size: mean.value for _, size, _, mean in divergence.by_size} == pytest.approx(
        {"2×2": raw[:, 0].mean(), "3×3": raw[:, 1].mean()}
    )


def test_report_omits_score_at_sizes_where_it_is_constant():
    items = [{"prompts": ["ocean"], "n": 2}, {"prompts": ["ocean", "music"], "n": 1}]
    item_set = {"slug": "thin", "name": "Thin", "task": "bridge", "citation": "", "items": items}
    study = create_test_study(build_task_block(item_set="thin", count=2), item_sets=[item_set])
    enrol_and_answer(study, ["wave", "fish"], ["wave"])
    results = index_by_title(score_and_report(study)["distributions"])
    assert [*results] == ["Bridge: divergence", "Bridge: alignment"]
    expected = scoring.score(["ocean"], ["wave", "fish"]).divergence
    assert results["Bridge: divergence"].rows[0].mean.value == pytest.approx(expected)


def test_report_excludes_practice_previews_and_simulations_by_default():
    study = create_test_study(build_task_block(practice=True), build_task_block("rat"))
    for kind, word in [("real", "cheese"), ("simulated", "no"), ("preview", "no")]:
        person = enrol_and_answer(study, ["wave", "song"], [word])
        Participant.objects.filter(enrolment=person.enrolment).update(kind=kind)
    for simulated, solved in [(False, 1), (True, 0.5)]:
        results = index_by_title(score_and_report(study, simulated)["distributions"])
        assert results["Remote associates: correct"].rows[0].mean.value == solved
        assert "Bridge: divergence" not in results


def test_flow_and_flags_count_by_arm_and_reflect_erasure():
    study = create_test_study(
        *(build_task_block("rat", arm=arm, count=2) for arm in "ab"), arms=["a", "b"]
    )
    finished = [enrol_and_answer(study, ["cheese"], ["ice"], pastes=1) for _ in range(2)]
    stop_enrolment(enrol_and_answer(study, ["no"]).enrolment)
    enrol(study)

    def get_count_rows():
        results = score_and_report(study)
        return {row.label: row for row in results["flow"] + results["quality"]}

    before = get_count_rows()
    assert (before["Completed"].counts, before["Pasted text"].counts) == ([1, 1, 0], [1, 1, 0])
    assert [before[step].total for step in ("Consented", "Randomised", "Stopped")] == [4, 3, 1]
    erase_enrolment(finished[0].enrolment)
    after = get_count_rows()
    assert [after[step].total for step in ("Randomised", "Erased", "Pasted text")] == [3, 1, 1]


@pytest.mark.parametrize(("draft", "expected"), [([], 0), (["", " "], 0), (["wave", ""], 1)])
def test_flow_counts_expired_trial_as_answer_only_with_words(draft, expected):
    study = create_test_study(build_task_block(seconds=10))
    participant = enrol(study)
    participant.save_draft(participant.start().json(), draft)
    advance_trial_clock(60)
    close_expired_trials()
    report = score_and_report(study)
    totals = {row.label: row.total for row in report["flow"] + report["quality"]}
    assert (totals["Ran out of time"], totals["Gave an answer"]) == (1, expected)
    assert totals["Gave an answer that has no score"] <= expected


def test_gap_is_self_rating_minus_percentile():
    study = create_test_study(build_task_block(ask_self_rating=True))
    for answers in ANSWERS:
        enrol_and_answer(study, answers[0])
    assert not score_and_report(study)["gaps"]
    Trial.objects.update(self_rating=80)
    [row] = index_by_title(score_and_report(study)["gaps"])["Bridge: divergence"].rows
    assert (row.mean.value, row.sd) == (pytest.approx(30), "33.33")


def test_report_includes_summary_scores():
    study = create_test_study(build_task_block("aut"), build_task_block("dat"))
    enrol_and_answer(study, ["a doorstop", "grind it into red paint"], None)
    results = index_by_title(score_and_report(study)["distributions"])
    assert results["Alternative Uses: fluency"].rows[0].mean.value == 2
    assert len(results) == 4


@pytest.mark.parametrize(("seconds", "time"), [(8, "8.0"), (0, "14.6")])
def test_item_table_caps_time_at_limit(seconds, time):
    study = create_test_study(build_task_block("rat", seconds=seconds))
    enrol_and_answer(study, ["cheese"])
    Response.objects.update(browser_ms=None, server_ms=14_600)
    [row] = score_and_report(study)["item_tables"][0].rows
    assert row["time"] == time


def test_accept_solutions_adds_scoring_beside_frozen_one(researcher):
    study = create_test_study(build_task_block("rat", seconds=30), owner=researcher("owner"))
    for word in ("cheese", "Roll", "roll!", "<b>pie</b>"):
        enrol_and_answer(study, [word], browser_ms=4000)
    [row] = score_and_report(study)["item_tables"][0].rows
    assert (row["solved"], row["norm_solved"], row["time"]) == ("25 [5, 70]", "64", "4.0")
    commonest = row["wrong_answers"][0]
    assert (commonest["text"], commonest["count"]) == ("roll", 2)
    client, url = create_signed_in_client(study.owner), f"/admin/studies/study/{study.pk}"
    assert "pie</b" not in get_response_text(client.get(f"{url}/results/"))

    client.post(f"{url}/accept/", {"response": commonest["response"]})
    run_jobs()

    frozen, extended = study.scorings.all()
    assert Study.objects.get().scoring == frozen
    assert "25 [5, 70]" in get_response_text(client.get(f"{url}/results/"))
    assert "75 [30, 95]" in get_response_text(client.get(f"{url}/results/?scoring={extended.pk}"))
    assert "roll (for cottage / swiss / cake)" in get_response_text(client.get(f"{url}/scorings/"))
    assert "1 more accepted" in study.audit_entries.first().action
    client.post(f"{url}/scorings/{extended.pk}/", {"adopt": ""})
    run_jobs()
    assert Study.objects.get().scoring == extended


@pytest.mark.parametrize(
    ("values", "mean"),
    [(["20", "30", ""], 25), (["1e20"], 1e20), (["1e308", "-1e308"], 0), ([""], None)],
)
def test_question_distribution_handles_extreme_numbers(values, mean):
    question = {"name": "age", "kind": "number", "text": "Age?", "required": False}
    study = create_test_study({"name": "ask", "kind": "questionnaire", "questions": [question]})
    for value in values:
        enrol(study).enrolment.question_answers.create(question=Question.objects.get(), value=value)
    means = [question.rows[0].mean.value for question in score_and_report(study)["questions"]]
    assert means == ([] if mean is None else [mean])


def test_report_includes_free_play():
    study = create_test_study()
    Study.objects.update(purpose="play")
    for targets, words in zip(TARGETS, ANSWERS[0], strict=True):
        trial = start_free_play(enrol(study).enrolment, "", targets, len(words))
        submit_response(trial, "", ResponsePayload(words))
    results = score_and_report(study)
    assert {row[0] for row in results["distributions"][0].by_size} == {"free play"}
    assert len(results["item_tables"][0].rows) == 2
