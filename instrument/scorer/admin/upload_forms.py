"""The form of an upload, whose menus list the columns and sheets that its preview found."""

from typing import Any

from django import forms
from django.core.files.uploadedfile import UploadedFile
from django.utils.text import Truncator

from instrument.scorer.models import MENU_PARTS, Upload
from scoring.files.layout import ALL_SHEETS, get_file_inputs
from scoring.spaces import DEFAULT_SPACE
from scoring.tables.limits import MAX_BYTES
from scoring.tasks import TASKS


def list_menus(upload: Upload) -> list[str]:
    """Return the names of the column menus that apply to the task of `upload`."""
    if not (upload.preview and upload.preview["choices"] and upload.task in TASKS):
        return []
    parts = {spec.part for spec in get_file_inputs(TASKS[upload.task])}
    return [name for name, part in MENU_PARTS.items() if part in parts]


class UploadForm(forms.ModelForm):
    item_column = forms.ChoiceField(label="Item", required=False)
    answer_column = forms.ChoiceField(label="Answer", required=False)
    solution_column = forms.ChoiceField(label="Solution", required=False)
    participant_column = forms.ChoiceField(label="Participant", required=False)
    sitting_column = forms.ChoiceField(
        label="Sitting", required=False, help_text="Separates one person's sessions or waves."
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        preview = self.instance.preview or {}
        for name, part in MENU_PARTS.items():
            selected = self.initial[name] = self.instance.selected_columns.get(name, "")
            found = preview.get("columns", {}).get(part) if name != "sitting_column" else ""
            default = f"Automatic: {Truncator(found).chars(40)}" if found and not selected else ""
            choices = {"": default or "Automatic"} | dict(preview.get("choices", []))
            choices.setdefault(selected, selected)
            if menu := self.fields.get(name):
                menu.choices = choices  # type: ignore[attr-defined]
        if len(preview.get("sheets", [])) > 1 and "sheet" in self.fields:
            sheets = {"": "Automatic", ALL_SHEETS: "All sheets"}
            sheets |= {name: name for name in preview["sheets"]}
            self.fields["sheet"].widget = forms.Select(choices=sheets.items())

    def clean_source(self) -> UploadedFile:
        source = self.cleaned_data["source"]
        if source.size > MAX_BYTES:
            raise forms.ValidationError(f"The file is larger than {MAX_BYTES // 10**6} MB.")
        self.instance.name = source.name
        return source

    def clean(self) -> None:
        super().clean()
        selected = {name: value for name in MENU_PARTS if (value := self.cleaned_data.get(name))}
        if "sitting_column" in selected and "participant_column" not in selected:
            self.add_error("participant_column", "With a sitting, choose this column too.")
        previous_task = TASKS.get(self.instance.task)
        if (
            previous_task
            and previous_task.space_name
            and {"task", "space"} & set(self.changed_data) == {"task"}
        ):
            self.cleaned_data["space"] = DEFAULT_SPACE  # The previous task's model chose the space.
        if task := TASKS.get(self.cleaned_data.get("task", "")):
            parts = {spec.part for spec in get_file_inputs(task)}
            self.cleaned_data["selected_columns"] = {
                name: value for name, value in selected.items() if MENU_PARTS[name] in parts
            }
