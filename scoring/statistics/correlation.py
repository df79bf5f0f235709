"""Measures of association. Each is NaN, never 0, where it is undefined.

The site imports this module at start-up, so the slow libraries are imported on first use.
"""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

type FloatArray = NDArray[np.float64]

ROUNDING_TOLERANCE = 1e-6  # Scores come from float32 vectors, so a smaller range is rounding error.


def has_variation(values: FloatArray, tolerance: float = ROUNDING_TOLERANCE) -> bool:
    """Return whether the range of `values` exceeds `tolerance`."""
    return len(values) > 1 and bool(np.ptp(values) > tolerance)


def drop_incomplete(*columns: ArrayLike) -> FloatArray:
    """Return `columns` as one array, without the observations that are not finite in all."""
    table = np.array(columns, dtype=float)
    return table[:, np.isfinite(table).all(axis=0)]


def compute_pearson(
    x: FloatArray, y: FloatArray, *, min_count: int = 2, tolerance: float = ROUNDING_TOLERANCE
) -> float:
    """Return Pearson's r, or NaN for fewer than `min_count` pairs or a constant `x` or `y`."""
    is_defined = len(x) >= min_count and has_variation(x, tolerance) and has_variation(y, tolerance)
    return float(np.corrcoef(x, y)[0, 1]) if is_defined else math.nan


def compute_spearman(x: FloatArray, y: FloatArray) -> float:
    """Return Spearman's ρ, or NaN for a constant `x` or `y`."""
    from scipy.stats import rankdata

    is_defined = has_variation(x) and has_variation(y)
    return compute_pearson(rankdata(x), rankdata(y)) if is_defined else math.nan


def compute_partial_correlation(x: FloatArray, y: FloatArray, covariate: FloatArray) -> float:
    """Return Pearson's r between the residuals of `x` and `y`, each regressed on `covariate`."""
    from statsmodels.regression.linear_model import OLS

    design = np.column_stack([np.ones(len(covariate)), covariate])
    return compute_pearson(OLS(x, design).fit().resid, OLS(y, design).fit().resid)


def compute_adjusted_r2(outcome: FloatArray, *predictors: FloatArray) -> float:
    """Return a linear regression's adjusted R², which averages 0 for unrelated `predictors`."""
    from statsmodels.regression.linear_model import OLS

    design = np.column_stack([np.ones(len(outcome)), *predictors])
    return float(OLS(outcome, design, hasconst=True).fit().rsquared_adj)


def compute_auc(scores: FloatArray, labels: FloatArray) -> float:
    """Return the probability that a label of 1 outscores a label of 0, counting ties as half."""
    # Computed directly: a library's input validation makes each resample ten times slower.
    successes, failures = np.sort(scores[labels == 1]), np.sort(scores[labels == 0])
    if not len(successes) or not len(failures):
        return math.nan
    ranks = failures.searchsorted(successes, "left") + failures.searchsorted(successes, "right")
    return float(ranks.mean() / (2 * len(failures)))
