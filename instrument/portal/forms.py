"""The forms on participants' pages."""

import random
import re
from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from instrument.items.services.generation import load_everyday_words
from instrument.studies.models import Study
from instrument.studies.selectors import FREE_PLAY_TASK
from instrument.studies.services.scorings import get_or_create_active_scoring, load_scoring_space
from scoring.errors import ScoringError
from scoring.tasks import get_task
from scoring.tasks.base import Answer
from scoring.tasks.prompts import clean_words
from scoring.words import in_dictionary, suggest

MAX_SIZE = 10  # For both the targets and the words of a free play bridge.
_SIZE_CHOICES = [(size, size) for size in range(1, MAX_SIZE + 1)]


class AgreementForm(forms.Form):
    """A participant's agreement to one version of the consent form."""

    version = forms.IntegerField()
    extra_time = forms.BooleanField(required=False)


class PersonalCodeForm(forms.Form):
    code = forms.CharField(
        label=_("Your personal code"),
        max_length=100,
        widget=forms.TextInput(
            {"autocomplete": "off", "autocapitalize": "characters", "spellcheck": "false"}
        ),
    )


class FreePlayForm(forms.Form):
    """A bridge of `n` words between `m` random targets, or between the typed `targets`."""

    m = forms.TypedChoiceField(label=_("Targets"), choices=_SIZE_CHOICES, coerce=int, initial=2)
    n = forms.TypedChoiceField(label=_("Your words"), choices=_SIZE_CHOICES, coerce=int, initial=2)
    targets = forms.CharField(
        label=_("Or type your own targets, with commas between them"),
        required=False,
        max_length=1000,
        widget=forms.TextInput(
            {"autocomplete": "off", "autocapitalize": "none", "placeholder": "volcano, library"}
        ),
    )

    def __init__(self, study: Study, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.study = study

    def clean_targets(self) -> list[str]:
        """Return the typed targets, or `m` random common words if the field is blank."""
        targets = clean_words(re.split("[,;]", self.cleaned_data["targets"]))
        if len(targets) > MAX_SIZE:
            raise forms.ValidationError(_("Give at most %(most)d targets.") % {"most": MAX_SIZE})
        targets = targets or random.sample(load_everyday_words(), self.cleaned_data.get("m", 1))
        try:
            space = load_scoring_space(get_or_create_active_scoring(self.study))
            get_task(FREE_PLAY_TASK).check_item(Answer(targets, []), space)
        except ScoringError as error:
            raise forms.ValidationError(str(error)) from error
        if unknown_targets := [target for target in targets if not in_dictionary(target)]:
            raise forms.ValidationError(list(map(_describe_unknown_target, unknown_targets)))
        return targets


def _describe_unknown_target(target: str) -> str:
    """Return the error message for a `target` that is not in the dictionary, with any remedy."""
    words = target.split()
    if len(words) > 1:
        message = _("“%(target)s” is not one word. Put commas between targets: %(fix)s.")
        return message % {"target": target, "fix": ", ".join(words)}
    if suggestion := suggest(target):
        message = _("“%(target)s” is not in the dictionary. Did you mean “%(fix)s”?")
        return message % {"target": target, "fix": suggestion}
    return _("“%(target)s” is not in the dictionary. Please choose an ordinary word.") % {
        "target": target
    }
