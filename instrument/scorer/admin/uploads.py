"""Admin pages that upload a file, preview its answers, and download the result."""

from pathlib import PurePath
from typing import Any
from uuid import UUID

from django import forms
from django.contrib import admin
from django.db import models
from django.http import FileResponse, HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import get_object_or_404, redirect
from django.urls import URLPattern, path

from instrument.jobs.models import Job
from instrument.scorer.admin.base import OwnerScopedAdmin, get_researcher
from instrument.scorer.admin.upload_forms import UploadForm, list_menus
from instrument.scorer.models import Upload
from instrument.scorer.tasks import enqueue_upload
from scoring.files.layout import format_default_names
from scoring.tasks import TASKS

PREVIEW_BUTTON = "_preview"
_LAYOUT_FIELDS = [
    *("ideas", "columns", "separator", "recode", "missing", "where"),
    *("blank_is_answer", "one_row_a_word"),
]


@admin.register(Upload)
class UploadAdmin(OwnerScopedAdmin):
    form = UploadForm
    change_form_template = "admin/scorer/upload.html"
    formfield_overrides = {models.TextField: {"widget": forms.Textarea(attrs={"rows": 3})}}
    list_display = ["name", "task", "space", "created_at", "format_state"]

    def get_queryset(self, request: HttpRequest) -> models.QuerySet[Upload]:
        return Upload.objects.filter(owner=get_researcher(request)).select_related("job")

    def has_add_permission(self, request: HttpRequest) -> bool:
        return request.user.is_staff

    def has_change_permission(self, request: HttpRequest, obj: Upload | None = None) -> bool:
        """Allow editing the options of a previewed or failed upload."""
        return bool(obj and obj.is_editable)

    def has_delete_permission(self, request: HttpRequest, obj: Upload | None = None) -> bool:
        return request.user.is_staff

    def get_fieldsets(self, request: HttpRequest, obj: Upload | None = None) -> Any:
        output_fields = ["per_person", "space", "any_text", "result_format"]
        fieldsets: list[Any]
        has_sheet_menu = bool(obj and obj.preview and len(obj.preview["sheets"]) > 1)
        if obj is None:
            fieldsets = [(None, {"fields": ["source", "task", *output_fields]})]
        else:
            menus = list_menus(obj) if obj.is_editable else []
            fieldsets = [
                ("How the file is read", {"fields": ["task", *["sheet"] * has_sheet_menu, *menus]}),
                ("Scores", {"fields": output_fields}),
            ]
        fields = [*["sheet"] * (not has_sheet_menu), *_LAYOUT_FIELDS]
        is_open = obj and (obj.failure or any(getattr(obj, name) for name in fields))
        classes = [] if is_open else ["collapse"]
        return [*fieldsets, ("More about the file", {"fields": fields, "classes": classes})]

    @admin.display(description="state")
    def format_state(self, upload: Upload) -> str:
        if upload.result:
            return "Scored"
        if upload.is_editable:
            return "Could not be scored" if upload.failure else "Ready to score"
        if upload.job and upload.job.status == Job.Status.RUNNING:
            return "Reading" if upload.is_preview else f"Scoring: {upload.job.progress:.0%}"
        return "Waiting for a worker"

    def save_model(self, request: HttpRequest, obj: Upload, form: Any, change: bool) -> None:
        obj.owner = get_researcher(request)
        obj.selected_columns = form.cleaned_data["selected_columns"]
        enqueue_upload(obj, is_preview=PREVIEW_BUTTON in request.POST)

    def response_add(self, request: HttpRequest, obj: Upload, *args: Any, **kwargs: Any) -> Any:
        return self.response_change(request, obj)

    def response_change(self, request: HttpRequest, obj: Upload) -> HttpResponseRedirect:
        return redirect("admin:scorer_upload_change", obj.pk)

    def render_change_form(
        self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any
    ) -> HttpResponse:
        upload = context["original"]
        context["title"] = self.format_state(upload) if upload else "Score a file"
        context["usual_columns"] = [
            (
                task.title,
                [
                    format_default_names(task_input) + " (optional)" * (not task_input.required)
                    for task_input in task.inputs
                ],
            )
            for task in TASKS.values()
        ]
        response = super().render_change_form(request, context, *args, **kwargs)
        if upload and not upload.is_finished:
            response["Refresh"] = "2"
        return response

    def get_urls(self) -> list[URLPattern]:
        view = self.admin_site.admin_view(self.download_result)
        return [path("<uuid:pk>/result/", view, name="scorer_upload_result"), *super().get_urls()]

    def download_result(self, request: HttpRequest, pk: UUID) -> FileResponse:
        upload = get_object_or_404(self.get_queryset(request).exclude(result=""), pk=pk)
        name = f"{PurePath(upload.name).stem}-scored.{upload.result_format}"
        return FileResponse(upload.result.open("rb"), as_attachment=True, filename=name)
