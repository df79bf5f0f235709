"""Admin that adds and edits blocks. The study's overview lists them."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.contrib import admin
from django.db import transaction
from django.db.models import Max
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import redirect
from django.utils.html import format_html_join

from instrument.backoffice.forms.blocks import EXAMPLE_FIELDS, BlockForm, ExampleForm, QuestionForm
from instrument.infrastructure.edit_conflicts.snapshots import format_row_label
from instrument.items.forms import SLUG_OVERRIDES
from instrument.studies.admin import StudyScopedAdmin, get_requested_study, log_action
from instrument.studies.models import Block, Question
from instrument.studies.selectors import lock_study

Kind = Block.Kind


class QuestionInline(admin.StackedInline):
    model = Question
    form = QuestionForm
    fields = [
        *("name", "kind", "text", "options", "expected"),
        *("minimum", "maximum", "required", "position"),
    ]

    def get_extra(self, request: HttpRequest, obj: Any = None, **kwargs: Any) -> int:
        return 0 if obj else 1


@admin.register(Block)
class BlockAdmin(StudyScopedAdmin):
    formfield_overrides = SLUG_OVERRIDES
    change_form_template = "admin/research/design_form.html"
    filter_horizontal = ["items"]
    readonly_fields = ["frozen_items", "worked_example"]

    def has_module_permission(self, request: HttpRequest) -> bool:
        return False

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        return redirect("admin:studies_study_changelist")

    def changeform_view(
        self, request: HttpRequest, object_id: str | None = None, *args: Any, **kwargs: Any
    ) -> HttpResponse:
        with self._lock_study_on_post(request, object_id):
            return super().changeform_view(request, object_id, *args, **kwargs)

    @contextmanager
    def _lock_study_on_post(self, request: HttpRequest, object_id: str | None) -> Iterator[None]:
        """Hold the study's row lock, so that it cannot open between the check and the write."""
        if request.method != "POST":
            yield
            return
        with transaction.atomic():
            block = self.get_object(request, object_id) if object_id else None
            if study := self.get_study_and_kind(request, block)[0]:
                lock_study(study.pk)
            yield

    def get_study_and_kind(self, request: HttpRequest, block: Block | None) -> tuple[Any, str]:
        """Return the study and kind of `block`; if it is None, those in the query string."""
        if block:
            return block.study, block.kind
        return get_requested_study(request), request.GET.get("kind", "")

    def has_add_permission(self, request: HttpRequest) -> bool:
        study, kind = self.get_study_and_kind(request, None)
        is_draft = study is not None and not study.is_frozen
        return is_draft and kind in Kind.values and super().has_add_permission(request)

    def has_change_permission(self, request: HttpRequest, obj: Block | None = None) -> bool:
        return not (obj and obj.study.is_frozen) and super().has_change_permission(request, obj)

    def has_delete_permission(self, request: HttpRequest, obj: Block | None = None) -> bool:
        return not (obj and obj.study.is_frozen) and super().has_delete_permission(request, obj)

    def get_fieldsets(self, request: HttpRequest, obj: Block | None = None) -> Any:
        study, kind = self.get_study_and_kind(request, obj)
        is_editable = self.has_change_permission(request, obj)
        sections = {
            "Its place in the study": ["name", "wave", "position", "arm"],
            "What participants read first" if kind == Kind.TASK else "Page": ["title", "text"],
        }
        if kind == Kind.TASK:
            items = ["frozen_items"] if study.is_frozen else ["items"] if obj else []
            sections["Items"] = ["item_set", *items, "selection", "count", "seconds"]
            sections["Feedback"] = ["feedback", "ask_self_rating", "practice"]
        if kind == Kind.EXAMPLE:
            sections["Example"] = EXAMPLE_FIELDS if is_editable or not obj else ["worked_example"]
        return [(heading, {"fields": fields}) for heading, fields in sections.items()]

    def get_form(
        self, request: HttpRequest, obj: Block | None = None, change: bool = False, **kwargs: Any
    ) -> Any:
        study, kind = self.get_study_and_kind(request, obj)
        kwargs["form"] = ExampleForm if kind == Kind.EXAMPLE else BlockForm
        form: Any = super().get_form(request, obj, change, **kwargs)
        form.study, form.kind = study, kind
        return form

    def formfield_for_dbfield(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        field: Any = super().formfield_for_dbfield(db_field, request, **kwargs)
        if db_field.is_relation:  # Hide the icons that link to the related model's admin.
            wrapper = field.widget
            wrapper.can_add_related = wrapper.can_change_related = False
            wrapper.can_view_related = wrapper.can_delete_related = False
        return field

    def get_changeform_initial_data(self, request: HttpRequest) -> dict[str, Any]:
        study, _ = self.get_study_and_kind(request, None)
        return study.blocks.aggregate(position=Max("position", default=0) + 10)

    def get_inlines(self, request: HttpRequest, obj: Block | None) -> Any:
        _, kind = self.get_study_and_kind(request, obj)
        return [QuestionInline] if kind == Kind.QUESTIONNAIRE else []

    @admin.display(description="items, as frozen")
    def frozen_items(self, block: Block) -> str:
        forms = [
            "; ".join(" / ".join(item["prompts"]) or "No words are shown" for item in form)
            for form in (block.pool["forms"] if block.pool else [])
        ]
        if len(forms) == 1:
            return forms[0]
        return format_html_join("", "<p><b>Form {}.</b> {}</p>", enumerate(forms, start=1))

    @admin.display(description="shown and answered")
    def worked_example(self, block: Block) -> str:
        example = block.example or {}
        return " → ".join(", ".join(example.get(key, [])) for key in ("prompts", "words"))

    def get_page_context(self, request: HttpRequest, obj: Block | None) -> dict[str, Any]:
        study, kind = self.get_study_and_kind(request, obj)
        title = f"{Kind(kind).label}: {obj or 'new block'}"
        buttons = {"show_save_and_add_another": False, "show_close": False}
        return {"study": study, "title": title, "subtitle": None, **buttons}

    def log_addition(self, request: HttpRequest, obj: Block, message: Any) -> Any:
        log_action(request, obj.study, f"{format_row_label(obj)} was added.")
        return super().log_addition(request, obj, message)

    def response_post_save_change(self, request: HttpRequest, obj: Block) -> HttpResponseRedirect:
        return redirect("study-overview", obj.study_id)

    response_post_save_add = response_post_save_change

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        """Summarise the cascade. Only a draft's blocks are deletable, so no answer is real."""
        labels = [f"{block}, with any previewed or simulated answers to it" for block in objs]
        return labels, {"blocks": len(objs)}, set(), []

    def delete_view(
        self, request: HttpRequest, object_id: str, extra_context: Any = None
    ) -> HttpResponse:
        block = self.get_object(request, object_id)
        with self._lock_study_on_post(request, object_id):
            response = super().delete_view(request, object_id, extra_context)
        is_deleted = response.status_code == 302
        return redirect("study-overview", block.study_id) if block and is_deleted else response
