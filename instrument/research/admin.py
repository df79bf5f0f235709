"""Admin pages that request an export, show its progress and download it."""

from typing import Any
from uuid import UUID

from django import forms
from django.contrib import admin
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import FileResponse, Http404, HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import get_object_or_404, redirect
from django.urls import URLPattern, path

from instrument.jobs.models import Job
from instrument.research.models import Export
from instrument.research.services import request_export
from instrument.studies import admin as study_admin
from instrument.studies.models import Scoring


class ExportForm(forms.ModelForm):
    def clean(self) -> None:
        study, scoring = self.cleaned_data.get("study"), self.cleaned_data.get("scoring")
        if study and scoring and scoring.study_id != study.pk:
            self.add_error("scoring", "That scoring belongs to another study.")


@admin.register(Export)
class ExportAdmin(study_admin.StudyScopedAdmin):
    form = ExportForm
    fields = ["study", "scoring", "include_simulated", "include_previews"]
    list_display = ["__str__", "study", "requested_by", "created_at", "state"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Export]:
        exports = super().get_queryset(request).select_related("study", "job", "requested_by")
        return exports.defer("study__frozen_design")

    def has_change_permission(self, request: HttpRequest, obj: Export | None = None) -> bool:
        return False

    def formfield_for_dbfield(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        if db_field.name == "study":
            return study_admin.StudyChoiceField(request)
        if db_field.name == "scoring":
            study = study_admin.get_requested_study(request)
            studies = [study] if study else study_admin.get_visible_studies(request)
            scorings = Scoring.objects.filter(study__in=studies).select_related("study")
            scorings = scorings.defer("study__frozen_design")
            field = db_field.formfield(queryset=scorings, empty_label="The one in use")
            field.label_from_instance = lambda obj: f"{obj.study.slug}: {obj} (id {obj.pk})"
            return field
        return super().formfield_for_dbfield(db_field, request, **kwargs)

    @admin.display
    def state(self, export: Export) -> str:
        if export.is_ready:
            return "Ready"
        if export.failure:
            return "Failed"
        if export.job and export.job.status == Job.Status.RUNNING:
            return f"Writing: {export.job.progress:.0%}"
        return "Waiting for a worker"

    def save_model(self, request: HttpRequest, obj: Export, form: Any, change: bool) -> None:
        request_export(obj, request.user)

    def response_add(
        self, request: HttpRequest, obj: Export, post_url_continue: str | None = None
    ) -> HttpResponseRedirect:
        return redirect("admin:research_export_change", obj.pk)

    def render_change_form(
        self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any
    ) -> HttpResponse:
        export = context["original"]
        title = f"Export: {self.state(export).lower()}" if export else "Export a study"
        study = export.study if export else study_admin.get_requested_study(request)
        context |= {"study": study, "tab": "export", "title": title, "subtitle": None}
        response = super().render_change_form(request, context, *args, **kwargs)
        if export and not (export.is_ready or export.failure):
            response["Refresh"] = "2"
        return response

    def get_urls(self) -> list[URLPattern]:
        view = self.admin_site.admin_view(self.download_export)
        download_url = path("<uuid:pk>/download/", view, name="research_export_download")
        return [download_url, *super().get_urls()]

    def download_export(self, request: HttpRequest, pk: UUID) -> FileResponse:
        """Send the zip of the finished export `pk`, and add an audit entry."""
        export = get_object_or_404(self.get_queryset(request).exclude(size=None), pk=pk)
        if not self.has_view_permission(request, export):
            raise PermissionDenied
        try:
            file = export.path.open("rb")
        except FileNotFoundError:
            raise Http404("This export has been deleted.") from None
        study_admin.log_action(request, export.study, f"Downloaded the export {export}.")
        return FileResponse(file, as_attachment=True, filename=str(export))
