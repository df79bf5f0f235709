"""Tests of bridge validation and scoring."""

import pytest

from scoring import InvalidResponse
from scoring.tasks import get_task
from scoring.tasks.base import Answer

BRIDGE = get_task("bridge")
TARGETS = ["ocean", "mouse"]


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        (["wave", "ice cream"], []),
        (["Ocean!", "mice"], [(0, "target"), (1, "target")]),
        (["ran", "running"], [(1, "repeat")]),
        (["wave", "WAVE"], [(1, "repeat")]),
        (["asdfgh", "dog piano"], [(0, "unknown_word"), (1, "unknown_word")]),
        ([" ", "wave"], [(0, "empty")]),
        (["wave"], [(1, "empty")]),
        (["wave", "a" * 101], [(1, "too_long")]),
        (["wave", "cat", "salt"], [(2, "too_many")]),
    ],
)
def test_score_has_problem_only_if_words_are_refused(space, words, expected):
    answer = Answer(TARGETS, words, n=2)
    refusals = BRIDGE.find_refusals(answer, space)
    assert [(refusal.index, refusal.code) for refusal in refusals] == expected
    result = BRIDGE.score(answer, space)
    assert bool(result.problem) == bool(expected)
    assert all(value is None for value in result.values.values()) == bool(expected)


@pytest.mark.parametrize(
    ("words", "problem"),
    [
        (["Jacques Cousteau"], ""),
        (["oceans"], "targets"),
        (["Nemo", "nemo"], "already"),
        (["🐟"], "scoring model"),
    ],
)
def test_any_text_disables_only_dictionary_check(space, words, problem):
    result = BRIDGE.score(Answer(TARGETS, words), space, any_text=True)
    assert problem in result.problem
    assert bool(result.problem) == bool(problem)


def test_contributions_align_with_input_words(space):
    result = BRIDGE.score(Answer(TARGETS, ["sea", "", "rat", "algebra"]), space)
    sea, blank, rat, algebra = (word["contribution"] for word in result.words)
    assert min(sea, rat) > 0.05
    assert (blank, algebra) == (None, 0)
    assert result.values["parsimony_ceiling"] == 2 / 3


@pytest.mark.parametrize(
    "answer", [Answer(TARGETS, ["wave"] * 10_000), Answer(["wave"] * 10_000, ["sea"])]
)
def test_score_reports_short_problem_for_oversized_answer(space, answer):
    assert BRIDGE.score(answer, space).problem.endswith("not 10,000.")


@pytest.mark.parametrize(
    ("targets", "n"), [([], 1), (["cat", "Cat"], 1), (["cat", ""], 1), (["🐟"], 1), (["cat"], 51)]
)
def test_check_item_rejects_invalid_item(space, targets, n):
    BRIDGE.check_item(Answer(["Paris", "cat"], [], n=3), space)
    with pytest.raises(InvalidResponse):
        BRIDGE.check_item(Answer(targets, [], n=n), space)


def test_score_headline_matches_score_except_skipped_scores(space):
    answer = Answer(TARGETS, ["sea", "rat"])
    values = BRIDGE.score(answer, space).values
    skipped = {"recovery": None, "alignment_unmatched": None}
    assert BRIDGE.score_headline(answer, space).values == values | skipped
    assert "targets" in BRIDGE.score_headline(Answer(TARGETS, ["mice"]), space).problem


@pytest.mark.parametrize(
    ("answer", "problem"),
    [
        (Answer(TARGETS, ["sea", "???"]), "“???” is not a word."),
        (Answer(["ocean", "-"], ["sea"]), "A target is blank, or only punctuation."),
    ],
)
def test_score_rejects_punctuation_only_words(space, answer, problem):
    assert BRIDGE.score(answer, space, any_text=True).problem == problem
