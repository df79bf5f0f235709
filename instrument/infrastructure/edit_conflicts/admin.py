"""The admin site, which adds conflict detection to every registered `ModelAdmin`."""

from typing import Any

from django import forms
from django.contrib import admin
from django.contrib.admin.utils import flatten_fieldsets, unquote
from django.core import signing
from django.core.exceptions import BadRequest, PermissionDenied
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from instrument.infrastructure.edit_conflicts.merge import FormMerge, collect_edits
from instrument.infrastructure.edit_conflicts.snapshots import Snapshot, take_snapshot

SNAPSHOT_FIELD = "_snapshot"  # Rendered by `admin/change_form.html`.
CONFLICT_MESSAGE = (
    "Nothing was saved, because this was changed after you opened the page. The form now has "
    "those changes and yours. Check it, and save again."
)
_MERGE_KEY = "bisociate.form_merge"


class ConflictDetectingAdmin(admin.ModelAdmin):
    """Saves a form only if its fields and inlines are still stored as they were when it loaded."""

    def changeform_view(
        self, request: HttpRequest, object_id: str | None = None, *args: Any, **kwargs: Any
    ) -> HttpResponse:
        if SNAPSHOT_FIELD not in request.POST:
            return super().changeform_view(request, object_id, *args, **kwargs)
        try:
            loaded = signing.loads(request.POST[SNAPSHOT_FIELD], salt=SNAPSHOT_FIELD)
        except signing.BadSignature as error:
            raise BadRequest(f"{SNAPSHOT_FIELD} has an invalid signature.") from error
        try:
            with transaction.atomic():
                if object_id is not None:
                    self._merge_if_stale(request, self._lock_object(request, object_id), loaded)
                return super().changeform_view(request, object_id, *args, **kwargs)
        except PermissionDenied:
            edits = collect_edits(loaded, request.POST).values()
            context = {"title": "Nothing was saved", "unapplied_edits": edits}
            context |= self.admin_site.each_context(request)
            return render(request, "admin/edit_denied.html", context, status=403)

    def get_form(
        self, request: HttpRequest, obj: Any = None, change: bool = False, **kwargs: Any
    ) -> Any:
        form_class: Any = super().get_form(request, obj, change, **kwargs)
        if _MERGE_KEY not in request.META:
            return form_class

        class ConflictingForm(form_class):
            def clean(self) -> None:
                super().clean()
                raise forms.ValidationError([CONFLICT_MESSAGE, *request.META[_MERGE_KEY].notes])

        return ConflictingForm

    def render_change_form(
        self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any
    ) -> HttpResponse:
        form, obj = context["adminform"].form, context["original"]
        if form.is_bound:
            context["snapshot"] = request.POST.get(SNAPSHOT_FIELD)
        elif obj is None or self.has_change_permission(request, obj):
            snapshot = take_snapshot(form, context["inline_admin_formsets"])
            context["snapshot"] = _sign_snapshot(snapshot)
        if merge := request.META.get(_MERGE_KEY):
            context["unapplied_edits"] = merge.unapplied_edits
        return super().render_change_form(request, context, *args, **kwargs)

    def _lock_object(self, request: HttpRequest, object_id: str) -> Any:
        """Lock and return the row. Raise `PermissionDenied` if it is deleted or read-only."""
        if obj := self.get_object(request, unquote(object_id)):
            rows = self.model._base_manager.filter(pk=obj.pk)
            list(rows.select_for_update(no_key=True).values_list("pk"))
            obj = self.get_object(request, unquote(object_id))  # It may have changed meanwhile.
        if obj is None or not self.has_change_permission(request, obj):
            raise PermissionDenied
        return obj

    def _merge_if_stale(self, request: HttpRequest, obj: Any, loaded: Snapshot) -> None:
        """If `obj` differs from `loaded`, merge `request.POST` and make the form invalid."""
        fields = flatten_fieldsets(self.get_fieldsets(request, obj))
        form = self.get_form(request, obj, change=True, fields=fields)(instance=obj)
        classes_and_inlines = list(self.get_formsets_with_inlines(request, obj))
        formsets = [
            formset_class(instance=obj, queryset=inline.get_queryset(request))
            for formset_class, inline in classes_and_inlines
        ]
        inline_admins = [inline for _, inline in classes_and_inlines]
        inlines = self.get_inline_formsets(request, formsets, inline_admins, obj)
        if (current := take_snapshot(form, inlines)) != loaded:
            merge = request.META[_MERGE_KEY] = FormMerge(loaded, request.POST, form, inlines)
            merge.data[SNAPSHOT_FIELD] = _sign_snapshot(current)
            request.POST = merge.data  # type: ignore[assignment]


class ConflictDetectingSite(admin.AdminSite):
    def register(self, model_or_iterable: Any, admin_class: Any = None, **options: Any) -> None:
        """Register a subclass of `admin_class` that is also a `ConflictDetectingAdmin`."""
        if admin_class in (None, admin.ModelAdmin):
            admin_class = ConflictDetectingAdmin
        else:
            bases = (admin_class, ConflictDetectingAdmin)
            admin_class = type(admin_class.__name__, bases, {"__module__": admin_class.__module__})
        super().register(model_or_iterable, admin_class, **options)


def _sign_snapshot(snapshot: Snapshot) -> str:
    return signing.dumps(snapshot, salt=SNAPSHOT_FIELD, compress=True)
