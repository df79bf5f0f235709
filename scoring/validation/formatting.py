"""Text formats that the validation reports share."""

from scoring.statistics.estimates import format_number


def format_percent(proportion: float | None) -> str:
    return format_number(proportion, ".1%")


def format_p_value(p: float | None) -> str:
    return "< 0.001" if p is not None and p < 0.001 else format_number(p)


def format_pair(key: str) -> str:
    return key.replace("-", "–")
