"""The read-only admin for jobs."""

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest

from instrument.jobs.models import Job
from instrument.jobs.services import retry_failed_jobs


@admin.register(Job)
class JobAdmin(admin.ModelAdmin):
    list_display = ["id", "kind", "status", "attempts", "created_at", "error"]
    list_filter = ["status"]
    actions = ["retry_failed"]
    show_full_result_count = False

    def has_add_permission(self, request: HttpRequest, obj: Job | None = None) -> bool:
        return False

    has_change_permission = has_delete_permission = has_add_permission

    @admin.action(description="Retry the selected failed jobs", permissions=["view"])
    def retry_failed(self, request: HttpRequest, jobs: QuerySet[Job]) -> None:
        self.message_user(request, f"Jobs queued again: {retry_failed_jobs(jobs)}.")
