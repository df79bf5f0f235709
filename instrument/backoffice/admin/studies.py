"""Admin of studies: their list, settings, arms and waves."""

from typing import Any

from django import forms
from django.contrib import admin
from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import redirect
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils.html import format_html

from instrument.backoffice.admin.deletion import StudyDeletionAdmin
from instrument.backoffice.forms.studies import DraftWaveForm, OpenedWaveForm, StudyForm
from instrument.backoffice.selectors import annotate_enrolled_count
from instrument.items.forms import SLUG_OVERRIDES
from instrument.studies.admin import get_visible_studies
from instrument.studies.models import Arm, Study, Wave
from instrument.studies.services.consent import revise_consent

FROZEN_FIELDS = ["slug", "platform", "extra_time_percent", "space", "seed", "excluded_studies"]

CODE_FIELDS = ["completed_code", "stopped_code", "declined_code", "full_code", "ineligible_code"]


class DesignInline(admin.options.InlineModelAdmin):
    """Inline whose rows cannot be added or deleted once the study is frozen."""

    extra = 0

    def has_add_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return not (obj and obj.is_frozen) and super().has_add_permission(request, obj)

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return not (obj and obj.is_frozen) and super().has_delete_permission(request, obj)


class ArmInline(DesignInline, admin.TabularInline):
    formfield_overrides = SLUG_OVERRIDES
    model = Arm
    verbose_name_plural = "arms: conditions assigned at random. Deleting one deletes its blocks"

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return not (obj and obj.is_frozen) and super().has_change_permission(request, obj)


class WaveInline(DesignInline, admin.StackedInline):
    model = Wave
    verbose_name_plural = "waves: the sittings, and their completion codes"
    fieldsets = [
        (None, {"fields": ["number", "days_after"]}),
        (None, {"classes": ["only-prolific"], "fields": [*CODE_FIELDS]}),
        (None, {"classes": ["only-sona"], "fields": ["sona_experiment_id", "sona_credit_token"]}),
    ]

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> list[str]:
        return ["number", "days_after"] if obj and obj.is_frozen else []

    def get_formset(self, request: HttpRequest, obj: Any = None, **kwargs: Any) -> Any:
        self.form = OpenedWaveForm if obj and obj.is_frozen else DraftWaveForm
        formset = super().get_formset(request, obj, **kwargs)
        if obj and (number := formset.form.base_fields.get("number")):
            number.initial = obj.waves.count() + 1
        return formset


@admin.register(Study)
class StudyAdmin(StudyDeletionAdmin):
    formfield_overrides = SLUG_OVERRIDES
    form = StudyForm
    change_form_template = "admin/research/design_form.html"
    actions = None
    list_display = ["study", "short_name", "state_badge", "platform", "enrolled", "owner"]
    list_display_links = None
    list_filter = ["state"]
    list_select_related = ["owner", "scoring"]
    search_fields = ["title", "slug"]
    show_facets = admin.ShowFacets.NEVER
    view_on_site = False

    def get_queryset(self, request: HttpRequest) -> QuerySet[Study]:
        return annotate_enrolled_count(get_visible_studies(request)).order_by("title", "pk")

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        return super().changelist_view(request, {"title": "Studies"})

    @admin.display(ordering="title")
    def study(self, study: Study) -> str:
        return format_html('<a href="{}">{}</a>', reverse("study-overview", args=[study.pk]), study)

    @admin.display(ordering="slug")
    def short_name(self, study: Study) -> str:
        return study.slug

    @admin.display(description="state", ordering="state")
    def state_badge(self, study: Study) -> str:
        return render_to_string("admin/research/state.html", {"study": study})

    @admin.display(ordering="enrolled_count")
    def enrolled(self, study: Any) -> int:
        return study.enrolled_count

    def get_object(self, request: HttpRequest, object_id: str, from_field: Any = None) -> Any:
        if study := super().get_object(request, object_id, from_field):
            excludes = study.excludes.all()
            study.visible_excludes = get_visible_studies(request).filter(pk__in=excludes)
        return study

    @admin.display(description="excludes those who took part in")
    def excluded_studies(self, study: Any) -> str:
        names = [other.slug for other in study.visible_excludes]
        names += ["a colleague's study"] * (study.excludes.count() - len(names))
        return ", ".join(names) or "No other study"

    @admin.display(description="owner")
    def owned_by(self, study: Study) -> str:
        """Return the owner as text. Django would link to the account, which needs an operator."""
        return str(study.owner or "Nobody")

    @admin.display(description="consent form")
    def consent(self, study: Study) -> str:
        return study.consent_form.text if study.consent_form else ""

    def get_fieldsets(self, request: HttpRequest, obj: Study | None = None) -> Any:
        if obj is None:
            return [(None, {"fields": ["title", "slug", "platform", "consent"]})]
        is_editable = not obj.is_frozen and self.has_change_permission(request, obj)
        is_operator = request.user.is_superuser
        excludes = "excludes" if is_editable else "excluded_studies"
        return [
            (None, {"fields": ["title", "slug", "consent"]}),
            ("Recruitment", {"fields": ["platform", "sona_site", "quota", excludes]}),
            ("Tasks and scoring", {"fields": ["extra_time_percent", "space", "seed"]}),
            ("Who may see it", {"fields": ["owner" if is_operator else "owned_by", "team"]}),
        ]

    def get_readonly_fields(self, request: HttpRequest, obj: Study | None = None) -> list[str]:
        return ["owned_by", *(FROZEN_FIELDS if obj and obj.is_frozen else [])]

    def get_prepopulated_fields(self, request: HttpRequest, obj: Study | None = None) -> Any:
        return {} if obj else {"slug": ["title"]}

    def get_inlines(self, request: HttpRequest, obj: Study | None) -> Any:
        return [ArmInline, WaveInline] if obj else []

    def formfield_for_dbfield(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        if not db_field.is_relation:
            return super().formfield_for_dbfield(db_field, request, **kwargs)
        staff = User.objects.filter(is_staff=True).order_by("username")
        choices = get_visible_studies(request) if db_field.related_model is Study else staff
        widget = forms.CheckboxSelectMultiple if db_field.many_to_many else forms.Select
        return db_field.formfield(queryset=choices, widget=widget)

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        if change:
            # Saving every field could overwrite a concurrent state change or rescoring.
            columns = {field.name for field in self.opts.concrete_fields}
            obj.save(update_fields=columns.intersection(form.changed_data))
        else:
            obj.owner = request.user
            obj.save()
            obj.waves.create()
        revise_consent(obj, form.cleaned_data["consent"])

    def get_page_context(self, request: HttpRequest, obj: Study | None) -> dict[str, Any]:
        heading = {"title": "Settings" if obj else "New study", "subtitle": None}
        return {"study": obj, "tab": "settings", "show_save_and_add_another": False, **heading}

    def response_post_save_change(self, request: HttpRequest, obj: Study) -> HttpResponseRedirect:
        if get_visible_studies(request).filter(pk=obj.pk).exists():
            return redirect("study-overview", obj.pk)
        return redirect("admin:index")  # The user removed themselves from the team.

    response_post_save_add = response_post_save_change
