"""Views that download a design, or create a study from a file, a clone or the example."""

import json
from typing import Any

from django.contrib import admin, messages
from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect
from django.utils.http import content_disposition_header

from instrument.backoffice.forms.actions import DesignFileForm, NewStudyForm
from instrument.backoffice.http import render_form
from instrument.studies.admin import require_permission, study_view
from instrument.studies.designs import create_study, serialize_design
from instrument.studies.models import Study
from scoring.assets import FIXTURES_DIRECTORY


@admin.site.admin_view
def load_design(request: HttpRequest) -> HttpResponse:
    """Create a draft from an uploaded design file."""
    form = DesignFileForm(request.POST or None, request.FILES or None)
    design = form.cleaned_data["design"] if form.is_valid() else None
    help_text = "This makes a new draft, with the blocks, items and consent form in the file."
    return _create_draft(request, form, design, "Load a design file", help_text)


@admin.site.admin_view
def start_from_example(request: HttpRequest) -> HttpResponse:
    """Create a draft from the bundled feedback experiment, with a new seed."""
    design = json.loads((FIXTURES_DIRECTORY / "studies" / "feedback-experiment.json").read_bytes())
    del design["seed"]  # The published seed would make the arm assignment predictable.
    help_text = (
        "Does feedback improve later answers? You get your own draft with three arms (no feedback, "
        "after each response, live), a pre-test, training, a post-test, a questionnaire and a "
        "second wave a week later. You can change all of it."
    )
    form = NewStudyForm(request.POST or None)
    return _create_draft(request, form, design, "Start from the example experiment", help_text)


@study_view()
def clone_study(request: HttpRequest, study: Study) -> HttpResponse:
    """Create a draft with the design of `study`."""
    help_text = (
        "This makes a draft of your own with the same design. Participants, completion codes, "
        "exclusions and the team are not copied."
    )
    form = NewStudyForm(request.POST or None)
    return _create_draft(
        request, form, serialize_design(study), "Clone this study", help_text, study
    )


@study_view()
def download_design(request: HttpRequest, study: Study) -> HttpResponse:
    """Send the design of `study` as a JSON file."""
    headers = {"Content-Disposition": content_disposition_header(True, f"{study.slug}-design.json")}
    json_options = {"indent": 2, "ensure_ascii": False}
    return JsonResponse(serialize_design(study), json_dumps_params=json_options, headers=headers)


def _create_draft(
    request: HttpRequest, form: Any, design: Any, title: str, help_text: str, source: Any = None
) -> HttpResponse:
    """Create a draft from `design`, or render `form` (with the tabs of the study `source`)."""
    require_permission(request, "studies.add_study")
    if form.is_valid():
        try:
            study = create_study(design, form.cleaned_data["slug"], request.user)
        except ValidationError as error:
            form.add_error(None, ValidationError(_get_error_messages(error)))
        else:
            messages.success(request, "Your draft is ready.")
            return redirect("study-overview", study.pk)
    return render_form(request, title, form, help_text, "Create draft", study=source)


def _get_error_messages(error: ValidationError) -> list[str]:
    """Return the messages of `error`, each prefixed with its design field if it has one."""
    if not hasattr(error, "error_dict"):
        return error.messages
    fields = error.message_dict.items()
    return [f"In the design, {name}: {' '.join(texts)}" for name, texts in fields]
