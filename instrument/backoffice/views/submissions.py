"""The view that marks or erases participants in bulk, by their status on the platform."""

from collections.abc import Iterator

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from instrument.backoffice.forms.submissions import (
    STATUS_LABELS,
    StatusConfirmationForm,
    StatusListForm,
    sign_plan,
)
from instrument.backoffice.http import render_form
from instrument.studies.admin import render_admin_page, require_permission, study_view
from instrument.studies.models import Study, Wave
from instrument.studies.services.submissions import apply_statuses, group_by_status
from participants.status_lists import ACCEPTED, StatusList
from scoring.errors import format_truncated_list

ERASE_PERMISSION = "studies.delete_enrolment"


@study_view("studies.change_enrolment")
def update_submissions(request: HttpRequest, study: Study) -> HttpResponse:
    """Ask for a list of statuses, show what it would change, and apply it once confirmed."""
    if "plan" in request.POST:
        return _apply_plan(request, study)
    data = (request.POST, request.FILES) if request.method == "POST" else ()
    form = StatusListForm(study, *data)
    if form.is_valid():
        return _render_plan(request, form.cleaned_data["wave"], form.cleaned_data["status_list"])
    help_text = "The next page shows what would change. Nothing changes until you confirm it."
    return render_form(
        request, "Update submissions", form, help_text, "Check", study=study, tab="recruitment"
    )


def _render_plan(request: HttpRequest, wave: Wave, status_list: StatusList) -> HttpResponse:
    groups = group_by_status(wave, status_list.statuses)
    matched = {
        recruitment_id: group.status
        for group in groups
        for recruitment_id in group.enrolled_ids + group.erased_ids
    }
    unknown_ids = [
        recruitment_id
        for group in groups
        if group.status != ACCEPTED
        for recruitment_id in group.unknown_ids
    ]
    context = {
        "study": wave.study,
        "tab": "recruitment",
        "wave": wave,
        "groups": [(STATUS_LABELS[group.status], group) for group in groups],
        "unknown_ids": format_truncated_list(unknown_ids),
        "warnings": [*_find_warnings(wave, status_list), *status_list.notes],
        "plan": matched and sign_plan(wave, matched),
        "can_erase": request.user.has_perm(ERASE_PERMISSION),
    }
    return render_admin_page(request, "submissions", "Apply these changes?", **context)


def _find_warnings(wave: Wave, status_list: StatusList) -> Iterator[str]:
    """Yield a warning if the file's completion codes suggest another wave or study."""
    submitted = {code.casefold() for code in status_list.codes} - {"nocode"}
    if submitted and submitted.isdisjoint(
        code.casefold() for code in (wave.completed_code, wave.stopped_code)
    ):
        yield (
            f"Nobody in this file submitted a code of wave {wave.number}. Check that the file is "
            "from this wave's study on Prolific."
        )


def _apply_plan(request: HttpRequest, study: Study) -> HttpResponse:
    form = StatusConfirmationForm(study, request.POST)
    if not form.is_valid():
        messages.error(request, "That confirmation is not valid here. Give the list again.")
        return redirect("study-submissions", study.pk)
    if erased_statuses := form.cleaned_data["erase"]:
        require_permission(request, ERASE_PERMISSION)
    wave, statuses = form.cleaned_data["plan"]
    messages.success(request, apply_statuses(wave, statuses, erased_statuses, request.user))
    return redirect("study-recruitment", study.pk)
