"""The admin's form of a rating panel."""

from typing import Any

from django import forms
from django.contrib.auth.models import User
from django.contrib.auth.password_validation import validate_password

from instrument.rating.services.accounts import filter_resettable_raters


def build_password_field(label: str, help_text: str) -> forms.CharField:
    return forms.CharField(
        label=label,
        required=False,
        strip=False,
        widget=forms.PasswordInput(attrs={"autocomplete": "new-password"}),
        validators=[validate_password],
        help_text=help_text,
    )


class PanelForm(forms.ModelForm):
    """Also creates a rater or resets their password, since researchers cannot manage accounts."""

    user: Any  # Set by `PanelAdmin.get_form`.
    new_rater = forms.CharField(
        label="Username", required=False, max_length=150, validators=[User.username_validator]
    )
    new_password = build_password_field(
        "Password", "Pass it on to them yourself. The account has no access to the admin."
    )
    reset_rater = forms.ModelChoiceField(
        User.objects.none(),
        label="Rater",
        required=False,
        help_text="Only the site's administrator can do this for someone who rates for another "
        "team too.",
    )
    reset_password = build_password_field("New password", "This signs them out everywhere.")

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        rater_field: Any = self.fields["reset_rater"]
        rater_field.queryset = filter_resettable_raters(self.user)

    def clean_new_rater(self) -> str:
        name = User.normalize_username(self.cleaned_data["new_rater"])
        if name and User.objects.filter(username__iexact=name).exists():
            raise forms.ValidationError("That username is taken.")
        return name

    def clean(self) -> None:
        super().clean()
        data = self.cleaned_data
        if data.get("new_rater") and data.get("new_password") == "":
            self.add_error("new_password", "Give the new rater a password.")
        if data.get("reset_rater") and data.get("reset_password") == "":
            self.add_error("reset_password", "Give the rater's new password.")
        if data.get("reset_password") and data.get("reset_rater", False) is None:
            self.add_error("reset_rater", "Choose whose password this is.")
