"""The routes of participants' pages."""

from django.urls import path

from instrument.portal.views import (
    consent,
    free_play,
    front,
    results,
    shared_browser,
    study,
    withdrawal,
)

urlpatterns = [
    path("", front.show_front_page, name="front"),
    path("code/", front.enter_personal_code, name="code"),
    path("s/<slug:slug>/", study.continue_study, name="study"),
    path("s/<slug:slug>/consent/", consent.handle_consent, name="study-consent"),
    path("s/<slug:slug>/new/", free_play.start_bridge, name="study-play"),
    path("s/<slug:slug>/you/", withdrawal.show_data_options, name="study-you"),
    path("s/<slug:slug>/stop/", withdrawal.handle_stop, name="study-stop"),
    path("s/<slug:slug>/erase/", withdrawal.handle_erasure, name="study-erase"),
    path("s/<slug:slug>/hand-over/", shared_browser.handle_sign_out, name="study-hand-over"),
    path("s/<slug:slug>/who/", shared_browser.choose_participant, name="study-who"),
    path("s/<slug:slug>/summary/", results.show_summary, name="study-summary"),
    path("s/<slug:slug>/answers.json", results.download_data, name="study-download"),
    path("trials/<uuid:trial_id>/", results.show_dashboard, name="dashboard"),
]
