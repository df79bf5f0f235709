"""Tests of Alternative Uses scoring with the shipped model."""

import json
from dataclasses import asdict

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scoring.errors import InvalidResponse
from scoring.files import read_answers
from scoring.originality import validity
from scoring.tasks import get_task
from scoring.tasks.base import Answer, Result

AUT = get_task("aut")


def score_originality(space, name, *ideas):
    return [idea["originality"] for idea in AUT.score(Answer([name], ideas), space).words]


def summarise_answers(space, answers):
    payloads = [json.dumps(asdict(result)) for result in AUT.score_many(answers, space)]
    return AUT.summarise_sample(
        answers, [Result(**json.loads(payload)) for payload in payloads], space
    )


@pytest.mark.parametrize(
    ("name", "usual", "unusual"),
    [
        ("brick", "build a house", "grind it into powder to make blush"),
        ("knife", "cut food", "a sundial"),
        ("umbrella", "keep the rain off", "turn it upside down as a boat for a cat"),
    ],
)
def test_originality_is_higher_for_unusual_use(space, name, usual, unusual):
    low, high = score_originality(space, name, usual, unusual)
    assert 1 <= low < high - 0.7
    assert high <= 5


@pytest.mark.parametrize(
    "salad", ["purple democracy sandwich gravel whisper", "tuesday elephant fiscal ladder of moist"]
)
def test_score_reports_problem_for_word_salad(space, salad):
    result = AUT.score(Answer(["brick"], [salad]), space)
    assert result.problem == validity.INCOHERENT_TEXT
    assert set(result.values.values()) == {None}


def test_originality_ignores_leading_emoji(space):
    plain, with_emoji = score_originality(space, "brick", "draw with it", "✏️you can draw with it")
    assert plain == with_emoji


def test_score_ignores_filler_words(space):
    padded = "Well, I think you could basically use the brick as a very creative doorstop, I guess"
    plain, padded = AUT.score(Answer(["brick"], ["doorstop", padded]), space).words
    assert plain == padded


def test_originality_is_independent_of_batch(space):
    ideas = ["doorstop", "hat", "bookend", "warm a bed", "a ramp for toy cars", "crack nuts"]
    expected = [score_originality(space, "brick", idea)[0] for idea in ideas]
    assert score_originality(space, "brick", *ideas) == pytest.approx(expected, abs=1e-5)


def test_score_averages_valid_ideas(space):
    result = AUT.score(Answer(["brick"], ["doorstop", "idk", "", "crack nuts"]), space)
    first, second, third, fourth = result.words
    assert (second["problem"], third["problem"]) == (validity.NO_USE, validity.BLANK)
    assert result.values == {
        "originality": pytest.approx((first["originality"] + fourth["originality"]) / 2),
        "elaboration": 1.5,
        "new_object": False,
    }


def test_score_flags_new_object(space):
    names = ["paperclip", "A Paper Clip", "trombone"]
    known, respelt, new = AUT.score_many([Answer([name], ["earring"]) for name in names], space)
    assert known == respelt
    assert (known.values["new_object"], new.values["new_object"]) == (False, True)


@pytest.mark.parametrize("prompts", [[], [" "], ["brick", "box"], ["x" * 101]])
def test_check_item_requires_one_object_name(space, prompts):
    with pytest.raises(InvalidResponse):
        AUT.check_item(Answer(prompts, []))
    assert "object" in AUT.score(Answer(prompts, ["hat"]), space).problem


def test_summary_is_equal_for_rows_and_whole_response(space):
    ideas = ["doorstop", "use it as a door stop", "build a house", "building houses"]
    ideas += ["nail file", "?"]
    rows = summarise_answers(space, [Answer(["Brick"], [idea], person="a") for idea in ideas])
    [whole] = summarise_answers(space, [Answer(["brick"], ideas[::-1], person="a")])
    assert all(row == pytest.approx(whole) for row in rows)
    assert (whole["fluency"], whole["rarity"]) == (3, None)


def test_flexibility_counts_idea_categories(space):
    narrow, broad = summarise_answers(
        space,
        [
            Answer(["brick"], ["build a house", "build a wall", "build a garage"], person="a"),
            Answer(["brick"], ["build a house", "weapon", "paperweight"], person="b"),
        ],
    )
    assert (narrow["fluency"], narrow["flexibility"]) == (3, 1)
    assert (broad["fluency"], broad["flexibility"]) == (3, 3)


def test_summary_groups_by_object_and_person(space):
    shared, _, other_object, anonymous, no_ideas, listed = summarise_answers(
        space,
        [
            Answer(["brick"], ["doorstop"], person="a"),
            Answer(["brick"], ["make doorstops"], person="b"),
            Answer(["shoe"], ["doorstop"], person="a"),
            Answer(["brick"], ["doorstop"]),
            Answer(["brick"], [], person="c"),
            Answer(["box"], ["bed\nhat"], person="d"),
        ],
    )
    assert shared["rarity"] == pytest.approx(1 / 3)
    assert other_object["rarity"] is None
    assert (no_ideas["fluency"], no_ideas["originality_mean"]) == (0, None)
    assert set(anonymous.values()) == set(listed.values()) == {None}


@pytest.mark.parametrize(
    ("text", "person"),
    [
        ("id,item,response\n7,brick,hat", "7"),
        ("item,response\nbrick,hat", ""),
        ("prompt,response\nbrick,hat", ""),
    ],
)
def test_read_answers_accepts_headers_of_other_scorers(tmp_path, text, person):
    (tmp_path / "uses.csv").write_text(text)
    [answer] = read_answers(tmp_path / "uses.csv", AUT).answers
    assert ([*answer.prompts], [*answer.words], answer.person) == (["brick"], ["hat"], person)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(name=st.sampled_from(["brick", "ë"]) | st.text(max_size=8), text=st.text(max_size=40))
def test_score_is_in_range_or_has_problem_for_any_text(space, name, text):
    answer = Answer([name], [text, f"hang {text}"], person="a")
    result = AUT.score(answer, space)
    assert result.problem or 1 <= result.values["originality"] <= 5
    assert not AUT.find_refusals(answer, space)
    assert len(AUT.summarise_sample([answer], [result], space)) == 1


def test_originality_is_scored_for_sentence_of_rare_words(space):
    idea = "grind it into a pigment for the fresco on a monastery ceiling"
    assert (
        score_originality(space, "brick", idea)[0]
        > score_originality(space, "brick", "build a wall")[0]
    )


def test_commas_make_a_list_only_outside_separate_entries(space):
    ideas = ["throw into air, stand under, hit head", "doorstop; paperweight"]
    from_file = AUT.score(Answer(["brick"], ideas), space)
    entered = AUT.score(Answer(["brick"], ideas, has_separate_entries=True), space)
    assert [idea["problem"] for idea in from_file.words] == [validity.LIST] * 2
    assert [idea["problem"] for idea in entered.words] == ["", validity.LIST]


def test_group_duplicates_agrees_with_fluency(space):
    answer = Answer(
        ["brick"], ["doorstop", "", "a hat", "door stops", "idk", "make a hat"], person="a"
    )
    groups = AUT.group_duplicates(answer, AUT.score(answer, space))
    assert sorted(groups) == [[0, 3], [2, 5]]
    assert summarise_answers(space, [answer])[0]["fluency"] == len(groups)
