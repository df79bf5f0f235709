"""Number formats of the results page."""

import math

from django import template

from scoring.statistics.estimates import Estimate

register = template.Library()


def format_statistic(value: float | None, digits: int = 2) -> str:
    """Format `value` to `digits` decimals, with an exponent from 1e9; None and NaN are a dash."""
    if value is None or math.isnan(value):
        return "–"
    return f"{value:z.{digits}{'f' if abs(value) < 1e9 else 'e'}}".replace("-", "−")


@register.filter
def format_estimate(estimate: Estimate, digits: int = 2) -> str:
    """Format `estimate` as "value [low, high]", or as its value alone if it has no interval."""
    return estimate.format_with(lambda value: format_statistic(value, digits))
