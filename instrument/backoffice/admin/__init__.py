"""Admin classes of the backoffice. Importing a module registers its models."""

from django.contrib import admin

from instrument.backoffice.admin import audit, blocks, participants, responses, studies

__all__ = ["audit", "blocks", "participants", "responses", "studies"]

admin.site.site_header = admin.site.site_title = "Bisociate"
admin.site.index_title = "Your research"
admin.site.enable_nav_sidebar = False
