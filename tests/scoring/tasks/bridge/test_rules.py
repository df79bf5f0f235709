"""Tests of the bridge's word rules."""

import pytest

from scoring.tasks import get_task
from scoring.tasks.base import Answer

BRIDGE = get_task("bridge")


@pytest.mark.parametrize(
    "pair",
    [
        *("oceanic/ocean", "musical/music", "doggy/dog", "moonlit/moon", "breadcrumbs/bread"),
        *("theater/theatre", "Sunny!/sun", "ice cream/ice", "toothbrush/teeth", "tvs/tv"),
    ],
)
def test_find_refusals_refuses_form_of_target(space, pair):
    word, target = pair.split("/")
    answer = Answer(["law", target], ["salt", word])
    [refusal] = BRIDGE.find_refusals(answer, space)
    assert (refusal.index, refusal.code) == (1, "target")
    assert f"“{target}”, which is one of the targets" in refusal.reason
    assert BRIDGE.score(answer, space, any_text=True).problem == refusal.reason


@pytest.mark.parametrize(
    "pair",
    [
        *("carpet/car", "letter/let", "number/numb", "tower/tow", "coward/cow", "surface/surf"),
        *("crew/crow", "home/homeless", "lunar/moon"),
    ],
)
def test_find_refusals_accepts_distinct_word(space, pair):
    word, target = pair.split("/")
    assert BRIDGE.find_refusals(Answer([target], [word]), space) == []


def test_derived_forms_of_associations_are_not_repeats(space):
    assert BRIDGE.find_refusals(Answer(["law"], ["sun", "sunny"]), space) == []


def test_any_text_phrase_may_contain_target(space):
    answer = Answer(["beach"], ["a walk on the beach"])
    assert BRIDGE.score(answer, space, any_text=True).problem == ""


def test_find_refusals_distinguishes_names_from_unknown_words(space):
    words = ["Paris", "New York", "Einstein's", "asdfgh", "TV", "wifi", "Christmas", "Mondays"]
    refusals = BRIDGE.find_refusals(Answer(["law"], words), space)
    assert [refusal.code for refusal in refusals] == ["name", "name", "name", "unknown_word"]
    assert refusals[0].reason == "“paris” is a name. Use an ordinary word."
