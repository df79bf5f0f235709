"""The view that erases a participant at their request."""

from django.contrib import admin
from django.http import HttpRequest, HttpResponse

from instrument.backoffice.forms.actions import ParticipantSearchForm
from instrument.backoffice.http import render_form
from instrument.backoffice.selectors import find_enrolments
from instrument.studies.admin import get_visible_studies, render_admin_page, require_permission
from instrument.studies.markdown import render_markdown
from instrument.studies.models import Enrolment
from instrument.studies.selectors import get_completion_code
from instrument.studies.services.progress import list_debriefing_blocks
from instrument.studies.services.withdrawal import erase_enrolment, stop_enrolment


@admin.site.admin_view
def erase_participant(request: HttpRequest) -> HttpResponse:
    """Find a participant, ask for confirmation, and erase them from the study in the POST data.

    The pages repeat only the typed identifier, so that a recruitment id reveals no pseudonym.
    """
    require_permission(request, "studies.delete_enrolment")
    form = ParticipantSearchForm(request.POST or None, initial={"who": request.GET.get("who")})
    if form.is_valid():
        matches = find_enrolments(get_visible_studies(request), form.cleaned_data["who"])
        for enrolment in matches:
            if str(enrolment.study_id) == request.POST.get("study"):
                return _erase_and_render(request, enrolment)
        if matches:
            context = {"form": form, "matches": matches}
            return render_admin_page(request, "erase", "Erase this participant?", **context)
        form.add_error("who", "Nobody in your studies matches. They may already be erased.")
    help_text = "Find the person first. Nothing is erased until you confirm."
    return render_form(request, "Erase a participant", form, help_text, "Find")


def _erase_and_render(request: HttpRequest, enrolment: Enrolment) -> HttpResponse:
    stop_enrolment(enrolment)  # An enrolment has a completion code only after it has ended.
    code = get_completion_code(enrolment)
    debriefing = [render_markdown(block.text) for block in list_debriefing_blocks(enrolment)]
    erase_enrolment(enrolment, request.user)
    context = {"study": enrolment.study, "code": code, "debriefing": debriefing}
    return render_admin_page(request, "erased", "The participant is erased", **context)
