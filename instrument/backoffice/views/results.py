"""Views of a study's results and of the scorings that they are computed from."""

from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils.safestring import mark_safe
from django.views.decorators.http import require_POST

from instrument.backoffice.forms.actions import RescoringForm
from instrument.backoffice.http import render_tab_with_jobs
from instrument.backoffice.selectors import get_scorings_with_solutions
from instrument.research.services import request_report_if_large
from instrument.studies.admin import render_admin_page, study_view
from instrument.studies.models import Scoring, Study
from instrument.studies.selectors import get_scorer_label
from instrument.studies.services.scorings import get_active_solutions
from instrument.trials.models import Response
from instrument.trials.services.rescore import (
    request_recomputation,
    request_rescoring,
)

QUEUED_TEXT = "Scoring has started. No stored score is changed."
RECOMPUTE_TEXT = "Every score is being computed again. The Log will say how many changed."
ADOPT_TEXT = "Feedback and exports will switch to this scoring once every response has its scores."


def get_requested_scoring(request: HttpRequest, study: Study) -> Scoring | None:
    """Return the scoring in the query parameter `scoring`, or else `study.scoring`."""
    scorings = {str(scoring.pk): scoring for scoring in study.scorings.all()}
    return scorings.get(request.GET.get("scoring", ""), study.scoring)


@study_view("trials.view_response")
def show_results(request: HttpRequest, study: Study) -> HttpResponse:
    """Render the results. For a large study, show the stored report and enqueue its refresh."""
    scoring, simulated = get_requested_scoring(request, study), "simulated" in request.GET
    if report := request_report_if_large(scoring, simulated=simulated):
        html = report.html
    else:
        from instrument.research.results.report import render_report  # Imports pandas and SciPy.

        html = render_report(study, scoring, simulated=simulated)
    context = {"study": study, "tab": "results", "scoring": scoring, "simulated": simulated}
    # `html` is the output of a template, which escaped its text.
    context |= {"stored_report": report, "report_html": mark_safe(html)}
    response = render_admin_page(request, "results", "Results", **context)
    if report and not html and not (report.job and report.job.finished_at):
        response["Refresh"] = "2"
    return response


@study_view()
def manage_scorings(request: HttpRequest, study: Study) -> HttpResponse:
    """List the study's scorings, and on a valid POST enqueue one in the posted space."""
    form = RescoringForm(request.POST or None)
    if form.is_valid():
        space_name = form.cleaned_data["space"]
        extra_solutions = get_active_solutions(study)
        request_rescoring(study, space_name, extra_solutions, adopt=False, user=request.user)
        messages.success(request, QUEUED_TEXT)
        return redirect("study-scorings", study.pk)
    active_space = study.scoring.space_name if study.scoring else study.space
    context = {
        "form": form,
        "scorer_version": get_scorer_label(study),
        "has_other_spaces": set(settings.SPACES) != {active_space},
        "scorings": get_scorings_with_solutions(study),
        "response_count": Response.objects.filter(trial__enrolment__study=study).count(),
    }
    return render_tab_with_jobs(request, study, "scorings", "Scoring", context)


@require_POST
@study_view()
def complete_scoring(request: HttpRequest, study: Study, scoring_id: int) -> HttpResponse:
    """Enqueue the missing scores of `scoring_id` (or of its successor); with `force`, all."""
    scoring = get_object_or_404(study.scorings, pk=scoring_id)
    if "force" in request.POST:
        request_recomputation(scoring, request.user)
        messages.success(request, RECOMPUTE_TEXT)
        return redirect("study-scorings", study.pk)
    adopt = "adopt" in request.POST
    request_rescoring(
        study, scoring.space_name, scoring.extra_solutions, adopt=adopt, user=request.user
    )
    messages.success(request, ADOPT_TEXT if adopt else QUEUED_TEXT)
    return redirect("study-scorings", study.pk)
