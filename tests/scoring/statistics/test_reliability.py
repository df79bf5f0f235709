import numpy as np
import pytest

from scoring.statistics.reliability import estimate_reliability


def make_scores(seed, people, items):
    """Return scores with equal ability and noise variance: k items have reliability k / (k + 1)."""
    normal = np.random.default_rng(seed).normal
    return normal(size=(people, 1)) + 3 * normal(size=items) + normal(size=(people, items))


@pytest.mark.parametrize("seed", range(5))
def test_reliability_equals_cronbachs_alpha_for_complete_data(seed):
    table = make_scores(seed, 20, 5)
    alpha = 5 / 4 * (1 - table.var(axis=0).sum() / table.sum(axis=1).var())
    people, items = np.indices(table.shape).reshape(2, -1)
    assert estimate_reliability(people, items, table.ravel()).value == pytest.approx(alpha)


def test_reliability_is_unbiased_for_sampled_items():
    table, rng = make_scores(0, 2000, 40), np.random.default_rng(1)
    people = np.repeat(np.arange(2000), 4)
    items = np.concatenate([rng.choice(40, 4, replace=False) for _ in range(2000)])
    result = estimate_reliability(people, items, table[people, items])
    assert result.low < 0.8 < result.high < result.low + 0.04


def test_reliability_is_nan_for_one_item():
    assert np.isnan(estimate_reliability(np.arange(6), np.ones(6), np.arange(6.0)).value)
