"""The form of a questionnaire block."""

from typing import Any

from django import forms

from instrument.studies.models import Block, Enrolment, Question, QuestionAnswer

MAX_TEXT_LENGTH = 10_000


class QuestionnaireForm(forms.Form):
    """A form with one field for each question of `block`."""

    def __init__(self, block: Block, data: Any = None) -> None:
        # The prefix prevents a question's name from colliding with the page's own fields.
        super().__init__(data, prefix="q", label_suffix="")
        self.questions = list(block.questions.all())
        for question in self.questions:
            self.fields[question.name] = _build_field(question)

    def save(self, enrolment: Enrolment, browser: str) -> None:
        """Insert one answer per question for `enrolment`, recording the digest `browser`."""
        QuestionAnswer.objects.bulk_create(
            QuestionAnswer(
                enrolment=enrolment,
                question=question,
                value=_format_value(self.cleaned_data[question.name]),
                browser=browser,
            )
            for question in self.questions
        )


def _format_value(value: str | float | None) -> str:
    return repr(value).removesuffix(".0") if isinstance(value, float) else value or ""


def _build_field(question: Question) -> forms.Field:
    options: dict[str, Any] = {"label": question.text, "required": question.required}
    if question.kind == Question.Kind.NUMBER:
        return forms.FloatField(min_value=question.minimum, max_value=question.maximum, **options)
    if question.kind == Question.Kind.TEXT:
        widget = forms.Textarea(attrs={"rows": 4})
        return forms.CharField(max_length=MAX_TEXT_LENGTH, widget=widget, **options)
    is_scale = question.kind == Question.Kind.LIKERT
    choices = [
        (str(point) if is_scale else label, label)
        for point, label in enumerate(question.option_list, start=1)
    ]
    return forms.ChoiceField(choices=choices, widget=forms.RadioSelect, **options)
