"""Parametric 95% intervals over independent observations, such as one value per person.

This module imports `scipy.stats`, which is slow: do not import it at start-up.
"""

import math

from scipy import stats

from scoring.statistics.correlation import FloatArray, compute_pearson, drop_incomplete
from scoring.statistics.estimates import Estimate

MIN_CORRELATION_PAIRS = 4  # Fisher's standard error is 1 / sqrt(n − 3).


def estimate_mean(values: FloatArray) -> Estimate:
    """Return the mean with Student's t interval, which is NaN for fewer than two `values`."""
    n = len(values)
    if n < 2:
        return Estimate(float(values[0]) if n else math.nan, n=n)
    # `t.interval` would return NaN, not a zero-width interval, for constant `values`.
    margin = stats.t.ppf(0.975, n - 1) * values.std(ddof=1) / math.sqrt(n)
    return Estimate(values.mean(), values.mean() - margin, values.mean() + margin, n)


def estimate_proportion(success_count: int, n: int, *, scale: float = 1) -> Estimate:
    """Return `success_count / n` with Wilson's interval, all multiplied by `scale`."""
    low, high = stats.binomtest(success_count, n).proportion_ci(method="wilson")
    return Estimate(scale * success_count / n, float(scale * low), float(scale * high), n)


def estimate_correlation(x: FloatArray, y: FloatArray) -> Estimate:
    """Return Pearson's r over the complete pairs, with Fisher's interval."""
    x, y = drop_incomplete(x, y)
    if math.isnan(r := compute_pearson(x, y, min_count=MIN_CORRELATION_PAIRS)):
        return Estimate(n=len(x))
    low, high = stats.pearsonr(x, y).confidence_interval()
    return Estimate(r, low, high, len(x))
