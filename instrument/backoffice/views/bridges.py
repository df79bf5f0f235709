"""The view that generates bridge items."""

from django.contrib import admin, messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse

import scoring
from instrument.backoffice.forms.actions import BridgeGenerationForm
from instrument.backoffice.http import render_form
from instrument.items.services.generation import generate_bridges
from instrument.studies.admin import require_permission

HELP_TEXT = "Targets are drawn from everyday English nouns. You can edit or delete any item after."


@admin.site.admin_view
def generate_items(request: HttpRequest) -> HttpResponse:
    """Show the generation form, and on a valid POST add the items to the chosen set."""
    require_permission(request, "items.add_item")
    form = BridgeGenerationForm(request.POST or None)
    if form.is_valid():
        data = form.cleaned_data
        options = {name: data[name] for name in ("m", "n", "count", "divergence", "seed")}
        try:
            generate_bridges(data["item_set"], space=scoring.load_space(data["space"]), **options)
        except scoring.ScoringError as error:
            form.add_error(None, str(error))
        else:
            messages.success(request, f"Items added to “{data['item_set']}”: {data['count']}.")
            query = {"item_set__id__exact": data["item_set"].pk}
            return redirect(reverse("admin:items_item_changelist", query=query))
    return render_form(request, "Generate bridge items", form, HELP_TEXT, "Generate")
