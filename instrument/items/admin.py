"""Admin pages for item sets, items and norms."""

import json
from typing import Any

from django.contrib import admin
from django.core.exceptions import PermissionDenied
from django.db.models import Count, OuterRef, QuerySet, Subquery
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.urls import URLPattern, path, re_path, reverse
from django.utils.html import format_html

from instrument.items.bundled import get_bundled_slugs
from instrument.items.forms import SLUG_OVERRIDES, ItemForm
from instrument.items.models import Item, ItemSet, Norm
from instrument.items.permissions import find_removal_errors
from instrument.items.sheets import get_item_inputs
from instrument.items.views import export_items, import_items
from scoring.tasks import get_task


@admin.register(ItemSet)
class ItemSetAdmin(admin.ModelAdmin):
    formfield_overrides = SLUG_OVERRIDES
    list_display = ["name", "task", "format_item_count", "format_export_links"]
    list_filter = ["task"]
    search_fields = ["name", "slug", "citation"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[ItemSet]:
        return super().get_queryset(request).annotate(size=Count("items")).order_by("name")

    def get_fields(self, request: HttpRequest, obj: ItemSet | None = None) -> Any:
        return [
            "name",
            "slug",
            "task",
            "citation",
            *(["format_item_count", "format_export_links"] if obj else []),
        ]

    def get_readonly_fields(self, request: HttpRequest, obj: ItemSet | None = None) -> list[str]:
        # Its items were checked against its task, and designs name it by its slug.
        return ["slug", "task", "format_item_count", "format_export_links"] if obj else []

    def get_prepopulated_fields(self, request: HttpRequest, obj: ItemSet | None = None) -> Any:
        return {} if obj else {"slug": ["name"]}

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        *deleted, protected = super().get_deleted_objects(objs, request)
        # The example experiment, and design files from other sites, name the bundled sets.
        reasons = [
            f"“{record}” comes with Bisociate, and cannot be deleted."
            for record in objs
            if record.slug in get_bundled_slugs()
        ]
        if protected and not reasons:  # Django would name them, even in somebody else's study.
            reasons = ["The blocks of a draft study. Choose another item set in them first."]
        return *deleted, reasons

    @admin.display(description="items", ordering="size")
    def format_item_count(self, item_set: Any) -> str:
        url = reverse("admin:items_item_changelist", query={"item_set__id__exact": item_set.pk})
        return format_html('<a href="{}">{}</a>', url, item_set.size)

    @admin.display(description="export")
    def format_export_links(self, item_set: ItemSet) -> str:
        if not get_item_inputs(get_task(item_set.task)):
            return self.get_empty_value_display()
        urls = [
            reverse("admin:items_itemset_export", args=[item_set.pk, suffix])
            for suffix in ("csv", "xlsx")
        ]
        return format_html('<a href="{}">CSV</a> · <a href="{}">Excel</a>', *urls)

    def get_urls(self) -> list[URLPattern]:
        admin_view = self.admin_site.admin_view
        return [
            path("import/", admin_view(import_items), name="items_itemset_import"),
            re_path(
                r"^(\d+)/export\.(csv|xlsx)$",
                admin_view(self.download_items),
                name="items_itemset_export",
            ),
            *super().get_urls(),
        ]

    def download_items(self, request: HttpRequest, pk: str, suffix: str) -> HttpResponse:
        if not self.has_view_permission(request):
            raise PermissionDenied
        return export_items(get_object_or_404(ItemSet, pk=pk), suffix)


class DifficultyFilter(admin.SimpleListFilter):
    """Filter by `percent_solved`: a norm's own, or an item's at its longest time limit."""

    title = "difficulty"
    parameter_name = "difficulty"
    bands: dict[str, tuple[str, dict[str, object]]] = {
        "easy": ("Easy: 70% or more solved", {"percent_solved__gte": 70}),
        "medium": ("Medium", {"percent_solved__gte": 30, "percent_solved__lt": 70}),
        "hard": ("Hard: under 30% solved", {"percent_solved__lt": 30}),
        "unknown": ("No norms", {"percent_solved__isnull": True}),
    }

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [(name, label) for name, (label, _) in self.bands.items()]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        band = self.bands.get(self.value() or "")
        return queryset.filter(**band[1]) if band else queryset


class WordSearchAdmin(admin.ModelAdmin):
    def get_search_results(
        self, request: HttpRequest, queryset: QuerySet[Any], search_term: str
    ) -> tuple[QuerySet[Any], bool]:
        """Search for the term and its JSON-escaped form, in which SQLite stores non-ASCII text."""
        term = search_term.casefold().replace("/", " ").replace(",", " ")
        literal, _ = super().get_search_results(request, queryset, term)
        escaped, _ = super().get_search_results(request, queryset, json.dumps(term)[1:-1])
        return literal | escaped, False


class NormInline(admin.TabularInline):
    model = Norm
    extra = 0


@admin.register(Item)
class ItemAdmin(WordSearchAdmin):
    form = ItemForm
    inlines = [NormInline]
    list_display = ["__str__", "format_solutions", "n", "format_norm", "item_set"]
    list_filter = ["item_set", DifficultyFilter]
    search_fields = ["prompts", "solutions"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Item]:
        longest_limit_norms = Norm.objects.filter(item=OuterRef("pk")).order_by("-seconds")
        items = super().get_queryset(request).select_related("item_set").prefetch_related("norms")
        return items.annotate(
            percent_solved=Subquery(longest_limit_norms.values("percent_solved")[:1])
        )

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        *deleted, _ = super().get_deleted_objects(objs, request)
        return *deleted, find_removal_errors(objs, request.user)

    def get_form(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        form_class: Any = super().get_form(request, *args, **kwargs)  # A new class each time.
        form_class.user = request.user
        return form_class

    @admin.display(description="solutions")
    def format_solutions(self, item: Item) -> str:
        return " / ".join(item.solutions)

    @admin.display(description="solved", ordering="percent_solved")
    def format_norm(self, item: Item) -> Norm | None:
        return max(item.norms.all(), key=lambda norm: norm.seconds, default=None)


@admin.register(Norm)
class NormAdmin(WordSearchAdmin):
    list_display = ["item", "seconds", "percent_solved", "mean_time", "sd_time", "sample_size"]
    list_filter = ["item__item_set", "seconds", DifficultyFilter]
    list_select_related = ["item__item_set"]
    search_fields = ["item__prompts", "item__solutions"]
    autocomplete_fields = ["item"]
