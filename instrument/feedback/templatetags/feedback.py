"""Template filters and chart tags for participants' pages.

Positions are percentages, so a chart fills any width while its marks keep their size.
"""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from django import template
from django.utils.html import format_html
from django.utils.safestring import mark_safe
from django.utils.translation import ngettext

from instrument.feedback.labels import format_score, get_score_label
from instrument.feedback.verdicts import format_verdict, join_words
from instrument.studies.markdown import render_markdown
from scoring.tasks.bridge.verdict import LinkMatrix
from scoring.tasks.feedback import Verdict

register = template.Library()
register.filter("markdown", render_markdown)
register.filter(get_score_label)
register.filter(format_score)

FOIL_BIN_COUNT = 40
SHADE_COUNT = 5
MAX_CURVE_WIDTH = 6  # In pixels. A curve is as wide as its link's strength.


@register.filter
def format_duration(seconds: int) -> str:
    """Return `seconds` as text, in minutes if it is a whole number of them."""
    minutes, remainder = divmod(seconds, 60)
    if remainder:
        return ngettext("%d second", "%d seconds", seconds) % seconds
    return ngettext("%d minute", "%d minutes", minutes) % minutes


@register.filter
def format_axis_percent(value: float | None, maximum: float = 1) -> str:
    """Return the position of `value` on an axis from 0 to `maximum`, as a clamped percentage."""
    return f"{100 * min(max((value or 0) / maximum, 0), 1):.1f}%"


@register.filter
def get_shade_index(distance: float) -> int:
    """Return a shade from 0, for unrelated words, to `SHADE_COUNT - 1`, for near synonyms."""
    return min(max(int((0.9 - distance) * 10), 0), SHADE_COUNT - 1)


@register.filter
def format_words(words: Sequence[str]) -> str:
    """Return `words` as an HTML list in a sentence, each escaped and in italics."""
    return mark_safe(join_words([_mark_up_word(word) for word in words]))


@register.inclusion_tag("feedback/verdict.html")
def render_verdict(verdict: Verdict) -> dict[str, Any]:
    """Draw `verdict` as a heading and sentences."""
    texts = format_verdict(verdict, _mark_up_word)
    return {"verdict": verdict, "title": texts["title"], "text": mark_safe(texts["text"])}


def _mark_up_word(word: str) -> str:
    return format_html('<i translate="no">{}</i>', word)


@register.inclusion_tag("feedback/link_diagram.html")
def render_link_diagram(links: LinkMatrix) -> dict[str, Any]:
    """Draw a curve wherever a word reaches a target, and nowhere else."""
    curves = []
    for row, column in zip(*links.is_linked.nonzero(), strict=True):
        start, end = 100 * (row + 0.5) / len(links.targets), 100 * (column + 0.5) / len(links.words)
        path = f"M0 {start:.1f}C50 {start:.1f} 50 {end:.1f} 100 {end:.1f}"
        curves.append(
            {"path": path, "width": f"{min(links.strengths[row, column], MAX_CURVE_WIDTH):.1f}"}
        )
    return {
        "targets": [(target, links.get_words(row)) for row, target in enumerate(links.targets)],
        "words": [(word, links.get_targets(column)) for column, word in enumerate(links.words)],
        "curves": curves,
    }


@register.inclusion_tag("feedback/foil_chart.html")
def render_foil_chart(foils: dict[str, Any]) -> dict[str, Any]:
    """Draw a histogram of the foils' fits, with a marker at the fit to the real targets."""
    fits = [*foils["fits"], foils["fit"]]
    low, high = min(fits), max(fits)
    margin = (high - low) / 20 or 0.01
    *positions, marker = ((fit - low + margin) / (high - low + 2 * margin) for fit in fits)
    counts = Counter(int(position * FOIL_BIN_COUNT) for position in positions)
    y_max = 1.25 * max(counts.values())
    bars = [
        {"x": index / FOIL_BIN_COUNT, "y": (y_max - count) / y_max, "height": count / y_max}
        for index, count in counts.items()
    ]
    return {"bars": bars, "marker": marker, "anchor": "end" if marker > 0.5 else "start"}
