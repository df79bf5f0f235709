"""Forms that read a platform's submission statuses, and confirm what to do with them."""

from typing import Any

from django import forms
from django.core import signing
from django.core.exceptions import ValidationError

from instrument.studies.models import Study, Wave
from instrument.studies.services.submissions import PREVIEW
from participants.models import Platform, SubmissionStatus
from participants.status_lists import ACCEPTED, StatusList, parse_id_list, read_status_file
from scoring.errors import ScoringError

MAX_FILE_BYTES = 10_000_000
STATUS_LABELS = {
    **dict(SubmissionStatus.choices),
    PREVIEW: "A researcher's own preview",
    ACCEPTED: "Approved, or not yet decided",
}
_ACCEPTED_CHOICE = "accepted"  # A form field treats `ACCEPTED`, an empty string, as no choice.


class StatusListForm(forms.Form):
    """A wave, and a status file or pasted ids. `cleaned_data["status_list"]` is their content."""

    wave = forms.ModelChoiceField(Wave.objects.none(), help_text="Each wave has its own list.")
    file = forms.FileField(
        label="Prolific's file",
        required=False,
        help_text="From “Download demographic data”, on the study's submissions page. Only the "
        "ids and statuses are used, and the file is not stored.",
    )
    ids = forms.CharField(
        label="Pasted ids",
        required=False,
        widget=forms.Textarea(attrs={"rows": 6, "autocomplete": "off"}),
        help_text="One a line, or separated by commas.",
    )
    status = forms.ChoiceField(
        label="Status of the pasted ids",
        required=False,
        choices=[(status or _ACCEPTED_CHOICE, label) for status, label in STATUS_LABELS.items()],
    )

    def __init__(self, study: Study, *args: Any) -> None:
        super().__init__(*args)
        wave_field: Any = self.fields["wave"]
        wave_field.queryset = study.waves.all()
        if len(wave_field.queryset) == 1:
            wave_field.empty_label = None
        if study.platform != Platform.PROLIFIC:
            del self.fields["file"]

    def clean_file(self) -> StatusList | None:
        if not (file := self.cleaned_data["file"]):
            return None
        if file.size > MAX_FILE_BYTES:
            raise ValidationError(f"The file is over {MAX_FILE_BYTES // 10**6} MB.")
        try:
            return read_status_file(file)
        except ScoringError as error:
            raise ValidationError(str(error)) from error

    def clean_ids(self) -> list[str]:
        try:
            return parse_id_list(self.cleaned_data["ids"])
        except ScoringError as error:
            raise ValidationError(str(error)) from error

    def clean(self) -> dict[str, Any]:
        data = self.cleaned_data
        if self.errors:
            return data
        if bool(data.get("file")) == bool(data["ids"]):
            has_file_field = "file" in self.fields
            raise ValidationError(
                "Give either a file or ids." if has_file_field else "Paste at least one id."
            )
        if data["ids"] and not data["status"]:
            raise ValidationError({"status": "Choose the status of these ids."})
        status = ACCEPTED if data["status"] == _ACCEPTED_CHOICE else data["status"]
        pasted = StatusList(dict.fromkeys(data["ids"], status))
        return data | {"status_list": data.get("file") or pasted}


class StatusConfirmationForm(forms.Form):
    """The signed statuses that a page showed, and those whose participants are to be erased."""

    plan = forms.CharField()
    erase = forms.MultipleChoiceField(choices=SubmissionStatus.choices, required=False)

    def __init__(self, study: Study, *args: Any) -> None:
        super().__init__(*args)
        self.study = study

    def clean_plan(self) -> tuple[Wave, dict[str, str]]:
        try:
            number, statuses = signing.loads(self.cleaned_data["plan"], salt=_get_salt(self.study))
        except signing.BadSignature as error:
            raise ValidationError("The signature of the list is invalid.") from error
        return self.study.waves.get(number=number), statuses


def sign_plan(wave: Wave, statuses: dict[str, str]) -> str:
    """Return the value of `StatusConfirmationForm.plan`, which is valid only in this study."""
    return signing.dumps([wave.number, statuses], salt=_get_salt(wave.study), compress=True)


def _get_salt(study: Study) -> str:
    return f"submission-statuses:{study.pk}"
