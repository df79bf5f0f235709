"""Participant-facing labels and number formats of scores."""

from django.utils.formats import number_format
from django.utils.translation import gettext_lazy as _

from scoring.tasks.base import Value

_LABELS = {
    "divergence": _("Divergence"),
    "alignment": _("Alignment"),
    "parsimony": _("Parsimony"),
    "correct": _("Solved"),
    "originality_mean": _("Originality"),
    "fluency": _("Fluency"),
    "flexibility": _("Flexibility"),
}


def get_score_label(name: str) -> str:
    """Return the translated label of the score `name`, or else `name` in sentence case."""
    return str(_LABELS.get(name) or name.replace("_", " ").capitalize())


def format_score(value: Value) -> str:
    """Return `value` as localised text: floats to two decimals, booleans as Yes or No."""
    if value is None:
        return "–"
    if isinstance(value, bool):
        return str(_("Yes") if value else _("No"))
    return number_format(f"{value:z.2f}") if isinstance(value, float) else str(value)
