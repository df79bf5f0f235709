"""The internal consistency of a set of items."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse, special
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import cg

from scoring.statistics.correlation import ROUNDING_TOLERANCE, FloatArray
from scoring.statistics.estimates import Estimate


def estimate_reliability(people: NDArray, items: NDArray, values: FloatArray) -> Estimate:
    """Return Hoyt's (1941) reliability with Feldt's (1965) interval; NaN for too little data.

    The arrays have one entry per response. The value is 1 − MS(residual) / MS(people, given items)
    in a two-way linear model. It equals Cronbach's α if every person had the same items, and
    remains valid if they had different forms or samples.
    """
    person, item = (np.unique(labels, return_inverse=True)[1] for labels in (people, items))
    n, k, rows = int(person.max()) + 1, int(item.max()) + 1, np.arange(len(values))
    cells = (np.tile(rows, 2), np.concatenate([person, n + item]))
    design = sparse.csr_array((np.ones(2 * len(values)), cells))
    normal = design.T @ design
    form_count = connected_components(normal)[0]
    df_people, df_residual = n - form_count, len(values) - n - k + form_count
    if min(df_people, df_residual) < 2:
        return Estimate(n=n)
    centred = values - (np.bincount(item, values) / np.bincount(item))[item]
    sums = design.T @ centred
    effects, _ = cg(normal, sums, atol=1e-8, rtol=1e-8, M=sparse.diags_array(1 / normal.diagonal()))
    ss_people = float(effects @ sums)
    if ss_people < ROUNDING_TOLERANCE:
        return Estimate(n=n)
    ratio = (((centred**2).sum() - ss_people) / df_residual) / (ss_people / df_people)
    low, high = 1 - ratio * special.fdtri(df_people, df_residual, [0.975, 0.025])
    return Estimate(1 - ratio, low, high, n)
