"""The route of the projector page."""

from django.urls import path

from instrument.research.projector.views import show_projector

urlpatterns = [path("admin/classroom/<slug:slug>/", show_projector, name="classroom")]
