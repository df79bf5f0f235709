"""The paper's regime analysis: one correlation per (m, n) cell, and tests on the pass rates."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.stats import chi2_contingency
from statsmodels.stats.contingency_tables import cochrans_q

from scoring.statistics.correlation import FloatArray, compute_pearson

TARGET_COUNTS = (1, 2, 3, 5, 10, 20, 50)
ASSOCIATION_COUNTS = (2, 3, 5, 10, 20, 50)
MAX_SMALL_M = 5
INDEPENDENCE_THRESHOLD = 0.30  # |r|
MIN_ROBUST_PASS_RATE = 0.80  # Proportion of cells.


@dataclass(frozen=True)
class TestResult:
    """The statistic and p value of a hypothesis test."""

    statistic: float
    p: float


NO_DIFFERENCE = TestResult(0.0, 1.0)  # The paper's values when all cells are equal.
UNDEFINED = TestResult(math.nan, math.nan)


def compute_regime_map(scores: pd.DataFrame, first: str, second: str) -> FloatArray:
    """Return Pearson's r with a row per m and a column per n, NaN where a measure is constant."""
    grid = np.full((len(TARGET_COUNTS), len(ASSOCIATION_COUNTS)), np.nan)
    for (m, n), cell in scores.dropna(subset=[first, second]).groupby(["m", "n"]):
        index = TARGET_COUNTS.index(m), ASSOCIATION_COUNTS.index(n)
        grid[index] = compute_pearson(cell[first].to_numpy(), cell[second].to_numpy())
    return grid


def classify_cells(grid: FloatArray) -> FloatArray:
    """Return 1 for each independent cell, 0 for each dependent cell, and NaN where r is NaN."""
    return np.where(np.isnan(grid), np.nan, np.abs(grid) < INDEPENDENCE_THRESHOLD)


def compute_pass_rate(grid: FloatArray) -> float:
    """Return the proportion of the defined cells that are independent, or NaN if there are none."""
    return math.nan if np.isnan(grid).all() else float(np.nanmean(classify_cells(grid)))


def compare_association_counts(grid: FloatArray) -> TestResult:
    """Test with Cochran's Q whether passing depends on n. Each m with a full row is one block.

    The paper does not give its layout. This one has its five degrees of freedom.
    """
    blocks = classify_cells(grid)[~np.isnan(grid).any(axis=1)]
    if not len(blocks):
        return UNDEFINED
    if not np.ptp(blocks, axis=1).any():
        return NO_DIFFERENCE
    result = cochrans_q(blocks)
    return TestResult(float(result.statistic), float(result.pvalue))


def compare_small_with_large(grid: FloatArray) -> TestResult:
    """Test with Yates's chi-squared whether cells with m ≤ 5 pass as often as the others."""
    is_small = np.array(TARGET_COUNTS) <= MAX_SMALL_M
    groups = classify_cells(grid)[is_small], classify_cells(grid)[~is_small]
    counts = np.array([[np.sum(group == passed) for passed in (1, 0)] for group in groups])
    if not counts.sum(axis=1).all():
        return UNDEFINED
    if not counts.sum(axis=0).all():
        return NO_DIFFERENCE
    result = chi2_contingency(counts)
    return TestResult(float(result.statistic), float(result.pvalue))
