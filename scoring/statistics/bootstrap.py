"""Percentile bootstrap 95% intervals.

This module imports `scipy.stats`, which is slow: do not import it at start-up.
"""

import math
import warnings
from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import stats

from scoring.statistics.correlation import compute_pearson, compute_spearman, drop_incomplete
from scoring.statistics.estimates import Estimate
from scoring.statistics.intervals import estimate_proportion

RESAMPLE_COUNT = 2000
MIN_UNIT_COUNT = 3


def bootstrap_statistic(
    statistic: Callable[..., float], *columns: ArrayLike, seed: int, groups: ArrayLike | None = None
) -> Estimate:
    """Return `statistic(*columns)` over the complete rows, with a percentile bootstrap interval.

    Rows with the same value in `groups` (an item, a person) are not independent, so they are
    resampled together. The estimate is NaN for fewer than `MIN_UNIT_COUNT` rows or groups.
    """
    table = np.array(columns, dtype=float)
    is_complete = np.isfinite(table).all(axis=0)
    table = table[:, is_complete]
    clusters = None if groups is None else _split_indexes(np.asarray(groups)[is_complete])
    unit_count = table.shape[1] if clusters is None else len(clusters)
    if unit_count < MIN_UNIT_COUNT or math.isnan(value := float(statistic(*table))):
        return Estimate(n=unit_count)

    def evaluate_resample(units: NDArray[np.intp]) -> float:
        rows = units if clusters is None else np.concatenate([clusters[unit] for unit in units])
        return statistic(*table.take(rows, axis=1))

    # In a small sample some resamples are constant. They give NaN, which the percentiles ignore.
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        distribution = stats.bootstrap(
            (np.arange(unit_count),),
            evaluate_resample,
            n_resamples=RESAMPLE_COUNT,
            batch=100,
            vectorized=False,
            method="percentile",
            rng=seed,
        ).bootstrap_distribution
    low, high = np.nanpercentile(distribution, [2.5, 97.5])
    if low == high:  # Identical units give a zero-width interval, which would overstate certainty.
        return Estimate(value, n=unit_count)
    return Estimate(value, float(low), float(high), unit_count)


def bootstrap_proportion(values: ArrayLike, *, seed: int) -> Estimate:
    """Return the mean of `values` from 0 to 1, with Wilson's interval if all are 0 or all are 1."""
    mean = bootstrap_statistic(np.mean, values, seed=seed)
    return estimate_proportion(round(mean.value * mean.n), mean.n) if mean.value in (0, 1) else mean


def bootstrap_correlation(
    x: ArrayLike, y: ArrayLike, *, seed: int, ranks: bool = False
) -> Estimate:
    """Return Pearson's r, or Spearman's ρ if `ranks`, with its interval and two-sided p value."""
    r = bootstrap_statistic(compute_spearman if ranks else compute_pearson, x, y, seed=seed)
    test = stats.spearmanr if ranks else stats.pearsonr
    return r if math.isnan(r.value) else replace(r, p=float(test(*drop_incomplete(x, y)).pvalue))


def _split_indexes(groups: NDArray[np.generic]) -> list[NDArray[np.intp]]:
    """Return the row indexes of each distinct value in `groups`."""
    _, codes, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    return np.split(np.argsort(codes, kind="stable"), np.cumsum(sizes))[:-1]
