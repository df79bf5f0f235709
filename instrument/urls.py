"""The root URL configuration."""

from django.contrib import admin
from django.urls import include, path

from instrument.deployment.views import check_health

urlpatterns = [
    path("health", check_health, name="health"),
    path("", include("instrument.portal.api.urls")),
    path("", include("instrument.portal.urls")),
    path("", include("instrument.backoffice.urls")),
    path("", include("instrument.research.projector.urls")),
    path("", include("instrument.scorer.urls")),
    path("", include("instrument.rating.urls")),
    path("admin/", admin.site.urls),
]
