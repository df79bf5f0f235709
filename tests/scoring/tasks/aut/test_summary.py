"""Tests of the per-person Alternative Uses summary."""

import numpy as np
import pytest

from scoring.tasks.aut.summary import MAX_CLUSTERED_IDEAS, summarise_people

DEGREES = {"wall": 0, "walls": 5, "house": 45, "paint": 150}
RADIANS = {key: np.radians(angle) for key, angle in DEGREES.items()}
VECTORS = {key: np.array([np.cos(angle), np.sin(angle)]) for key, angle in RADIANS.items()}


def test_summarise_people_matches_worked_example():
    people = {
        "a": {"wall": [1.0], "walls": [2.0], "house": [2.5], "paint": [5.0]},
        "b": {"wall": [1.0, 1.0]},
        "c": {"walls": [2.0]},
        "d": {},
    }
    summaries = summarise_people(people, VECTORS)
    assert summaries["a"] == {
        "fluency": 3,
        "originality_mean": 3.0,
        "originality_top3": 3.0,
        "flexibility": 2,
        "rarity": pytest.approx((1 / 4 + 3 / 4 + 3 / 4) / 3),
    }
    assert list(summaries["b"].values()) == [1, 1.0, None, 1, 0.5]
    assert list(summaries["d"].values()) == [0, None, None, 0, None]


def test_summarise_people_skips_clustering_above_limit():
    ideas = {str(number): [2.0] for number in range(MAX_CLUSTERED_IDEAS + 1)}
    summary = summarise_people({"a": ideas}, {})["a"]
    assert (summary["fluency"], summary["flexibility"]) == (MAX_CLUSTERED_IDEAS + 1, None)
