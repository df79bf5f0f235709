"""Routes of the admin views that are not tied to one model."""

from django.contrib import admin
from django.http import Http404
from django.urls import include, path, re_path
from django.views.defaults import page_not_found

from instrument.backoffice.views import (
    answer_keys,
    bridges,
    design_files,
    erasure,
    overview,
    recruitment,
    researchers,
    results,
    retention,
    submissions,
)

study_patterns = [
    path("overview/", overview.show_overview, name="study-overview"),
    re_path("^(?P<change>open|pause|close)/$", overview.change_state, name="study-state"),
    path("preview/", overview.preview_study, name="study-preview"),
    path("simulate/", overview.start_simulation, name="study-simulate"),
    path("clear/", overview.delete_simulated, name="study-clear"),
    path("rating/", overview.redirect_to_rating, name="study-rating"),
    path("clone/", design_files.clone_study, name="study-clone"),
    path("design.json", design_files.download_design, name="study-design"),
    path("recruitment/", recruitment.show_recruitment, name="study-recruitment"),
    path("invite/<int:number>.csv", recruitment.download_invitations, name="study-invitations"),
    path("payments.csv", recruitment.download_payments, name="study-payments"),
    path("credits/", recruitment.retry_credits, name="study-credits"),
    path("submissions/", submissions.update_submissions, name="study-submissions"),
    path("forget-ids/", retention.forget_ids, name="study-forget-ids"),
    path("results/", results.show_results, name="study-results"),
    path("accept/", answer_keys.manage_answer_key, name="study-accept"),
    path("scorings/", results.manage_scorings, name="study-scorings"),
    path("scorings/<int:scoring_id>/", results.complete_scoring, name="study-rescore"),
]

urlpatterns = [
    path("admin/", overview.show_front_page),
    # Django's own "view on site" checks no permission, so it would disclose any study's link.
    path(
        "admin/r/<path:content_type_id>/<path:object_id>/",
        admin.site.admin_view(lambda request, **ids: page_not_found(request, Http404())),
    ),
    path("admin/studies/study/<int:pk>/", include(study_patterns)),
    path("admin/studies/load/", design_files.load_design, name="load-design"),
    path("admin/studies/example/", design_files.start_from_example, name="start-from-example"),
    path("admin/studies/erase/", erasure.erase_participant, name="erase-participant"),
    path("admin/items/generate/", bridges.generate_items, name="generate-bridges"),
    path("admin/researchers/add/", researchers.add_researcher, name="add-researcher"),
]
