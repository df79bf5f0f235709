"""Inter-rater agreement: pairwise correlations, the intraclass correlation and Cohen's κ."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
from numpy.typing import ArrayLike

from scoring.statistics.correlation import FloatArray, compute_pearson, has_variation

MIN_ANSWER_COUNT = 3


@dataclass(frozen=True)
class RaterPair:
    """Pearson's r between two raters (column indexes), over the `n` answers that both rated."""

    first: int
    second: int
    n: int
    r: float | None


@dataclass(frozen=True)
class Agreement:
    """Agreement statistics. Each is None if the ratings are too few or constant."""

    pairs: tuple[RaterPair, ...]
    n: int  # Answers with at least two ratings, which the ICCs use.
    model: str  # "two-way" when every rater rated each of them, else "one-way".
    icc_single: float | None  # The reliability of one rater: ICC(2,1) or ICC(1,1).
    icc_average: float | None  # The reliability of the mean rating: ICC(2,k) or ICC(1,k).


def correlate_ratings(first: FloatArray, second: FloatArray) -> float | None:
    """Return Pearson's r, or None for fewer than `MIN_ANSWER_COUNT` pairs or constant ratings."""
    r = compute_pearson(first, second, min_count=MIN_ANSWER_COUNT, tolerance=0)
    return None if np.isnan(r) else r


def compute_kappa(first: FloatArray, second: FloatArray) -> float:
    """Return Cohen's κ between two raters' labels, or NaN if all the labels are equal."""
    from statsmodels.stats.inter_rater import cohens_kappa, to_table

    if not has_variation(np.concatenate([first, second])):
        return np.nan
    table, _ = to_table(np.column_stack([first, second]))
    return float(cohens_kappa(table, return_results=False))


def compute_agreement(ratings: ArrayLike) -> Agreement:
    """Return the agreement in an answers × raters array, in which a missing rating is NaN.

    The ICCs are for absolute agreement (Shrout & Fleiss, 1979). With missing ratings, the one-way
    form for unequal groups uses every answer rated twice, so that a rater with few ratings does not
    reduce the sample to those answers.
    """
    table = np.asarray(ratings, dtype=float)
    if table.size == 0:
        return Agreement((), 0, "two-way", None, None)
    is_rated = ~np.isnan(table)
    pairs = []
    for first, second in combinations(range(table.shape[1]), 2):
        common = table[is_rated[:, first] & is_rated[:, second]]
        r = correlate_ratings(common[:, first], common[:, second])
        pairs.append(RaterPair(first, second, len(common), r))

    is_shared = is_rated.sum(axis=1) >= 2
    table = table[is_shared][:, is_rated[is_shared].any(axis=0)]
    model = "one-way" if np.isnan(table).any() else "two-way"
    if len(table) < MIN_ANSWER_COUNT or np.nanmin(table) == np.nanmax(table):
        return Agreement(tuple(pairs), len(table), model, None, None)
    between, within, k = (_fit_one_way if model == "one-way" else _fit_two_way)(table)
    single, average = _compute_icc(between, within), _compute_icc(between, within / k)
    return Agreement(tuple(pairs), len(table), model, single, average)


def _compute_icc(signal: float, noise: float) -> float | None:
    return float(signal / (signal + noise)) if signal + noise > 1e-12 else None


def _fit_two_way(table: FloatArray) -> tuple[float, float, float]:
    """Return the answer variance, the rater plus error variance, and the ratings per answer."""
    n, k = table.shape
    answers, raters = table.mean(axis=1, keepdims=True), table.mean(axis=0)
    error = ((table - answers - raters + table.mean()) ** 2).sum() / ((n - 1) * (k - 1))
    return answers.var(ddof=1) - error / k, raters.var(ddof=1) - error / n + error, k


def _fit_one_way(table: FloatArray) -> tuple[float, float, float]:
    """Return the same three values from a one-way analysis of variance with unequal groups."""
    counts, means = (~np.isnan(table)).sum(axis=1), np.nanmean(table, axis=1)
    n, total = len(table), counts.sum()
    between = (counts * (means - np.nanmean(table)) ** 2).sum() / (n - 1)
    within = np.nansum((table - means[:, None]) ** 2) / (total - n)
    k = (total - (counts**2).sum() / total) / (n - 1)
    return (between - within) / k, within, k
