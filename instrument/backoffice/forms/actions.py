"""Forms of the admin views that run an action instead of editing a model."""

import json
import re
from collections import Counter
from typing import Any

from django import forms
from django.conf import settings
from django.core.exceptions import ValidationError

from instrument.backoffice.forms.studies import LINK_HELP, get_space_choices
from instrument.items.forms import SLUG_ERRORS, build_item_set
from instrument.items.models import ItemSet
from instrument.items.services.generation import TOLERANCE
from instrument.simulation.services import MAX_PARTICIPANTS
from instrument.studies.models.study import Study, generate_seed
from scoring.tasks.bridge.rules import MAX_WORDS

MAX_FILE_BYTES = 10_000_000
UNSTORABLE_PATTERN = re.compile(r"\\u0000|[\ud800-\udfff]")  # An escaped NUL or a lone surrogate.


class NewStudyForm(forms.Form):
    """The slug of a study that is created from a design."""

    slug = forms.SlugField(
        label="Short name", max_length=50, help_text=LINK_HELP, error_messages=SLUG_ERRORS
    )

    def clean_slug(self) -> str:
        if Study.objects.filter(slug=self.cleaned_data["slug"]).exists():
            raise ValidationError("This name is taken. Choose another.")
        return self.cleaned_data["slug"]


class DesignFileForm(NewStudyForm):
    """An uploaded design file. `cleaned_data["design"]` is its parsed content."""

    file = forms.FileField(label="Design file", help_text="As saved from a study's overview.")
    space = forms.ChoiceField(
        choices=lambda: [("", "As the file says"), *get_space_choices()], required=False
    )

    def clean(self) -> dict[str, Any]:
        data = self.cleaned_data
        if self.errors:
            return data
        if data["file"].size > MAX_FILE_BYTES:
            raise ValidationError({"file": f"The file is over {MAX_FILE_BYTES // 10**6} MB."})
        try:
            design = {**json.load(data["file"], object_pairs_hook=_build_unique_dict)}
        except (RecursionError, TypeError, ValueError) as error:
            raise ValidationError({"file": "This is not a design file."}) from error
        if UNSTORABLE_PATTERN.search(json.dumps(design, ensure_ascii=False)):
            message = "The file has a NUL or half of an emoji in its text. Remove it."
            raise ValidationError({"file": message})
        design["space"] = data["space"] or design.get("space", settings.SPACES[0])
        if design["space"] not in settings.SPACES:
            message = f"This site does not offer the file's space, “{design['space']}”. Choose one."
            raise ValidationError({"space": message})
        return data | {"design": design}


def _build_unique_dict(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Return `pairs` as a dict. Raise `ValidationError` where `json` would drop a repeated key."""
    for key, count in Counter(key for key, _ in pairs).items():
        if count > 1:
            raise ValidationError({"file": f"The key {key[:100]!r} occurs twice in one object."})
    return dict(pairs)


class BridgeGenerationForm(forms.Form):
    """Parameters for generating bridge items. The cleaned `item_set` is unsaved if it is new."""

    item_set = forms.ModelChoiceField(
        ItemSet.objects.filter(task="bridge"), required=False, label="Into", empty_label="A new set"
    )
    name = forms.CharField(required=False, max_length=100, label="Name of the new set")
    m = forms.IntegerField(label="Targets shown (m)", min_value=1, max_value=MAX_WORDS, initial=3)
    n = forms.IntegerField(label="Words asked for (n)", min_value=1, max_value=MAX_WORDS, initial=3)
    count = forms.IntegerField(label="How many items", min_value=1, max_value=200, initial=20)
    divergence = forms.FloatField(
        label="Target divergence",
        required=False,
        min_value=0,
        max_value=2,
        help_text=f"The mean distance between an item's targets, met to within {TOLERANCE}. In "
        "associative, 0.60 gives related words, 0.84 is usual, and 0.95 is remote; in minilm, "
        "0.55, 0.72 and 0.85. Empty means any.",
    )
    space = forms.ChoiceField(
        choices=get_space_choices, help_text="Where that distance is measured."
    )
    seed = forms.IntegerField(
        min_value=0,
        initial=generate_seed,
        help_text="The same settings and seed give the same items, or the next ones if the set "
        "has those already.",
    )

    def clean(self) -> dict[str, Any]:
        data = self.cleaned_data
        if not self.errors and not data["item_set"]:
            data["item_set"] = build_item_set(data["name"], "bridge")
        return data


class ParticipantSearchForm(forms.Form):
    who = forms.CharField(
        label="Participant",
        max_length=100,
        widget=forms.TextInput(attrs={"autocomplete": "off"}),
        help_text="The code that they were given, their Prolific or SONA id, or their pseudonym.",
    )


class SimulationForm(forms.Form):
    participants = forms.IntegerField(min_value=1, max_value=MAX_PARTICIPANTS, initial=30)


class RescoringForm(forms.Form):
    space = forms.ChoiceField(choices=get_space_choices)
