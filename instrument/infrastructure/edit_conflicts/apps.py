"""The configuration that replaces `django.contrib.admin` in `INSTALLED_APPS`."""

from django.contrib.admin import apps


class AdminConfig(apps.AdminConfig):
    default_site = "instrument.infrastructure.edit_conflicts.admin.ConflictDetectingSite"
