import numpy as np
import pandas as pd
import pytest

from scoring.validation.rat.analysis import BASELINES, FREQUENCY, GEOMETRY, analyse_items

pytestmark = pytest.mark.usefixtures("few_resamples")


@pytest.fixture
def items():
    names = [*GEOMETRY, *FREQUENCY, *BASELINES, "percent_solved", "mean_time"]
    items = pd.DataFrame(np.random.default_rng(1).normal(10, 1, (144, len(names))), columns=names)
    items.loc[:3, "mean_time"] = np.nan
    return items


def test_noise_supports_no_hypothesis(items):
    results = analyse_items(items, seed=0)
    assert (results.h1.pearson.n, results.h2.pearson.n) == (144, 140)
    assert not results.h1.pearson.excludes(0)
    assert not results.h2.spearman.excludes(0)
    assert not results.h3.chance["random_word"].advantage.excludes(0)
    assert not results.difficulty.frequency_advantage.excludes(0)


def test_planted_geometry_supports_all_hypotheses(items):
    items.percent_solved -= items.target_divergence
    items.mean_time += items.target_divergence
    items.simple_alignment += 1
    results = analyse_items(items, seed=0)
    assert results.h1.pearson.high < -0.5
    assert results.h2.spearman.low > 0.5
    assert results.h3.chance["random_word"].advantage.low > 0.5
    assert results.difficulty.frequency_advantage.high < 0


def test_planted_frequency_outperforms_geometry(items):
    items.percent_solved += items.solution_frequency
    assert analyse_items(items, seed=0).difficulty.frequency_advantage.low > 0.2
