"""Tests of the public bridge scoring functions."""

import dataclasses
import json
import random
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

import scoring
from benchmarks import baseline
from scoring.tasks import TASKS


def generate_answers(space, sizes):
    generator = random.Random(0)
    pool = space.vocabulary[::7]
    samples = [(m, generator.sample(pool, m + n)) for m, n in sizes]
    return [(words[:m], words[m:]) for m, words in samples]


@pytest.mark.parametrize(("m", "n"), [(1, 1), (3, 1), (2, 3), (7, 4), (10, 10), (50, 50)])
def test_score_matches_reference_equations(space, m, n):
    [(target_words, words)] = generate_answers(space, [(m, n)])
    scores = scoring.score(target_words, words, space=space)
    targets, associations = space.embed(target_words), space.embed(words)
    foils = [space.embed(foil) for foil in space.matched_foils.get_words(target_words)]
    unmatched_foils = [space.embed(foil) for foil in space.foils(m)]
    expected = {
        "divergence": baseline.divergence(associations),
        "target_divergence": baseline.divergence(targets),
        "fit": baseline.fit(targets, associations),
        "alignment": baseline.alignment(targets, associations, foils),
        "parsimony": baseline.parsimony(targets, associations),
        "recovery": baseline.recovery(targets, associations, space.vectors),
        "alignment_z": baseline.alignment_z(targets, associations, foils),
        "coverage": baseline.coverage(targets, associations, foils),
        "linkage": baseline.linkage(targets, associations, foils),
        "alignment_unmatched": baseline.alignment(targets, associations, unmatched_foils),
    }
    assert {name: getattr(scores, name) for name in expected} == pytest.approx(expected, abs=1e-4)


def test_score_is_independent_of_batch_and_thread(space):
    sizes = [(1, 1), (3, 1), (2, 3), (5, 5), (12, 9), (12, 12)] * 6
    answers = generate_answers(space, sizes) + [(["Paris", "cat"], ["aardvark", "top-hat"])] * 2
    expected = [scoring.score(*answer, space=space) for answer in answers]
    assert scoring.score_many(answers, space=space) == expected
    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(lambda answer: scoring.score(*answer), answers)) == expected


def test_score_is_independent_of_word_order(space):
    generator = random.Random(0)
    for targets, words in generate_answers(space, [(2, 1), (3, 3), (5, 2), (12, 12)]):
        expected = dataclasses.asdict(scoring.score(targets, words))
        shuffled = (generator.sample(part, len(part)) for part in (targets, words))
        scores = dataclasses.asdict(scoring.score(*shuffled))
        assert sorted(scores.pop("contributions")) == pytest.approx(
            sorted(expected.pop("contributions")), abs=1e-12
        )
        assert scores == pytest.approx(expected, abs=1e-12)


def test_linkage_ranks_bridge_above_restatement(space):
    bridge = scoring.score(["river", "money"], ["bank", "flow"])
    restatement = scoring.score(["river", "money"], ["stream", "cash"])
    assert bridge.linkage > restatement.linkage
    assert scoring.score(["river"], ["bank", "flow"]).linkage is None


def test_score_many_preserves_order_across_batches(space):
    answers = [(["ocean"], ["wave"]), (["ocean"], ["ocean"]), (["music"], ["song"])]
    first, _, last = scoring.score_many(answers)
    results = scoring.score_many(answers * 700)
    assert (results[::3], results[2::3]) == ([first] * 700, [last] * 700)


def test_scores_are_json_values_with_space_and_scorer(space):
    scores = dataclasses.asdict(scoring.score(["ocean", "music"], ["wave", "whale"]))
    json.dumps(scores, allow_nan=False)
    assert scores.keys() >= {column.name for column in TASKS["bridge"].columns}
    assert scores["simple_alignment"] is None
    assert scores["space"] == "associative@637054696bc0"
    assert scores["scorer"] == str(TASKS["bridge"].version)


def test_score_raises_with_refusals(space):
    with pytest.raises(scoring.InvalidResponse, match="oceans") as raised:
        scoring.score(["ocean"], ["wave", "oceans"], space=space)
    assert [(item.index, item.code) for item in raised.value.refusals] == [(1, "target")]


@pytest.mark.parametrize(
    "malformed_row",
    [("ocean", ["wave"]), (["ocean"], "wave"), (["ocean"], [None]), (["ocean"], []), None],
)
def test_score_many_isolates_malformed_row(space, malformed_row):
    error, scores = scoring.score_many([malformed_row, (["ocean"], ["wave"])], space=space)
    assert isinstance(error, scoring.InvalidResponse)
    assert scores.alignment > 0.9


def test_score_is_reproducible_in_subprocess_without_slow_imports(space):
    program = (
        "import scoring, sys; print(scoring.score(['ocean', 'music'], ['aardvark']));"
        "slow = {'django', 'gensim', 'huggingface_hub', 'pandas', 'sklearn', 'scipy'};"
        "assert not slow & sys.modules.keys(), slow & sys.modules.keys()"
    )
    output = subprocess.check_output([sys.executable, "-c", program], text=True)
    assert output.strip() == repr(scoring.score(["ocean", "music"], ["aardvark"]))


def test_score_refuses_repeated_target(space):
    with pytest.raises(scoring.InvalidResponse, match="“ocean” is there twice"):
        scoring.score(["ocean", "Ocean"], ["wave"], space=space)
