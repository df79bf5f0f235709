"""Admin pages for setting up a rating panel and monitoring its progress."""

from typing import Any

from django import forms
from django.contrib import admin
from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import (
    HttpRequest,
    HttpResponse,
    HttpResponseRedirect,
    StreamingHttpResponse,
)
from django.shortcuts import get_object_or_404, redirect
from django.urls import URLPattern, path, reverse

from instrument.rating.forms import PanelForm
from instrument.rating.models import Panel, Rating
from instrument.rating.progress import build_progress_report
from instrument.rating.services.accounts import filter_team_raters, reset_password
from instrument.rating.services.collection import collect_pending_answers
from instrument.rating.training_data import generate_training_csv
from instrument.studies.admin import (
    StudyChoiceField,
    StudyFilter,
    StudyScopedAdmin,
    get_requested_study,
    log_action,
)


@admin.register(Panel)
class PanelAdmin(StudyScopedAdmin):
    change_list_template = "admin/research/records.html"
    form = PanelForm
    list_display = ["__str__", "study", "simulated", "is_open"]
    list_filter = [StudyFilter]
    show_facets = admin.ShowFacets.NEVER
    fieldsets = [
        (None, {"fields": ["study", "task", "simulated", "raters", "instructions", "is_open"]}),
        ("Add a rater who has no account yet", {"fields": ["new_rater", "new_password"]}),
        (
            "Reset a rater's password",
            {"fields": ["reset_rater", "reset_password"], "classes": ["collapse"]},
        ),
    ]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Panel]:
        return super().get_queryset(request).select_related("study").defer("study__frozen_design")

    def get_readonly_fields(self, request: HttpRequest, obj: Panel | None = None) -> list[str]:
        return ["study", "task", "simulated"] if obj else []

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        context = {"study": get_requested_study(request), "title": "Rating panels", "tab": "panel"}
        return super().changelist_view(request, context)

    def get_form(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        form_class: Any = super().get_form(request, *args, **kwargs)  # A new class each time.
        form_class.user = request.user
        return form_class

    def formfield_for_dbfield(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        if db_field.name == "study":
            return StudyChoiceField(request)
        if db_field.name == "raters":
            return db_field.formfield(
                queryset=filter_team_raters(request.user),
                widget=forms.CheckboxSelectMultiple,
                help_text="The raters of your studies. They cannot see arms or scores.",
            )
        return super().formfield_for_dbfield(db_field, request, **kwargs)

    def save_related(self, request: HttpRequest, form: Any, formsets: Any, change: bool) -> None:
        super().save_related(request, form, formsets, change)
        panel = form.instance
        if name := form.cleaned_data["new_rater"]:
            password = form.cleaned_data["new_password"]
            panel.raters.add(User.objects.create_user(name, password=password))
        if {"raters", "new_rater"} & set(form.changed_data):
            names = ", ".join(panel.raters.values_list("username", flat=True)) or "nobody"
            action = f"Set the raters of {panel.task} answers to {names}."
            panel.study.audit_entries.create(user=request.user, action=action[:300])
        if rater := form.cleaned_data["reset_rater"]:
            reset_password(rater, form.cleaned_data["reset_password"])
            log_action(request, panel.study, f"Reset the password of the rater {rater}.")
            self.message_user(request, f"Pass the new password on to {rater}.")

    def response_add(
        self, request: HttpRequest, obj: Panel, post_url_continue: str | None = None
    ) -> HttpResponseRedirect:
        return self.response_change(request, obj)

    def response_change(self, request: HttpRequest, obj: Panel) -> HttpResponseRedirect:
        self.message_user(request, "The panel is saved.")
        return redirect("admin:rating_panel_change", obj.pk)

    def render_change_form(
        self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any
    ) -> HttpResponse:
        if panel := context["original"]:
            context["is_complete"] = collect_pending_answers(panel)
            context["raters_link"] = request.build_absolute_uri(reverse("rating:panels"))
            context |= build_progress_report(panel) | {"title": str(panel), "subtitle": None}
        context |= {"study": panel.study if panel else get_requested_study(request), "tab": "panel"}
        context |= {"show_save_and_continue": False, "show_save_and_add_another": False}
        return super().render_change_form(request, context, *args, **kwargs)

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        """Return a count of the ratings, where Django would list every rated answer."""
        ratings = Rating.objects.filter(seat__panel__in=list(objs)).count()
        return [str(panel) for panel in objs], {"ratings": ratings}, set(), []

    def get_urls(self) -> list[URLPattern]:
        view = self.admin_site.admin_view(self.download_ratings)
        download_path = path("<int:pk>/ratings.csv", view, name="rating_panel_download")
        return [download_path, *super().get_urls()]

    def download_ratings(self, request: HttpRequest, pk: int) -> StreamingHttpResponse:
        panel = get_object_or_404(self.get_queryset(request), pk=pk)
        if not self.has_view_permission(request, panel):
            raise PermissionDenied
        collect_pending_answers(panel)
        panel.study.audit_entries.create(
            user_id=request.user.pk, action=f"Exported the ratings of {panel.task} answers."
        )
        disposition = f'attachment; filename="{panel.study.slug}-{panel.task}-ratings.csv"'
        return StreamingHttpResponse(
            generate_training_csv(panel),
            content_type="text/csv; charset=utf-8",
            headers={"Content-Disposition": disposition},
        )
