"""The confirmation of an irreversible deletion."""

from typing import Any

from django import forms
from django.core.exceptions import ValidationError

from instrument.studies.models import Study


class SlugConfirmationForm(forms.Form):
    """The study's slug, typed by the user. A clone has its original's title, but not its slug."""

    slug = forms.CharField(widget=forms.TextInput(attrs={"autocomplete": "off"}))

    def __init__(self, study: Study, data: Any) -> None:
        super().__init__(data)
        self.study = study
        self.fields["slug"].label = f"To confirm, type the study's short name, {study.slug}"

    def clean_slug(self) -> str:
        if self.cleaned_data["slug"] != self.study.slug:
            raise ValidationError("That is not this study's short name. Nothing was deleted.")
        return self.study.slug
