"""The three-way merge of a form as it was loaded, as it was posted, and as it is stored now."""

import re
from collections.abc import Iterator
from typing import Any

from django import forms
from django.forms.utils import pretty_name
from django.http import QueryDict
from django.utils.text import capfirst

from instrument.infrastructure.edit_conflicts.snapshots import (
    Row,
    RowSnapshot,
    Snapshot,
    format_values,
    normalize_values,
    read_inline_rows,
    read_main_row,
)

INLINE_INPUT_PATTERN = re.compile(r"(?P<formset>.+)-(?P<index>\d{1,4})-(?P<name>\w+)")


class FormMerge:
    """Applies the user's edits, which are `posted` minus `loaded`, to the current `form`.

    `data` is the merged form data, and `notes` describes each change made by somebody else.
    `unapplied_edits` has the label and value of each edit whose input no longer exists.
    """

    def __init__(
        self, loaded: Snapshot, posted: QueryDict, form: forms.BaseForm, inlines: list[Any]
    ) -> None:
        self.loaded, self.posted = loaded, posted
        self.data = posted.copy()
        self.notes: list[str] = []
        self._applied_names: set[str] = set()
        for name in filter(INLINE_INPUT_PATTERN.fullmatch, posted):
            del self.data[name]
        main_row = read_main_row(form)
        self._merge_row(main_row)
        current_keys = {main_row.key}
        for inline in inlines:
            rows = read_inline_rows(inline)
            self._merge_inline(inline, rows)
            current_keys |= {row.key for row in rows}
        deleted_rows = [row for key, row in loaded.items() if key not in current_keys]
        self.notes += [f"{row['label']} was deleted." for row in deleted_rows]
        self.unapplied_edits = [
            edit
            for name, edit in collect_edits(loaded, posted).items()
            if name not in self._applied_names
        ]

    def _merge_inline(self, inline: Any, rows: list[Row]) -> None:
        """Merge the stored `rows`, then renumber the user's new rows to follow them."""
        for row in rows:
            self._merge_row(row)
        prefix, new_indexes = inline.formset.prefix, dict[str, int]()
        for match in _iter_new_row_inputs(self.loaded, self.posted):
            if match["formset"] == prefix and inline.has_add_permission:
                index = new_indexes.setdefault(match["index"], len(rows) + len(new_indexes))
                values = self.posted.getlist(match.string)
                self.data.setlist(f"{prefix}-{index}-{match['name']}", values)
                self._applied_names.add(match.string)
        self.data[f"{prefix}-INITIAL_FORMS"] = str(len(rows))
        self.data[f"{prefix}-TOTAL_FORMS"] = str(len(rows) + len(new_indexes))

    def _merge_row(self, row: Row) -> None:
        loaded_row = self.loaded.get(row.key)
        if loaded_row is None:
            self.notes.append(f"{row.label} was added.")
        elif loaded_row["values"].keys() - row.values.keys():
            self.notes.append(f"{row.label or 'This form'} has fields that are now read-only.")
        for name, current in row.values.items():
            values = current
            if loaded_row and name in loaded_row["values"]:
                values = self._merge_input(row, loaded_row, name)
            self.data.setlist(row.prefix + name, values)
            if row.fields[name].field.show_hidden_initial:
                self.data.setlist(f"initial-{row.prefix}{name}", current)

    def _merge_input(self, row: Row, loaded_row: RowSnapshot, name: str) -> list[str]:
        field, loaded, current = row.fields[name], loaded_row["values"][name], row.values[name]
        posted = normalize_values(self.posted.getlist(loaded_row["prefix"] + name))
        self._applied_names.add(loaded_row["prefix"] + name)
        if isinstance(field.field, forms.MultipleChoiceField | forms.ModelMultipleChoiceField):
            removed, added = {*loaded} - {*posted}, {*posted} - {*loaded}
            merged = sorted({*current} - removed | added)
        else:
            merged = current if posted == loaded else posted
        if current != loaded:
            label = _format_label(row.label, str(field.label))
            note = f"{label} is now {format_values(field.field, current)}."
            self.notes.append(note if merged == current else f"{note} Your edit would change it.")
        return merged


def collect_edits(loaded: Snapshot, posted: QueryDict) -> dict[str, tuple[str, str]]:
    """Return a label and the posted text of each input that the user filled in, by input name."""
    inputs = [
        (row["prefix"] + name, _format_label(row["label"], pretty_name(name)), values)
        for row in loaded.values()
        for name, values in row["values"].items()
    ]
    for match in _iter_new_row_inputs(loaded, posted):
        label = _format_label(f"New row in {match['formset']}", pretty_name(match["name"]))
        inputs.append((match.string, label, []))
    return {
        name: (label, ", ".join(values))
        for name, label, loaded_values in inputs
        if (values := normalize_values(posted.getlist(name))) and values != loaded_values
    }


def _iter_new_row_inputs(loaded: Snapshot, posted: QueryDict) -> Iterator[re.Match[str]]:
    loaded_prefixes = {row["prefix"] for row in loaded.values()}
    for match in filter(None, map(INLINE_INPUT_PATTERN.fullmatch, posted)):
        is_new = f"{match['formset']}-{match['index']}-" not in loaded_prefixes
        if is_new and not match.string.startswith("initial-"):
            yield match


def _format_label(row_label: str, field_label: str) -> str:
    return f"{row_label}: {field_label}" if row_label else capfirst(field_label)
