import pandas as pd
import pytest

from scoring import metrics
from scoring.validation.humans import constructed

pytestmark = pytest.mark.usefixtures("few_resamples")


def test_unrelated_answers_are_at_chance_only_against_matched_foils(space, monkeypatch):
    monkeypatch.setattr(constructed, "CHANCE_ANSWER_COUNT", 150)
    levels = constructed.measure_chance_levels(space, seed=0)
    assert [(level.targets, level.words) for level in levels] == list(constructed.CHANCE_KINDS)
    assert all(0.42 < level.alignment < 0.62 for level in levels)
    assert levels[0].alignment_unmatched > 0.8


def test_linkage_ranks_bridges_above_restatements(space):
    results = constructed.compare_with_restatements(space, seed=0)
    assert results.scored >= 50
    assert results.win_rate["linkage"].value >= 0.85
    assert results.win_rate["coverage"].value < 0.5


def test_rare_categories_rank_below_unrelated_words(space):
    unrelated = space.embed(["cat", "thimble", "law", "moon", "egg", "war", "piano"])
    people = pd.Series([0, float(metrics.divergence(unrelated))])
    assert list(constructed.rank_rare_categories(people, space).values()) == [50] * 10
