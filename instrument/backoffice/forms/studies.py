"""Model forms for a study's settings and waves."""

from typing import Any

from django import forms
from django.conf import settings

from instrument.studies.models import Study
from participants.platforms import PLATFORMS

SPACE_HELP = "The model of word meanings that scores the answers."
LINK_HELP = "Letters, digits and hyphens. The study's link ends in it, so participants see it."


def get_space_choices(*extra_names: str) -> list[tuple[str, str]]:
    """Return `settings.SPACES` and `extra_names` as choices.

    No form takes a space as free text, because only the operator may name a file or a service.
    """
    return [(name, name) for name in dict.fromkeys([*settings.SPACES, *extra_names])]


class StudyForm(forms.ModelForm):
    consent = forms.CharField(
        label="Consent form",
        required=False,
        widget=forms.Textarea(attrs={"rows": 14, "class": "vLargeTextField"}),
        help_text="Markdown: **bold**, *italic*, and an empty line between paragraphs. Once the "
        "study has opened, a change is a new version, to which people under way must agree again.",
    )

    class Meta:
        labels = {"slug": "Short name", "extra_time_percent": "Extra time, in percent"}
        help_texts = {
            "slug": LINK_HELP,
            "space": SPACE_HELP,
        }

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        study: Study = self.instance
        self.initial["consent"] = study.consent_form.text if study.consent_form else ""
        if study.is_frozen:
            _set_required(self, ("consent", *PLATFORMS[study.platform].required_fields))
        if "space" in self.fields:
            choices = get_space_choices(study.space)
            self.fields["space"] = forms.ChoiceField(choices=choices, help_text=SPACE_HELP)
        if "excludes" in self.fields:
            excludes: Any = self.fields["excludes"]
            excludes.queryset = excludes.queryset.exclude(pk=study.pk)
            excludes.label_from_instance = lambda other: f"{other} ({other.slug})"

    def clean_excludes(self) -> list[Study]:
        """Return the selected studies, plus the existing exclusions that the user cannot see."""
        field: Any = self.fields["excludes"]
        hidden = self.instance.excludes.exclude(pk__in=field.queryset) if self.instance.pk else []
        return [*self.cleaned_data["excludes"], *hidden]


class DraftWaveForm(forms.ModelForm):
    def has_changed(self) -> bool:
        """Treat a new wave as changed. Django would not save one with only initial values."""
        return not self.instance.pk or super().has_changed()


class OpenedWaveForm(forms.ModelForm):
    """A wave of an opened study, whose platform codes can be corrected but not cleared."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if self.instance.pk:
            _set_required(self, PLATFORMS[self.instance.study.platform].required_fields)


def _set_required(form: forms.BaseForm, names: tuple[str, ...]) -> None:
    for name in form.fields.keys() & names:  # A read-only field is not in the form.
        form.fields[name].required = True
