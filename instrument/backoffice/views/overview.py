"""The admin's front page, and a study's overview with its lifecycle and pilot actions."""

from collections.abc import Callable

from django.contrib import admin, messages
from django.core.exceptions import ValidationError
from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.views.decorators.http import require_POST

from instrument.backoffice.forms.actions import SimulationForm
from instrument.backoffice.http import render_tab_with_jobs
from instrument.backoffice.selectors import annotate_enrolled_count
from instrument.simulation.services import request_simulation, request_simulation_deletion
from instrument.studies.admin import get_visible_studies, render_admin_page, study_view
from instrument.studies.models import Block, Study
from instrument.studies.services.enrolment import start_preview
from instrument.studies.services.lifecycle import close_study, open_study, pause_study
from instrument.studies.validators import validate_design, validate_recruitment
from participants.browsers import get_browser_digest
from scoring.errors import ScoringError

MAX_FRONT_PAGE_STUDIES = 12
STATE_TRANSITIONS = {"open": open_study, "pause": pause_study, "close": close_study}


@admin.site.admin_view
def show_front_page(request: HttpRequest) -> HttpResponse:
    """Render the admin index with the user's newest studies."""
    studies = annotate_enrolled_count(get_visible_studies(request)).select_related("scoring")
    return admin.site.index(request, {"studies": studies.order_by("-pk")[:MAX_FRONT_PAGE_STUDIES]})


@study_view()
def show_overview(request: HttpRequest, study: Study) -> HttpResponse:
    """Render the blocks of `study`, its participant counts and the errors that block opening."""
    blocks = study.blocks.select_related("arm", "item_set").annotate(
        question_count=Count("questions", distinct=True), item_count=Count("items", distinct=True)
    )
    kind_counts = study.enrolments.values_list("participant__kind").annotate(Count("pk"))
    context = {
        "blocks": blocks.order_by("wave", "position", "pk"),
        "block_kinds": Block.Kind.choices,
        "errors": _get_design_errors(study) + _run_and_collect_errors(validate_recruitment, study),
        "kind_counts": dict(kind_counts),
        "erasure_count": study.erasures.count(),
        "simulation_form": SimulationForm(),
    }
    return render_tab_with_jobs(request, study, "overview", "Overview", context)


@study_view("studies.change_study")
def change_state(request: HttpRequest, study: Study, change: str) -> HttpResponse:
    """Apply the transition `change` on POST, unless the state differs from the posted one.

    A GET to open a draft or to close a study asks for confirmation.
    """
    errors: list[str] = []
    if request.method != "POST":
        if change == "open" and not study.is_frozen:
            return render_admin_page(request, "confirm_open", "Open this study?", study=study)
        if change == "close" and study.state in (Study.State.OPEN, Study.State.PAUSED):
            counts = study.enrolments.filter_counted().values_list("status").annotate(Count("pk"))
            context = {"study": study, "status_counts": dict(counts)}
            return render_admin_page(request, "confirm_close", "Close this study?", **context)
    elif request.POST.get("loaded_state", study.state) != study.state:
        errors = [f"Nothing was done: the study has become {study.state} since that page loaded."]
    elif not (errors := _run_and_collect_errors(STATE_TRANSITIONS[change], study, request.user)):
        messages.success(request, f"The study is {study.state}.")
    return _redirect_to_overview(request, study, errors)


@require_POST
@study_view()
def preview_study(request: HttpRequest, study: Study) -> HttpResponse:
    """Enrol this browser as a preview in the posted arm, and redirect to the study."""
    if errors := _get_design_errors(study):
        return _redirect_to_overview(request, study, errors)
    arm = next((arm for arm in study.arms.all() if arm.name == request.POST.get("arm")), None)
    start_preview(study, get_browser_digest(request), arm)
    return redirect(study)


@require_POST
@study_view()
def start_simulation(request: HttpRequest, study: Study) -> HttpResponse:
    """Enqueue the simulation of the posted number of participants."""
    form = SimulationForm(request.POST)
    errors = [str(error) for error in form.errors.get("participants", [])]
    if not (errors := errors or _get_design_errors(study)):
        count = form.cleaned_data["participants"]
        errors = _run_and_collect_errors(request_simulation, study, count, request.user)
    return _redirect_to_overview(request, study, errors)


@require_POST
@study_view()
def delete_simulated(request: HttpRequest, study: Study) -> HttpResponse:
    """Enqueue the deletion of the simulated participants."""
    request_simulation_deletion(study, request.user)
    return redirect("study-overview", study.pk)


@study_view()
def redirect_to_rating(request: HttpRequest, study: Study) -> HttpResponse:
    """Redirect to the study's rating panels, or to the add form if it has none."""
    page = "changelist" if study.panels.exists() else "add"
    return redirect(reverse(f"admin:rating_panel_{page}", query={"study": study.pk}))


def _run_and_collect_errors(function: Callable[..., object], *args: object) -> list[str]:
    """Call `function`, and return the messages of its `ValidationError` or `ScoringError`."""
    try:
        function(*args)
    except ValidationError as error:
        return error.messages
    except ScoringError as error:
        return [str(error)]
    return []


def _get_design_errors(study: Study) -> list[str]:
    return [] if study.is_frozen else _run_and_collect_errors(validate_design, study)


def _redirect_to_overview(request: HttpRequest, study: Study, errors: list[str]) -> HttpResponse:
    for error in errors:
        messages.error(request, error)
    return redirect("study-overview", study.pk)
