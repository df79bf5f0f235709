"""The admin's pages for importing and exporting an item set."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from django.contrib import admin, messages
from django.contrib.admin.helpers import AdminForm
from django.contrib.auth.decorators import permission_required
from django.core import signing
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.http import content_disposition_header

from instrument.items.forms import ImportForm
from instrument.items.models import ItemSet
from instrument.items.services.imports import apply_import, plan_import
from instrument.items.sheets import ItemSheet, build_item_rows
from scoring.errors import ScoringError
from scoring.tables import write_table

IMPORT_PERMISSIONS = [
    f"items.{action}_{model}"
    for action in ("add", "change")
    for model in ("itemset", "item", "norm")
]
CONTENT_TYPES = {
    "csv": "text/csv; charset=utf-8",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
}
_SALT = "items.import"


@permission_required(IMPORT_PERMISSIONS, raise_exception=True)
def import_items(request: HttpRequest) -> HttpResponse:
    if "previewed" in request.POST:
        return _confirm_import(request)
    form = (
        ImportForm(request.POST, request.FILES)
        if request.method == "POST"
        else ImportForm(initial=request.GET.dict())
    )
    context: dict[str, Any] = {
        "title": "Import items and norms",
        "opts": ItemSet._meta,
        "form": AdminForm(form, [(None, {"fields": list(form.fields)})], {}),  # type: ignore[arg-type]
    }
    if form.is_valid():
        context |= _build_preview_context(form.cleaned_data["item_set"], form.cleaned_data["items"])
    return render(request, "admin/items/import.html", admin.site.each_context(request) | context)


def _build_preview_context(item_set: ItemSet, sheet: ItemSheet) -> dict[str, Any]:
    """Return the preview, with the parsed entries signed so that nothing is stored yet."""
    plan = plan_import(item_set, sheet.entries)
    target = {name: getattr(item_set, name) for name in ("pk", "slug", "name", "task")}
    return {
        "title": f"Preview of the import into {item_set}",
        "sheet": sheet,
        "plan": plan,
        "errors": sorted(sheet.errors + plan.errors),
        "previewed": signing.dumps([target, sheet.entries, plan.digest], salt=_SALT, compress=True),
    }


def _confirm_import(request: HttpRequest) -> HttpResponse:
    try:
        target, entries, digest = signing.loads(request.POST["previewed"], salt=_SALT)
        if target["pk"]:
            item_set = ItemSet.objects.get(pk=target["pk"], task=target["task"])
        else:
            item_set = ItemSet(**target)
        plan = apply_import(item_set, entries, digest)
    except signing.BadSignature, ItemSet.DoesNotExist:
        messages.error(request, "That preview is no longer valid. Upload the file again.")
    except ScoringError as error:
        messages.error(request, str(error))
    else:
        messages.success(request, f"Imported: {plan.added} added, {plan.changed} changed.")
        return redirect("admin:items_itemset_change", item_set.pk)
    return redirect("admin:items_itemset_import")


def export_items(item_set: ItemSet, suffix: str) -> HttpResponse:
    with TemporaryDirectory() as directory:
        path = Path(directory, f"{item_set.slug}.{suffix}")
        write_table(path, *build_item_rows(item_set))
        response = HttpResponse(path.read_bytes(), content_type=CONTENT_TYPES[suffix])
    response["Content-Disposition"] = str(content_disposition_header(True, path.name))
    return response
