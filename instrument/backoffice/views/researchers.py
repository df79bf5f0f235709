"""The view that creates a researcher's account."""

from django.contrib import admin, messages
from django.contrib.auth.forms import UserCreationForm
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from instrument.backoffice.http import render_form
from instrument.studies.admin import require_permission
from instrument.studies.bootstrap import update_researchers_group

HELP_TEXT = "They can run studies of their own, and see only those that they own or are added to."


@admin.site.admin_view
def add_researcher(request: HttpRequest) -> HttpResponse:
    """Create a staff account in the researchers group."""
    require_permission(request, "auth.add_user")
    require_permission(request, "auth.change_user")  # Django's own user admin requires it too.
    form: UserCreationForm = UserCreationForm(request.POST or None)
    if form.is_valid():
        with transaction.atomic():
            form.instance.is_staff = True
            form.save().groups.add(update_researchers_group())
        messages.success(request, f"The account “{form.instance}” is ready. Pass its password on.")
        return redirect("admin:index")
    return render_form(request, "Add a researcher", form, HELP_TEXT, "Add")
