import math

import numpy as np
import pytest

from scoring.validation.orthogonality import regimes


def make_grid(*failing_cells):
    grid = np.zeros((7, 6))
    for cell in failing_cells:
        grid[cell] = -0.3
    return grid


@pytest.mark.parametrize(
    ("failing", "rate", "q", "p"),
    [([], 1, 0, 1), ([(6, 5)], 0.976, 5, 0.42), ([(5, 5), (6, 5)], 0.952, 10, 0.08)],
)
def test_cochrans_q_matches_published_values(failing, rate, q, p):
    grid = make_grid(*failing)
    result = regimes.compare_association_counts(grid)
    assert regimes.compute_pass_rate(grid) == pytest.approx(rate, abs=0.001)
    assert (result.statistic, result.p) == pytest.approx((q, p), abs=0.006)


def test_chi_squared_detects_large_m_and_q_detects_large_n():
    at_large_m, at_large_n = make_grid(np.s_[4:]), make_grid(np.s_[:, 3:])
    assert regimes.compare_small_with_large(at_large_m).p < 0.001
    assert regimes.compare_association_counts(at_large_m).p == 1
    assert regimes.compare_small_with_large(at_large_n).p == 1
    assert regimes.compare_association_counts(at_large_n).p < 0.001


def test_pass_rate_ignores_undefined_cells():
    grid = make_grid(6)
    grid[0] = np.nan
    assert regimes.compute_pass_rate(grid) == pytest.approx(30 / 36)


def test_statistics_are_nan_without_defined_cells():
    grid = np.full((7, 6), np.nan)
    assert math.isnan(regimes.compute_pass_rate(grid))
    assert math.isnan(regimes.compare_association_counts(grid).p)
    assert math.isnan(regimes.compare_small_with_large(grid).p)
