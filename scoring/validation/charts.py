"""The scatter plot and the interval plot that the validation reports share."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from scoring.reports import GREY
from scoring.statistics.correlation import has_variation
from scoring.statistics.estimates import Estimate


def draw_scatter(axes: Axes, x: pd.Series, y: pd.Series, colour: str) -> None:
    """Draw the complete pairs of `x` and `y`, and their least-squares line."""
    x, y = x[is_complete := x.notna() & y.notna()], y[is_complete]
    axes.scatter(x, y, s=10, color=colour, alpha=0.6, linewidths=0)
    if has_variation(x.to_numpy()):
        ends = [x.min(), x.max()]
        axes.plot(ends, np.polyval(np.polyfit(x, y, 1), ends), color="black", linewidth=1)


def draw_intervals(
    axes: Axes, estimates: Mapping[str, Estimate], colour: str, chance: float | None = None
) -> None:
    """Draw each estimate as a dot and an interval, from the top, and a line at `chance`."""
    for row, interval in enumerate(estimates.values()):
        axes.plot([interval.low, interval.high], [row, row], color=colour, linewidth=1.2)
        axes.plot(interval.value, row, "o", color=colour, markersize=4)
    axes.set_yticks(range(len(estimates)), list(estimates))
    axes.set_ylim(len(estimates) - 0.5, -0.5)
    if chance is not None:
        axes.axvline(chance, color=GREY, linestyle="--", linewidth=0.8)
