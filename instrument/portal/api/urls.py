"""The routes of the participant API."""

from django.urls import path

from instrument.portal.api import views

urlpatterns = [
    path("api/studies/<slug:slug>/consent/", views.ConsentView.as_view(), name="api-consent"),
    path("api/studies/<slug:slug>/trials/", views.TrialsView.as_view(), name="api-trials"),
    path("api/trials/<uuid:trial_id>/draft/", views.DraftView.as_view(), name="api-draft"),
    path("api/trials/<uuid:trial_id>/response/", views.ResponseView.as_view(), name="api-response"),
    path("api/trials/<uuid:trial_id>/rating/", views.SelfRatingView.as_view(), name="api-rating"),
    path("api/trials/<uuid:trial_id>/scores/", views.ScoresView.as_view(), name="api-scores"),
]
