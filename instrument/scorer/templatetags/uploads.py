"""Template filters of the upload page."""

import re

from django import template
from django.utils.text import capfirst

from instrument.scorer.models import Upload

register = template.Library()

_FIELD_NAMES = {"column": "columns", "item": "ideas"}  # Other flags are named like their fields.
_FLAG_PATTERN = re.compile(r"--([a-z][a-z-]*)( (?='|\w+=))?")
_LABELS = {field.name: capfirst(field.verbose_name) for field in Upload._meta.fields}


@register.filter
def replace_flags(message: str) -> str:
    """Return `message` with each flag of `bisociate score` replaced by its form field's label."""

    def replace(match: re.Match[str]) -> str:
        label = _LABELS.get(_FIELD_NAMES.get(match[1], match[1].replace("-", "_")))
        if label is None:
            return match[0]
        return f"the field “{label}”: " if match[2] else f"the field “{label}”"

    return _FLAG_PATTERN.sub(replace, message)
