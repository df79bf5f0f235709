"""A participant's own results: the dashboards, the summary and the data download.

With `?fragment`, a page returns only its content, which a script inserts into the open page.
"""

from uuid import UUID

from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.views.decorators.cache import never_cache

from instrument.feedback import summaries
from instrument.feedback.dashboards import build_and_log_dashboard
from instrument.feedback.permissions import is_feedback_available, is_feedback_due
from instrument.feedback.selectors import find_stored_score, has_scoring_failed
from instrument.portal.access import find_trial_and_expire_links
from instrument.portal.views.base import ParticipantContext, require_enrolment
from instrument.studies.models import Enrolment, Study
from instrument.studies.selectors import can_read_answer
from instrument.trials.models import Trial
from participants.browsers import get_browser_digest
from scoring.errors import ScoringError


@never_cache
def show_dashboard(request: HttpRequest, trial_id: UUID) -> HttpResponse:
    """Show and log the trial's dashboard. Respond with 202 while its score is pending."""
    trial, browser = find_trial_and_expire_links(request, trial_id), get_browser_digest(request)
    if trial is None or not can_read_answer(trial.enrolment, browser, trial.browser):
        raise Http404
    if not is_feedback_due(trial):
        raise PermissionDenied
    context = ParticipantContext(request, trial.enrolment.study, browser, trial.enrolment)
    score = find_stored_score(trial)
    if not is_feedback_available(trial.enrolment) or (score is None and has_scoring_failed(trial)):
        return _render_feedback(context, "feedback/unavailable.html")
    if score is None:
        return _render_feedback(context, "feedback/pending.html", 202)
    try:
        dashboard = build_and_log_dashboard(trial, score, browser)
    except ScoringError:
        return _render_feedback(context, "feedback/unavailable.html")
    except Trial.DoesNotExist:  # Erased during this request.
        raise Http404 from None
    return _render_feedback(context, "feedback/dashboard.html", dashboard=dashboard)


@require_enrolment
def show_summary(context: ParticipantContext, enrolment: Enrolment) -> HttpResponse:
    """Show and log the summary once `enrolment` has ended, or at any time in free play."""
    if not (enrolment.has_ended or context.study.purpose == Study.Purpose.PLAY):
        raise PermissionDenied
    try:
        rows = summaries.build_and_log_summary(enrolment, context.browser)
    except ScoringError:
        return _render_feedback(context, "feedback/unavailable.html")
    if rows is None:
        return _render_feedback(context, "feedback/pending.html", 202)
    counts = summaries.count_successes(rows)
    return _render_feedback(context, "feedback/summary.html", rows=rows, success_counts=counts)


@require_enrolment
def download_data(context: ParticipantContext, enrolment: Enrolment) -> HttpResponse:
    """Send the participant's data as a JSON attachment, and log its scores as shown."""
    disposition = f'attachment; filename="{context.study.slug}-answers.json"'
    return JsonResponse(
        summaries.build_and_log_download(enrolment, context.browser),
        json_dumps_params={"indent": 2, "ensure_ascii": False},
        headers={"Content-Disposition": disposition},
    )


def _render_feedback(
    context: ParticipantContext, fragment: str, status: int = 200, **extra: object
) -> HttpResponse:
    """Render the template `fragment`: alone for `?fragment`, and otherwise inside a full page."""
    template = fragment if "fragment" in context.request.GET else "feedback/page.html"
    return context.render(template, status, fragment=fragment, is_pending=status == 202, **extra)
