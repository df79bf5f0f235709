"""The view that deletes a closed study's recruitment ids."""

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from instrument.backoffice.forms.retention import SlugConfirmationForm
from instrument.backoffice.selectors import get_payments
from instrument.jobs.models import Job
from instrument.studies.admin import render_admin_page, study_view
from instrument.studies.models import Study
from instrument.studies.services.retention import forget_recruitment_ids


@study_view("studies.delete_payment")
def forget_ids(request: HttpRequest, study: Study) -> HttpResponse:
    """Show what forgetting the recruitment ids deletes, and do it once the slug is typed."""
    form = SlugConfirmationForm(study, request.POST if request.method == "POST" else None)
    if form.is_valid():
        try:
            forget_recruitment_ids(study, request.user)
        except ValidationError as error:
            form.add_error(None, error)
        else:
            messages.success(request, "The recruitment ids and payment records are deleted.")
            return redirect("study-recruitment", study.pk)
    payments = get_payments(study)
    credits = payments.exclude(credit_job=None)
    context = {
        "form": form,
        "id_count": study.enrolments.exclude(participant__recruitment_id="").count(),
        "payment_count": payments.count(),
        "ungranted_count": credits.exclude(credit_job__status=Job.Status.DONE).count(),
        "is_excluded": Study.objects.filter(excludes=study).exists(),
    }
    title = "Forget the recruitment ids?"
    return render_admin_page(
        request, "forget_ids", title, study=study, tab="recruitment", **context
    )
