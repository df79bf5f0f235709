from django.urls import path
from django.views.generic import TemplateView
from drf_spectacular.views import SpectacularAPIView

from instrument.scorer.views import ScoreView

urlpatterns = [
    path("api/score/", ScoreView.as_view(), name="api-score"),
    path("api/schema/", SpectacularAPIView.as_view(), name="api-schema"),
    # drf-spectacular's own page has inline script and style, which the site's policy forbids.
    path("api/docs/", TemplateView.as_view(template_name="scorer/docs.html"), name="api-docs"),
]
