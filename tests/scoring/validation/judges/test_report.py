import math

import pytest

from scoring.reports import write_report
from scoring.validation.judges.endpoints import Judge
from scoring.validation.judges.experiments import plan_trials
from scoring.validation.judges.report import build_report
from scoring.validation.rat.items import score_items

pytestmark = pytest.mark.usefixtures("few_resamples")


@pytest.fixture
def run_judges(space, server, tmp_path):
    items = {", ".join(item.cues): item for item in score_items(space).itertuples()}

    def build_reply(model, prompt):
        item = items[prompt.splitlines()[0].removeprefix("Target words: ")]
        rating = round(25 * item.simple_alignment) - 3
        letter = "A" if f"A) {item.solutions[0]}\n" in prompt else "B"
        word = item.solutions[0] if item.percent_solved > 30 else "gravel"
        if model == "random":
            rating, letter, word = len(prompt) % 7 + 1, "A", "gravel"
        if model == "unreadable":
            return "?!"
        return str(rating) if "Rate how" in prompt else letter if "A or B" in prompt else word

    def run_judges(*models, repeats=1):
        server.answer = build_reply
        report = build_report(
            space,
            0,
            judges=[Judge(model, server.url) for model in models],
            all_items=False,
            repeats=repeats,
            temperature=None,
            log_path=tmp_path / "replies.jsonl",
        )
        write_report(report, tmp_path)
        return report.figures

    return run_judges


def test_report_distinguishes_accurate_from_random_judge(run_judges):
    figures = run_judges("accurate", "random", "duplicate")
    accurate, random = figures["judges"]["accurate"], figures["judges"]["random"]
    assert accurate.rating_alignment.low > 0.9
    assert accurate.paired_accuracy.value == 1
    assert accurate.solved_people.low > 0.6
    assert not random.rating_alignment.excludes(0)
    assert random.paired_chose_a.value == 1
    assert not random.paired_accuracy.excludes(0.5)
    assert random.solved_exact.value == 0
    unrelated, identical, _ = figures["agreement"]
    assert (identical.rating_r.value, identical.solving_kappa.value) == pytest.approx((1, 1))
    assert unrelated.paired_kappa.value == pytest.approx(0)


def test_unreadable_replies_are_counted_and_not_scored(run_judges):
    result = run_judges("unreadable")["judges"]["unreadable"]
    assert result.unreadable == {"rating": 50, "paired": 50, "solving": 50}
    assert math.isnan(result.paired_accuracy.value)


def test_extra_repeat_sends_only_new_requests(run_judges, server):
    run_judges("accurate")
    result = run_judges("accurate", repeats=2)["judges"]["accurate"]
    assert len(server.requests) == 2 * 3 * 50
    assert (result.replies, result.solved_exact.n, result.same_on_repeat["rating"]) == (100, 50, 1)


def test_foil_is_never_a_cue_or_solution(space):
    vocabulary = ["cottage", "swiss", "cake", "cheese", "gravel"]
    trials = plan_trials(score_items(space).head(1), vocabulary, repeats=30, seed=0)
    assert {trial.foil for trial in trials} == {"gravel"}
    assert {trial.solution_first for trial in trials} == {True, False}
