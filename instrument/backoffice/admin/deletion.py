"""The deletion of a study from its admin page."""

from typing import Any

from django.contrib import messages
from django.core.exceptions import PermissionDenied, ValidationError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect

from instrument.backoffice.forms.retention import SlugConfirmationForm
from instrument.backoffice.selectors import get_payments
from instrument.studies.admin import StudyScopedAdmin, get_visible_studies, render_admin_page
from instrument.studies.models import Study
from instrument.studies.services.retention import (
    can_delete_study,
    delete_study,
    has_participant_records,
)
from instrument.trials.models import Response


class StudyDeletionAdmin(StudyScopedAdmin):
    """Replaces Django's deletion, which lists every row and deletes all in one transaction."""

    def has_delete_permission(self, request: HttpRequest, obj: Study | None = None) -> bool:
        is_owner = obj is None or request.user.is_superuser or obj.owner_id == request.user.pk
        is_deletable = is_owner and (obj is None or can_delete_study(obj))
        return is_deletable and super().has_delete_permission(request, obj)

    def delete_view(
        self, request: HttpRequest, object_id: str, extra_context: Any = None
    ) -> HttpResponse:
        """Ask for confirmation, with the typed slug if real participants' data would be deleted."""
        pk = object_id[:9] if object_id.isdecimal() else None
        study = get_object_or_404(get_visible_studies(request), pk=pk)
        if not self.has_delete_permission(request, study):
            raise PermissionDenied
        data = request.POST if request.method == "POST" else None
        form = SlugConfirmationForm(study, data) if has_participant_records(study) else None
        if data is not None and (form is None or form.is_valid()):
            try:
                delete_study(study, request.user)
            except ValidationError as error:  # It was opened during this request.
                raise PermissionDenied from error
            messages.success(request, f"The study {study.slug} is deleted.")
            return redirect("admin:studies_study_changelist")
        enrolments = study.enrolments.filter_counted()
        context = {
            "form": form,
            "participant_count": enrolments.count(),
            "response_count": Response.objects.filter(trial__enrolment__in=enrolments).count(),
            "payment_count": get_payments(study).count(),
            "is_excluded": Study.objects.filter(excludes=study).exists(),
        }
        title = "Delete this study?"
        return render_admin_page(request, "delete", title, study=study, tab="settings", **context)
