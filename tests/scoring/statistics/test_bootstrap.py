import math

import numpy as np
import pytest
from scipy import stats

from scoring.statistics.bootstrap import (
    bootstrap_correlation,
    bootstrap_proportion,
    bootstrap_statistic,
)


def test_correlation_interval_matches_fisher_interval(noise):
    x, y = noise[0], 0.6 * noise[0] + 0.8 * noise[1]
    result, expected = bootstrap_correlation(x, y, seed=0), stats.pearsonr(x, y)
    assert result.low < 0.6 < result.high
    assert (result.low, result.high) == pytest.approx(expected.confidence_interval(), abs=0.015)
    assert result.p < 1e-10


def test_identical_units_get_no_zero_width_interval():
    assert str(bootstrap_statistic(np.mean, [7, 7, 7, 7], seed=0)) == "7.000"
    assert format(bootstrap_proportion([0] * 50 + [math.nan], seed=0), ".1%") == "0.0% [0.0%, 7.1%]"
    assert format(bootstrap_proportion([1] * 50, seed=0), ".1%") == "100.0% [92.9%, 100.0%]"


def test_correlation_of_noise_is_not_significant(noise):
    result = bootstrap_correlation(noise[0], noise[1], seed=0)
    assert not result.excludes(0)
    assert result.p > 0.05


def test_spearman_is_one_for_monotonic_curve(noise):
    assert bootstrap_correlation(
        noise[0], np.exp(3 * noise[0]), seed=0, ranks=True
    ).value == pytest.approx(1)


def test_interval_is_deterministic_for_seed(noise):
    first, repeated, other = (
        bootstrap_statistic(np.mean, noise[0], seed=seed) for seed in (1, 1, 2)
    )
    assert first == repeated != other


def test_duplicated_rows_do_not_narrow_grouped_interval(noise):
    values = noise[0, :30]
    once = bootstrap_statistic(np.mean, values, seed=0)
    copied = bootstrap_statistic(
        np.mean, np.tile(values, 25), groups=np.tile(range(30), 25), seed=0
    )
    assert (copied.low, copied.high, copied.n) == pytest.approx((once.low, once.high, 30))


def test_incomplete_rows_are_dropped():
    result = bootstrap_correlation([1, 2, 3, 4, math.nan], [2, 4, 6, 8, -50], seed=0)
    assert (result.value, result.n) == pytest.approx((1, 4))


@pytest.mark.parametrize("x", [[], [1, 2], [0.2, 0.2, 0.2 + 1e-8, 0.2], [math.nan] * 4])
def test_undefined_correlation_is_nan(x):
    result = bootstrap_correlation(x, range(len(x)), seed=0)
    assert math.isnan(result.value)
    assert str(result) == "—"
    assert not result.excludes(0)
