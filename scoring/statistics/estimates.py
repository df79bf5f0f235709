"""The `Estimate` type that every interval function returns, and its text form."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np


def format_number(value: float | np.floating | None, spec: str = "") -> str:
    """Format `value` with a true minus sign, by default to three decimals.

    Return a dash if `value` is None or not finite.
    """
    if value is None or not math.isfinite(value):
        return "—"
    return format(float(value), "z" + (spec or ".3f")).replace("-", "−")


@dataclass(frozen=True)
class Estimate:
    """A value and its 95% interval, NaN where undefined. `n` counts the independent units.

    A format spec applies to the value and both bounds. The field names are keys of figures.json.
    """

    value: float = math.nan
    low: float = math.nan
    high: float = math.nan
    n: int = 0
    p: float | None = None

    def __str__(self) -> str:
        return format(self)

    def __format__(self, spec: str) -> str:
        return self.format_with(lambda value: format_number(value, spec))

    def format_with(self, formatter: Callable[[float], str]) -> str:
        """Return "value [low, high]", or the value alone if the interval is undefined."""
        value, low, high = map(formatter, (self.value, self.low, self.high))
        return value if math.isnan(self.low) else f"{value} [{low}, {high}]"

    def excludes(self, value: float) -> bool:
        """Return whether `value` is outside the interval; False if the interval is undefined."""
        return value < self.low or value > self.high
