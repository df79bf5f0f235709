import math

import numpy as np
import pytest
from sklearn.metrics import cohen_kappa_score, roc_auc_score

from scoring.statistics import correlation
from scoring.statistics.agreement import compute_kappa


def test_partial_correlation_removes_only_the_confound(noise):
    confound = 2 * noise[2]
    x, unlinked, linked = noise[0] + confound, noise[1] + confound, noise[0] - confound
    assert correlation.compute_pearson(x, unlinked) > 0.7
    assert abs(correlation.compute_partial_correlation(x, unlinked, confound)) < 0.1
    assert correlation.compute_partial_correlation(x, linked, confound) == pytest.approx(1)


def test_adjusted_r2_matches_planted_variance(noise):
    planted = correlation.compute_adjusted_r2(noise[0] + noise[1], noise[0], noise[2])
    assert planted == pytest.approx(0.5, abs=0.08)
    assert correlation.compute_adjusted_r2(*noise[:3]) == pytest.approx(0, abs=0.02)


@pytest.mark.parametrize("effect", [0, 1])
def test_auc_and_kappa_match_scikit_learn(noise, effect):
    success = (noise[0] > 0).astype(float)
    tied = np.round(effect * noise[0] + noise[1])
    guess = (tied > 0).astype(float)
    assert correlation.compute_auc(tied, success) == pytest.approx(roc_auc_score(success, tied))
    assert compute_kappa(guess, success) == pytest.approx(cohen_kappa_score(guess, success))


def test_auc_and_kappa_are_nan_with_one_outcome():
    assert math.isnan(correlation.compute_auc(np.arange(4.0), np.ones(4)))
    assert math.isnan(compute_kappa(np.ones(4), np.ones(4)))
