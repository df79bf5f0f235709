"""Forms for editing and importing items."""

import re
from typing import Any

from django import forms
from django.db import models
from django.utils.text import slugify

from instrument.items.models import Item, ItemSet, compute_item_key, get_task_choices
from instrument.items.permissions import find_removal_errors
from instrument.items.sheets import get_item_inputs, read_items
from scoring.errors import ScoringError
from scoring.files.ideas import has_variable_word_count
from scoring.tables.missing import LIST_SEPARATOR
from scoring.tasks import get_task
from scoring.words import clean

# Django's default message uses the term "slug", which researchers do not know.
SLUG_ERRORS = {"invalid": "Use only letters, digits, hyphens and underscores, with no spaces."}
SLUG_OVERRIDES: dict[Any, Any] = {models.SlugField: {"error_messages": SLUG_ERRORS}}
# A word between double quotes, in which a quote is doubled, or else the text up to a separator.
_WORD = re.compile(
    rf' *"((?:[^"]|"")*)" *(?={LIST_SEPARATOR.pattern}|$)|((?:(?!{LIST_SEPARATOR.pattern}).)+)'
)


class WordsField(forms.CharField):
    """A list of words, between the importer's separators. A word that contains one is quoted."""

    widget = forms.TextInput(attrs={"class": "vTextField"})

    def prepare_value(self, value: list[str] | str | None) -> str | None:
        return ", ".join(map(_quote_word, value)) if isinstance(value, list) else value

    def to_python(self, value: Any) -> Any:
        words = (quoted.replace('""', '"') or bare for quoted, bare in _WORD.findall(value or ""))
        return [clean(word) for word in words if word.strip()]


def _quote_word(word: str) -> str:
    return '"{}"'.format(word.replace('"', '""')) if LIST_SEPARATOR.search(word) else word


class ItemForm(forms.ModelForm):
    """Reads an item as the importer reads a row. Both validate it with `Item.clean`."""

    user: Any  # Set by `ItemAdmin.get_form`.
    prompts = WordsField(
        required=False,
        help_text="Cues, targets or the object, between commas. Put a cue or target that has a "
        "comma or slash of its own between double quotes.",
    )
    solutions = WordsField(required=False, help_text="Every accepted answer, between commas.")

    class Meta:
        model = Item
        fields = ["item_set", "prompts", "solutions", "n"]

    def clean(self) -> dict[str, Any]:
        super().clean()
        data = self.cleaned_data
        if self.errors:
            return data
        item_set, task = data["item_set"], get_task(data["item_set"].task)
        inputs = {item_input.part: item_input for item_input in get_item_inputs(task)}
        for part, item_input in inputs.items():
            if not item_input.is_list and len(data[part]) > 1:
                data[part] = [clean(self[part].data)]
        if data["solutions"] and "solutions" not in inputs:
            raise forms.ValidationError({"solutions": "This task has no answer key."})
        if has_variable_word_count(task) and not data["n"]:
            raise forms.ValidationError({"n": "Say how many words to ask for."})
        if data["n"] is not None and task.n is None and not has_variable_word_count(task):
            raise forms.ValidationError({"n": "In this task, the participant decides."})
        key = compute_item_key(task.name, data["prompts"], task.n or data["n"])
        if any(item.key == key for item in item_set.items.exclude(pk=self.instance.pk)):
            raise forms.ValidationError("This set already has that item.")
        is_moved = "item_set" in self.changed_data
        if self.instance.pk and (is_moved or key != self.instance.key):
            errors = find_removal_errors([self.instance], self.user, is_replaced=not is_moved)
            if errors:
                raise forms.ValidationError(errors)
        return data


def build_item_set(name: str, task: str) -> ItemSet:
    """Return an unsaved item set called `name`, with an unused slug.

    Raise `ValidationError` for the form field "name" if `name` is empty or taken.
    """
    if not (name and task):
        raise forms.ValidationError({"name": "Choose a set, or name a new one."})
    if ItemSet.objects.filter(name__iexact=name).exists():
        raise forms.ValidationError({"name": "There is already a set of this name."})
    slug = stem = slugify(name)[:90] or "items"
    existing_slugs = set(ItemSet.objects.values_list("slug", flat=True))
    for number in range(2, len(existing_slugs) + 2):
        if slug in existing_slugs:
            slug = f"{stem}-{number}"
    return ItemSet(slug=slug, name=name, task=task)


class ImportForm(forms.Form):
    """Cleans to `item_set`, which may be unsaved, and `items`, the parsed `ItemSheet`."""

    file = forms.FileField(help_text="CSV, TSV or xlsx, with one row an item.")
    sheet = forms.CharField(required=False, help_text="By default, the first that has items.")
    item_set = forms.ModelChoiceField(
        ItemSet.objects.all(), required=False, label="Into", empty_label="A new set"
    )
    name = forms.CharField(required=False, max_length=100, label="Name of the new set")
    task = forms.ChoiceField(
        choices=get_task_choices, required=False, initial="rat", label="Task of the new set"
    )

    def clean(self) -> dict[str, Any]:
        data = self.cleaned_data
        if not self.errors:
            data["item_set"] = data["item_set"] or build_item_set(data["name"], data["task"])
            task = get_task(data["item_set"].task)
            try:
                data["items"] = read_items(data["file"], task, data["sheet"])
            except ScoringError as error:
                raise forms.ValidationError({"file": str(error)}) from error
        return data
