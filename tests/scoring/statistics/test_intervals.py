from dataclasses import astuple

import numpy as np
import pytest
from scipy import stats

from instrument.research.templatetags.estimates import format_estimate
from scoring.statistics.intervals import estimate_correlation, estimate_mean, estimate_proportion


@pytest.mark.parametrize("seed", range(5))
def test_intervals_match_scipy(seed):
    x, y = np.random.default_rng(seed).normal(size=(2, 12))
    count, pearson = int((x > 0).sum()), stats.pearsonr(x, y)
    student = stats.ttest_1samp(x, 0).confidence_interval()
    wilson = [100 * bound for bound in stats.binomtest(count, 12).proportion_ci(method="wilson")]
    fisher = [pearson.statistic, *pearson.confidence_interval()]
    assert astuple(estimate_mean(x))[1:3] == pytest.approx(student)
    assert astuple(estimate_proportion(count, 12, scale=100))[1:3] == pytest.approx(wilson)
    assert astuple(estimate_correlation(x, y))[:3] == pytest.approx(fisher)


def test_insufficient_data_formats_without_interval():
    assert format_estimate(estimate_mean(np.ones(1))) == "1.00"
    assert format_estimate(estimate_correlation(np.ones(6), np.arange(6.0))) == "–"
