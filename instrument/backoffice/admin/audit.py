"""Admin of the audit log."""

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest

from instrument.studies.admin import ReadOnlyAdmin, StudyFilter
from instrument.studies.models import AuditEntry


@admin.register(AuditEntry)
class AuditEntryAdmin(ReadOnlyAdmin):
    list_display = ["at", "study", "user", "action"]
    list_display_links = None
    list_filter = [StudyFilter]
    list_select_related = ["study", "user"]
    search_fields = ["action"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[AuditEntry]:
        """Add the deletions of studies: all for a superuser, and otherwise the user's own."""
        deletions = AuditEntry.objects.filter(study=None)
        if not request.user.is_superuser:
            deletions = deletions.filter(user=request.user.pk)
        return super().get_queryset(request) | deletions
