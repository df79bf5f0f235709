"""Histogram counts that do not depend on floating-point rounding."""

import numpy as np
from numpy.typing import ArrayLike

EDGE_TOLERANCE = 1e-9  # In bin widths.


def count_bins(values: ArrayLike, low: float, high: float, bin_count: int) -> list[int]:
    """Return how many `values` are in each of `bin_count` equal bins from `low` to `high`.

    A value on an edge is in the upper bin, and `high` is in the last. `np.histogram` would put
    0.3 below its edge 0.30000000000000004.
    """
    positions = (np.asarray(values, dtype=float) - low) / (high - low) * bin_count
    indexes = np.floor(positions + EDGE_TOLERANCE).clip(0, bin_count - 1).astype(int)
    return np.bincount(indexes, minlength=bin_count).tolist()
