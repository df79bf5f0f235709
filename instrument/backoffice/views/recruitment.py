"""Views of a study's links, invitations and payments. None links a person to a response."""

from django.conf import settings
from django.contrib import messages
from django.db.models import Count, Max, Q
from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils import timezone
from django.views.decorators.http import require_POST

from instrument.backoffice.http import render_tab_with_jobs, stream_csv
from instrument.backoffice.selectors import get_payments, get_returning_enrolments
from instrument.jobs.models import Job
from instrument.jobs.services import retry_failed_jobs
from instrument.studies.admin import get_site_origin, log_action, study_view
from instrument.studies.models import Payment, Study
from instrument.studies.services.enrolment import count_quota_usage
from participants.platforms import build_link_query
from scoring.tables import iter_csv_lines

VIEW_PAYMENT = "studies.view_payment"
CREDIT_STATES = {Job.Status.DONE: "granted", Job.Status.FAILED: "failed", None: ""}


@study_view(VIEW_PAYMENT)
def show_recruitment(request: HttpRequest, study: Study) -> HttpResponse:
    """Render the study's links, and each wave's invitation and payment counts."""
    is_due = Q(wave_opens_at__lte=timezone.now())
    rows = get_returning_enrolments(study).values("wave")
    rows = rows.annotate(due=Count("pk", filter=is_due), later=Count("pk", filter=~is_due))
    by_wave = {row["wave"]: row for row in rows.annotate(last_due_at=Max("wave_opens_at"))}
    waves = study.waves.order_by("number").annotate(
        completed=Count("payments", filter=Q(payments__outcome=Payment.Outcome.COMPLETED)),
        stopped=Count("payments", filter=Q(payments__outcome=Payment.Outcome.STOPPED)),
        marked=Count("payments", filter=Q(payments__submission_status__gt="")),
        granted=Count("payments", filter=Q(payments__credit_job__status=Job.Status.DONE)),
    )
    origin = get_site_origin(request)
    url = origin + study.get_absolute_url()
    link_count = len(waves) if study.has_recruitment_ids else 1
    failed_payments = get_payments(study).filter(credit_job__error__gt="")
    context = {
        "links": [url + build_link_query(study.platform, index + 1) for index in range(link_count)],
        "is_local": origin.partition("://")[2].startswith(tuple(settings.LOOPBACK_HOSTS)),
        "waves": waves,
        "quota_usage": count_quota_usage(study),
        "marked_count": study.enrolments.filter_counted().exclude(submission_status="").count(),
        "invitations": [(wave, by_wave.get(wave.number)) for wave in waves if wave.number > 1],
        "failed_payments": failed_payments.select_related("wave", "credit_job")[:100],
    }
    return render_tab_with_jobs(request, study, "recruitment", "Recruit and pay", context)


@study_view(VIEW_PAYMENT)
def download_invitations(request: HttpRequest, study: Study, number: int) -> StreamingHttpResponse:
    """Send the recruitment ids that are due for the wave `number`, and add an audit entry."""
    get_object_or_404(study.waves, number=number)
    due = get_returning_enrolments(study).filter(wave=number, wave_opens_at__lte=timezone.now())
    ids = due.exclude(participant__recruitment_id="").values_list("participant__recruitment_id")
    log_action(request, study, f"Downloaded whom to invite to wave {number}.")
    lines = iter_csv_lines(["recruitment_id"], sorted(ids), bom=True)
    return stream_csv(f"{study.slug}-invite-wave-{number}.csv", lines)


@study_view(VIEW_PAYMENT)
def download_payments(request: HttpRequest, study: Study) -> StreamingHttpResponse:
    """Send the payment list, and add an audit entry."""
    lookups = ("recruitment_id", "wave__number", "outcome", "date")
    payments = get_payments(study).values_list(*lookups, "credit_job__status", "submission_status")
    rows = [(*row, CREDIT_STATES.get(status, "pending"), mark) for *row, status, mark in payments]
    log_action(request, study, "Downloaded the payment list.")
    header = ["recruitment_id", "wave", "outcome", "date", "sona_credit", "submission_status"]
    return stream_csv(f"{study.slug}-payments.csv", iter_csv_lines(header, rows, bom=True))


@require_POST
@study_view(VIEW_PAYMENT)
def retry_credits(request: HttpRequest, study: Study) -> HttpResponse:
    """Make the study's pending and failed SONA credit jobs due now."""
    jobs = Job.objects.filter(pk__in=get_payments(study).values("credit_job"))
    count = jobs.filter(status=Job.Status.PENDING).update(
        due_at=timezone.now()
    ) + retry_failed_jobs(jobs)
    log_action(request, study, "Retried SONA credits.")
    messages.success(request, f"Credits that will be tried again now: {count}.")
    return redirect("study-recruitment", study.pk)
