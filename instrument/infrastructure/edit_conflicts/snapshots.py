"""The values of an admin form and its inlines, as a browser would submit them unchanged."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, TypedDict

from django import forms
from django.utils.text import Truncator, capfirst

MAX_DISPLAY_LENGTH = 200


class RowSnapshot(TypedDict):
    """The serializable part of a `Row`. `values` is keyed by input name, without `prefix`."""

    prefix: str
    label: str
    values: dict[str, list[str]]


type Snapshot = dict[str, RowSnapshot]  # By `Row.key`.


@dataclass(frozen=True)
class Row:
    """The unbound form of one database row. The main form has an empty key, prefix and label."""

    key: str
    prefix: str
    label: str
    fields: dict[str, forms.BoundField]
    values: dict[str, list[str]]


def read_main_row(form: forms.BaseForm) -> Row:
    """Return the row of the unbound `form`."""
    return _read_row("", "", "", form)


def read_inline_rows(inline: Any) -> list[Row]:
    """Return the stored rows of the unbound `InlineAdminFormSet` `inline`."""
    rows = []
    for form in inline.formset.initial_forms:
        key = f"{inline.formset.prefix}:{form.instance.pk}"
        fields = form if inline.has_change_permission else form.hidden_fields()
        rows.append(_read_row(key, f"{form.prefix}-", format_row_label(form.instance), fields))
    return rows


def take_snapshot(form: forms.BaseForm, inlines: Iterable[Any]) -> Snapshot:
    """Return the snapshot of the unbound `form` and its `InlineAdminFormSet`s."""
    rows = [read_main_row(form), *(row for inline in inlines for row in read_inline_rows(inline))]
    return {
        row.key: {"prefix": row.prefix, "label": row.label, "values": row.values} for row in rows
    }


def normalize_values(values: Iterable[Any]) -> list[str]:
    """Return `values` as sorted strings, without empty ones and with LF line endings."""
    texts = (str(value).replace("\r\n", "\n") for value in values if value is not None)
    return sorted(filter(None, texts))


def read_field_values(field: forms.BoundField, value: Any) -> dict[str, list[str]]:
    """Return what the inputs of `field` submit if they show `value`, by input name."""
    widget = getattr(field.field.widget, "widget", field.field.widget)  # Unwraps an admin widget.
    if isinstance(field.field, forms.ModelMultipleChoiceField) and value:
        # A related row that is not a choice, such as a colleague's study, has no input.
        value = list(field.field.queryset.filter(pk__in=value).values_list("pk", flat=True))  # type: ignore[union-attr]
    return dict(_iter_widget_values(field.name, widget, value))


def format_row_label(instance: Any) -> str:
    """Return the model name and text of `instance`, such as "Arm “live”"."""
    name, text = capfirst(instance._meta.verbose_name), Truncator(instance).chars(50)
    return text if text.startswith(name) else f"{name} “{text}”"


def format_values(field: forms.Field, values: list[str]) -> str:
    """Return the submitted `values` of `field` as the user sees them, truncated."""
    if isinstance(field, forms.BooleanField):
        return "yes" if values else "no"
    if isinstance(field, forms.ModelChoiceField) and field.queryset is not None:
        values = [field.label_from_instance(row) for row in field.queryset.filter(pk__in=values)]
    elif isinstance(field, forms.ChoiceField):
        labels = {str(value): str(label) for value, label in field.widget.choices}
        values = [labels.get(value, value) for value in values]
    return f"“{Truncator(', '.join(values)).chars(MAX_DISPLAY_LENGTH)}”" if values else "empty"


def _read_row(key: str, prefix: str, label: str, fields: Iterable[forms.BoundField]) -> Row:
    row = Row(key, prefix, label, {}, {})
    for field in fields:
        widget = field.field.widget
        if not (field.field.disabled or isinstance(widget, forms.FileInput | forms.PasswordInput)):
            values = read_field_values(field, field.value())
            row.values.update(values)
            row.fields.update(dict.fromkeys(values, field))
    return row


def _iter_widget_values(name: str, widget: Any, value: Any) -> Iterator[tuple[str, list[str]]]:
    if hasattr(widget, "widgets_names"):  # A `MultiWidget`, such as a date and a time.
        parts = zip(widget.widgets_names, widget.widgets, widget.decompress(value), strict=True)
        for suffix, subwidget, part in parts:
            yield from _iter_widget_values(name + suffix, subwidget, part)
    elif isinstance(widget, forms.CheckboxInput):
        yield name, ["on"] if widget.check_test(value) else []
    else:
        formatted = widget.format_value(value)
        yield name, normalize_values(formatted if isinstance(formatted, list) else [formatted])
