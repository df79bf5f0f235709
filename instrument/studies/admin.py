"""Base classes and view helpers that restrict admin pages to the user's studies."""

from collections.abc import Callable
from functools import wraps
from operator import attrgetter
from typing import Any

from django import forms
from django.conf import settings
from django.contrib import admin
from django.contrib.admin.options import IncorrectLookupParameters
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, render

from instrument.infrastructure.edit_conflicts.snapshots import format_row_label
from instrument.studies.audit import describe_changes
from instrument.studies.models import Study

MAX_ACTION_LENGTH = 300

type View = Callable[..., HttpResponseBase]


def get_visible_studies(request: HttpRequest) -> QuerySet[Study]:
    """Return the studies that the user may see, with `frozen_design` deferred."""
    return Study.objects.filter_visible_to(request.user).defer("frozen_design")


def get_requested_study(request: HttpRequest) -> Study | None:
    """Return the study in the query parameter `study`; None if it is absent or not visible."""
    pk = request.GET.get("study", "")
    return get_visible_studies(request).filter(pk=pk[:9]).first() if pk.isdecimal() else None


def get_site_origin(request: HttpRequest) -> str:
    """Return the scheme and host for study links: `PUBLIC_URL`, or else those of `request`."""
    return settings.PUBLIC_URL or f"{request.scheme}://{request.get_host()}"


def log_action(request: HttpRequest, study: Study, action: str) -> None:
    """Add an audit entry to `study` for the user of `request`."""
    study.audit_entries.create(user_id=request.user.pk, action=action[:MAX_ACTION_LENGTH])


def require_permission(request: HttpRequest, permission: str) -> None:
    """Raise `PermissionDenied` unless the user has `permission`."""
    if not request.user.has_perm(permission):
        raise PermissionDenied


def study_view(permission: str = "studies.view_study") -> Callable[[View], View]:
    """Return a decorator that makes `view(request, study)` an admin view of the study `pk`.

    The response is 404 if the study is not visible to the user, and 403 without `permission`.
    A POST also requires `studies.change_study`.
    """

    def decorator(view: View) -> View:
        @wraps(view)
        def wrapper(request: HttpRequest, pk: int, **kwargs: object) -> Any:
            study = get_object_or_404(get_visible_studies(request), pk=pk)
            require_permission(request, permission)
            if request.method == "POST":
                require_permission(request, "studies.change_study")
            return view(request, study, **kwargs)

        return admin.site.admin_view(wrapper)

    return decorator


def render_admin_page(
    request: HttpRequest, template: str, title: str, **context: object
) -> HttpResponse:
    """Render `admin/research/{template}.html` with the admin site's context."""
    context = admin.site.each_context(request) | {"title": title} | context
    return render(request, f"admin/research/{template}.html", context)


class StudyChoiceField(forms.ModelChoiceField):
    """A choice among the visible studies. It is a hidden input if the URL names the study."""

    def __init__(self, request: HttpRequest) -> None:
        study = get_requested_study(request)
        widget = forms.HiddenInput if study else None
        super().__init__(get_visible_studies(request), initial=study, widget=widget)

    def label_from_instance(self, study: Study) -> str:
        return f"{study.title} ({study.slug})"  # A clone has its original's title.


class StudyFilter(admin.SimpleListFilter):
    """Filter by a visible study. Django's related-field filter would list every study."""

    title = parameter_name = "study"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[Any, str]]:
        self.study_path = model_admin.study_path
        return list(get_visible_studies(request).values_list("pk", "slug"))

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        if not (study_id := self.value()):
            return queryset
        if not (study_id.isdecimal() and len(study_id) < 10):
            raise IncorrectLookupParameters
        return queryset.filter(**{self.study_path: study_id})


class StudyScopedAdmin(admin.ModelAdmin):
    """Admin of rows whose study, reached by the lookup `study_path`, must be visible.

    Each change and deletion is added to that study's log.
    """

    study_path = "study"

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        visible = {f"{self.study_path}__in": get_visible_studies(request).values("pk")}
        return super().get_queryset(request).filter(**visible)

    def get_study(self, obj: Any) -> Study:
        """Return the study that `obj` is or belongs to."""
        if isinstance(obj, Study):
            return obj
        return attrgetter(self.study_path.replace("__", "."))(obj)

    def save_related(self, request: HttpRequest, form: Any, formsets: Any, change: bool) -> None:
        super().save_related(request, form, formsets, change)
        for action in describe_changes(form, formsets) if change else ():
            log_action(request, self.get_study(form.instance), action)

    def log_deletions(self, request: HttpRequest, queryset: Any) -> Any:
        for obj in queryset:
            if not isinstance(obj, Study):  # A study's log is deleted with it.
                log_action(request, self.get_study(obj), f"{format_row_label(obj)} was deleted.")
        return super().log_deletions(request, queryset)

    def get_page_context(self, request: HttpRequest, obj: Any) -> dict[str, Any]:
        """Return extra context for the change form of `obj`, which is None on the add form."""
        return {}

    def render_change_form(
        self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any
    ) -> HttpResponse:
        context |= self.get_page_context(request, context["original"])
        return super().render_change_form(request, context, *args, **kwargs)


class ReadOnlyAdmin(StudyScopedAdmin):
    """Read-only admin of a study's records, such as its responses and audit entries."""

    change_list_template = "admin/research/records.html"
    change_form_template = "admin/research/study_form.html"
    show_facets = admin.ShowFacets.NEVER
    show_full_result_count = False
    list_per_page = 50

    def _deny_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    has_add_permission = has_change_permission = has_delete_permission = _deny_permission

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        title = str(self.opts.verbose_name_plural).capitalize()
        context = {
            "study": get_requested_study(request),
            "title": title,
            "tab": self.opts.model_name,
        }
        return super().changelist_view(request, context)

    def get_page_context(self, request: HttpRequest, obj: Any) -> dict[str, Any]:
        study = self.get_study(obj)
        return {"study": study, "tab": self.opts.model_name, "title": str(obj), "subtitle": None}
