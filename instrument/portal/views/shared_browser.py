"""The pages that pass a browser from one participant to the next."""

from django.http import HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from instrument.portal.views.base import ParticipantContext, inject_context
from instrument.studies.services import browser_links
from participants.browsers import rotate_browser_token


@inject_context
def handle_sign_out(context: ParticipantContext) -> HttpResponse:
    """Show the code of every record in this browser. On POST, unlink the browser from them all."""
    if context.request.method != "POST":
        records = browser_links.expire_and_list_enrolments(context.request)
        return context.render("study/hand_over.html", records=records)
    rotate_browser_token(context.request)
    return redirect(context.study)


@require_POST
@inject_context
def choose_participant(context: ParticipantContext) -> HttpResponse:
    """Release this browser's enrolment if `new` is posted, and otherwise resume it."""
    if context.enrolment:
        is_new = "new" in context.request.POST
        update_link = browser_links.release_link if is_new else browser_links.claim_link
        update_link(context.enrolment, context.browser)
    return context.redirect()
