"""Descriptions of what a saved admin form changed, for a study's log."""

from collections.abc import Iterator
from typing import Any

from django import forms

from instrument.infrastructure.edit_conflicts.snapshots import (
    format_row_label,
    format_values,
    read_field_values,
)
from instrument.studies.models import Study


def describe_changes(form: forms.ModelForm, formsets: list[Any]) -> Iterator[str]:
    """Yield a sentence for each changed field and inline row of the saved `form` and `formsets`."""
    is_study = isinstance(form.instance, Study)
    owner = "" if is_study else f"{format_row_label(form.instance)}: "
    yield from _describe_fields(form, owner)
    for formset in formsets:
        yield from (f"{owner}{format_row_label(row)} was added." for row in formset.new_objects)
        for row_form in formset.initial_forms:
            label = owner + format_row_label(row_form.instance)
            if row_form in formset.deleted_forms:
                yield f"{label} was deleted."
            elif any(row is row_form.instance for row, _ in formset.changed_objects):
                yield from _describe_fields(row_form, f"{label}: ")


def _describe_fields(form: forms.BaseForm, prefix: str) -> Iterator[str]:
    for field in (form[name] for name in form.changed_data):
        old_values, new_values = (
            [text for texts in read_field_values(field, value).values() for text in texts]
            for value in (field.field.prepare_value(field.initial), field.value())
        )
        if old_values == new_values:  # Only the line endings differ.
            continue
        if _is_confidential_or_long(field):
            yield f"{prefix}{field.label} was changed."
        elif isinstance(field.field, forms.ModelMultipleChoiceField):
            differences = {
                "added": {*new_values} - {*old_values},
                "removed": {*old_values} - {*new_values},
            }
            for verb, values in differences.items():
                if values:
                    yield f"{prefix}{field.label}: {verb} {format_values(field.field, [*values])}."
        else:
            old, new = (format_values(field.field, values) for values in (old_values, new_values))
            yield f"{prefix}{field.label} was changed from {old} to {new}."


def _is_confidential_or_long(field: forms.BoundField) -> bool:
    """Return True for a secret, a long text, or a study that a teammate might not be shown."""
    queryset = getattr(field.field, "queryset", None)
    return (
        field.name.endswith("_token")
        or isinstance(field.field.widget, forms.PasswordInput | forms.Textarea)
        or (queryset is not None and queryset.model is Study)
    )
