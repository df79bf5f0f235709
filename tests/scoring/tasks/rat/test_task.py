"""Tests of Remote Associates marking."""

import pytest

from benchmarks import baseline
from scoring import InvalidResponse
from scoring.tasks import get_task
from scoring.tasks.base import Answer

RAT = get_task("rat")
CUES = ["Swiss", "cake", "cottage"]


@pytest.mark.parametrize(
    ("word", "correct", "near_miss"),
    [
        (" Cheese. ", True, False),
        ("cheeses", False, True),
        ("chese", False, True),
        ("cheees", False, True),
        ("chalk", False, False),
        ("no idea, sorry " * 20, False, False),
    ],
)
def test_score_marks_against_bundled_solution(space, word, correct, near_miss):
    answer = Answer(CUES, [word])
    values = RAT.score(answer, space).values
    assert (values["correct"], values["near_miss"]) == (correct, near_miss)
    assert RAT.find_refusals(answer, space) == []


def test_explicit_solutions_override_bundled_solution(space):
    answers = [Answer(CUES, [word], ["mouse", "Roll"]) for word in ("cheese", "roll", "mice")]
    results = RAT.score_many(answers, space)
    marks = [(result.values["correct"], result.values["near_miss"]) for result in results]
    assert marks == [(False, False), (True, False), (False, True)]
    assert results == [RAT.score(answer, space) for answer in answers]


def test_similarities_match_reference_equations(space):
    cues, word = space.embed(CUES), space.embed(["cheese"])
    values = RAT.score(Answer(CUES, ["cheese"]), space).values
    names = ["simple_alignment", "min_similarity", "max_similarity", "target_divergence"]
    cosines = baseline.cosines(cues, word)
    expected = [cosines.mean(), cosines.min(), cosines.max(), baseline.divergence(cues)]
    assert [values[name] for name in names] == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("words", [[], [""], ["🧀"]])
def test_answer_without_vector_is_incorrect_without_similarity(space, words):
    result = RAT.score(Answer(CUES, words), space)
    assert (result.values["correct"], result.values["simple_alignment"]) == (False, None)
    assert not result.problem


@pytest.mark.parametrize(
    ("answer", "problem"),
    [
        (Answer(["red", "green", "blue"], ["light"]), "solution"),
        (Answer(CUES[:2], ["cheese"], ["cheese"]), "3 cues"),
    ],
)
def test_score_and_check_item_reject_invalid_item(space, answer, problem):
    assert problem in RAT.score(answer, space).problem
    with pytest.raises(InvalidResponse, match=problem):
        RAT.check_item(answer, space)


def test_score_reports_problem_for_oversized_answer(space):
    assert "longer" in RAT.score(Answer(CUES, ["cheese " * 10_000]), space).problem
