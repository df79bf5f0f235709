"""Tests of each task's meter and dashboard data."""

import random

import pytest

from scoring.tasks import TASKS, get_feedback
from scoring.tasks.base import Answer
from scoring.tasks.feedback import compute_percentile

NOUNS = ["cat", "dog", "volcano", "spoon", "opera", "algebra", "moss", "fear"]


def explain_answer(task, answer, space):
    feedback = get_feedback(task)
    return feedback.explain_result(answer, feedback.task.score(answer, space), space)


def explain_bridge(targets, words, space):
    return explain_answer("bridge", Answer(targets.split(), words.split()), space)


@pytest.mark.parametrize(
    ("value", "sample", "expected"),
    [(1, [1, 1, 1], 50), (2, [1, 2, 3, 4], 37.5), (5, [1, 2], 100), (1 + 1e-9, [1, 0], 75)],
)
def test_compute_percentile_returns_mid_rank(value, sample, expected):
    assert compute_percentile(value, sample) == expected


@pytest.mark.parametrize("seed", range(25))
def test_bridge_meter_and_dashboard_match_score(space, seed):
    generator = random.Random(seed)
    m, n = generator.randint(1, 6), generator.randint(1, 6)
    words = generator.sample(space.vocabulary[:5000], m + n)
    answer, feedback = Answer(words[:m], words[m:], n=n), get_feedback("bridge")
    result = feedback.task.score(answer, space)
    context, meter = (
        feedback.explain_result(answer, result, space),
        feedback.read_meter(answer, space),
    )

    assert meter.values == {name: result.values[name] for name in context["measures"]}
    assert ("parsimony" in meter.values) == (m > 1 and n > 1)
    assert (meter.verdict, meter.unreached) == (context["verdict"], context["verdict"].unreached)
    worse_count = sum(fit < result.values["fit"] - 1e-6 for fit in context["foils"]["fits"])
    assert worse_count / 100 == result.values["alignment"]
    if min(m, n) > 1:
        contributions = [share["contribution"] for share in context["shares"]]
        assert contributions == pytest.approx([word["contribution"] for word in result.words])
    machine = feedback.task.score(Answer(answer.prompts, context["machine_words"], n=n), space)
    assert machine.values["alignment"] > 0.9


def test_bridge_dashboard_gives_no_share_to_redundant_word(space):
    context = explain_bridge("ocean music", "sea seashell song", space)
    assert [share["word"] for share in context["shares"] if not share["of_largest"]] == ["seashell"]
    assert context["idle_words"] == []
    assert context["measures"]["parsimony"]["ceiling"] == pytest.approx(2 / 3)


def test_bridge_tip_connects_unreached_target_to_reached_one(space):
    context = explain_bridge("ocean lawyer", "sea tide", space)
    assert context["verdict"].unreached == ["lawyer"]
    assert context["tip"] == {
        "kind": "connect",
        "word": "tide",
        "target": "lawyer",
        "other": "ocean",
    }


def test_bridge_tip_names_closest_pair(space):
    tip = explain_bridge("ocean", "ship shore seashore", space)["tip"]
    assert (tip["kind"], tip["first"], tip["second"]) == ("vary", "shore", "seashore")


def test_machine_answer_connects_targets_without_their_stems(space):
    words = explain_bridge("music ocean", "wave song tide drum", space)["machine_words"]
    assert len(set(words)) == 4
    assert not [word for word in words if "music" in word or "ocean" in word]
    assert explain_bridge("music ocean", " ".join(words), space)["verdict"].level == "works"


def test_dat_dashboard_compares_with_people(space):
    def get_position(words):
        return explain_answer("dat", Answer([], words.split()), space)["divergence"]["position"]

    assert get_position("cat dog horse cow pig sheep goat") == "below"
    assert get_position("cat thimble law moon egg war piano") != "below"


def test_bridge_meter_scores_and_suggests_only_valid_words(space):
    answer = Answer(["ocean", "music"], ["sea", "", "violinn", "musicc", "seas"], n=5)
    meter = get_feedback("bridge").read_meter(answer, space)
    assert [(box.status, box.suggestion) for box in meter.boxes] == [
        ("accepted", None),
        ("empty", None),
        ("refused", "violin"),
        ("refused", None),
        ("refused", None),
    ]
    assert (meter.values["divergence"], meter.values["parsimony"]) == (None, None)


def test_dat_dashboard_statuses_and_distances_match_score(space):
    answer = Answer([], ["cat", "justise", *NOUNS], n=10)
    context = explain_answer("dat", answer, space)
    statuses = [box.status for box in context["boxes"]]
    assert statuses == ["accepted", "refused", "refused", *["accepted"] * 6, "spare"]
    distances = [distance for row in context["distances"] for distance in row["to_earlier"]]
    assert len(distances) == 21
    assert sum(distances) / 21 == pytest.approx(context["divergence"]["value"], abs=1e-5)
    assert (context["tip"]["first"], context["tip"]["second"]) == ("cat", "dog")
    meter = get_feedback("dat").read_meter(answer, space)
    assert meter.values == {"divergence": context["divergence"]["value"]}


def test_rat_dashboard_ranks_answer_and_solution_above_random(space):
    context = explain_answer("rat", Answer(["cottage", "swiss", "cake"], ["Bread "]), space)
    closeness = context["closeness"]
    assert (context["word"], context["solution"]) == ("bread", "cheese")
    assert closeness["random"] < closeness["answer"]
    assert closeness["random"] < closeness["solution"]


def test_aut_dashboard_excludes_unscored_ideas_from_best(space):
    ideas = ["build a wall", "asdfgh", "grind it into pigment for paint", ""]
    context = explain_answer("aut", Answer(["brick"], ideas), space)
    assert [idea["text"] for idea in context["best"]] == [ideas[2], ideas[0]]
    assert [bool(idea["problem"]) for idea in context["ideas"]] == [False, True, False]


@pytest.mark.parametrize("task", TASKS)
def test_read_meter_returns_result_only_for_bridge_and_dat(space, task):
    meter = get_feedback(task).read_meter(Answer(["ocean"], ["wave"]), space)
    assert (meter is not None) == (task in ("bridge", "dat"))
