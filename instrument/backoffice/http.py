"""HTTP responses that several backoffice pages build."""

from collections.abc import Iterable
from typing import Any

from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.utils.http import content_disposition_header

from instrument.backoffice.selectors import get_unfinished_jobs
from instrument.studies.admin import render_admin_page
from instrument.studies.models import Study

JOB_LABELS = {
    "simulate": "Simulating people",
    "clear_simulation": "Deleting the simulated people",
    "rescore": "Scoring",
    "recompute_scores": "Recomputing the scores",
    "erase_enrolments": "Erasing participants",
}


def stream_csv(filename: str, lines: Iterable[str]) -> StreamingHttpResponse:
    """Return a response that downloads `lines` as the CSV file `filename`."""
    headers = {"Content-Disposition": content_disposition_header(True, filename)}
    return StreamingHttpResponse(lines, content_type="text/csv; charset=utf-8", headers=headers)


def render_form(
    request: HttpRequest, title: str, form: Any, help_text: str, button_label: str, **context: Any
) -> HttpResponse:
    """Render an admin page that consists of `help_text` and `form`."""
    context |= {"form": form, "help_text": help_text, "button_label": button_label}
    return render_admin_page(request, "form", title, **context)


def render_tab_with_jobs(
    request: HttpRequest, study: Study, tab: str, title: str, context: dict[str, Any]
) -> HttpResponse:
    """Render the template `tab` with the study's jobs. The page refreshes until they finish."""
    jobs = [(JOB_LABELS.get(job.kind, job.kind), job) for job in get_unfinished_jobs(study)]
    response = render_admin_page(request, tab, title, study=study, tab=tab, jobs=jobs, **context)
    if any(job.status != job.Status.FAILED for _, job in jobs):
        response["Refresh"] = "3"
    return response
