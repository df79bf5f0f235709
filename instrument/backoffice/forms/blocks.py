"""Model forms for blocks and questions. The fields of a block depend on its kind."""

from typing import Any

from django import forms

from instrument.items.forms import WordsField
from instrument.items.models import get_task_choices
from instrument.studies.models import Block, Study
from scoring.tasks import TASKS, get_task

EXAMPLE_FIELDS = ["task", "prompts", "solutions", "words"]
METER_TASK_TITLES = [task.title for task in TASKS.values() if task.has_meter]


class BlockForm(forms.ModelForm):
    study: Study  # `BlockAdmin.get_form` sets `study` and `kind` for each request.
    kind: str

    class Meta:
        help_texts = {
            "position": "Blocks run in rising order. Give the arms' versions of a block the same "
            "name, so that results compare them.",
            "item_set": "It decides the task. To use only some of its items, choose the set and "
            "press “Save and continue editing”.",
            "text": "Markdown: **bold**, *italic*, and an empty line between paragraphs.",
            "selection": "For a pre-test and a post-test, choose parallel forms in both.",
            "feedback": f"Live feedback is for these tasks: {', '.join(METER_TASK_TITLES)}.",
        }

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        block: Block = self.instance
        block.study, block.kind = self.study, self.kind
        fields: dict[str, Any] = self.fields
        if "arm" not in fields:  # The block is read-only.
            return
        fields["arm"].queryset = self.study.arms.all()
        fields["arm"].empty_label, fields["arm"].help_text = "Every arm", ""
        waves = [(wave.number, str(wave)) for wave in self.study.waves.all()]
        fields["wave"] = forms.TypedChoiceField(choices=waves, coerce=int)
        if "item_set" in fields:
            fields["item_set"].required = True
        if "items" in fields:
            items = fields["items"].queryset.filter(item_set=block.item_set_id)
            fields["items"].queryset = items.select_related("item_set")
            fields["items"].label_from_instance = _format_item_label

    def clean(self) -> dict[str, Any]:
        super().clean()
        if "item_set" in self.changed_data:
            self.cleaned_data["items"] = []  # The selected items belong to the previous set.
        return self.cleaned_data


class ExampleForm(BlockForm):
    task = forms.ChoiceField(choices=get_task_choices, initial="bridge")
    prompts = WordsField(
        label="Words shown",
        required=False,
        help_text="Targets, cues or the object, between commas.",
    )
    solutions = WordsField(required=False, help_text="For remote associates only.")
    words = forms.CharField(
        label="Example answer",
        widget=forms.Textarea(attrs={"rows": 4}),
        help_text="One word or idea a line. Participants see it with its real scores.",
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if isinstance(example := self.instance.example, dict):
            self.initial.update({name: example[name] for name in EXAMPLE_FIELDS if name in example})
            self.initial["words"] = "\n".join(map(str, example.get("words") or []))

    def clean_words(self) -> list[str]:
        return [line.strip() for line in self.cleaned_data["words"].splitlines() if line.strip()]

    def clean(self) -> dict[str, Any]:
        data = super().clean()
        if all(name in data for name in EXAMPLE_FIELDS):
            self.instance.example = {name: data[name] for name in EXAMPLE_FIELDS}
        return data


class QuestionForm(forms.ModelForm):
    class Meta:
        labels = {"text": "Question", "expected": "Passing answer"}
        widgets = {
            "options": forms.Textarea(attrs={"rows": 5}),
            "text": forms.TextInput(attrs={"class": "vLargeTextField"}),
        }
        help_texts = {"position": "Questions come in rising order. Empty puts this one last."}

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if "position" in self.fields:
            self.fields["position"].required = False

    def clean_position(self) -> int:
        """Return the entered position; if it is empty, one after the formset's largest."""
        if (position := self.cleaned_data["position"]) is not None:
            return position
        formset_prefix = str(self.prefix).rpartition("-")[0]
        positions = [
            int(value)
            for name, value in self.data.items()
            if name.startswith(formset_prefix) and name.endswith("-position") and value.isdecimal()
        ]
        return max(positions, default=0) + 10  # Ties keep the order in which they were added.


def _format_item_label(item: Any) -> str:
    if item.solutions:
        return f"{item} → {', '.join(item.solutions)}"
    has_fixed_size = get_task(item.item_set.task).n or not item.n
    return str(item) if has_fixed_size else f"{len(item.prompts)}×{item.n}: {item}"
