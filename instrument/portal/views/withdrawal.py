"""The pages that end participation: completion, stopping and erasure."""

from dataclasses import replace
from typing import Any

from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.http import HttpResponse

from instrument.feedback.summaries import list_summary_rows
from instrument.portal.erasure_notice import forget_participant
from instrument.portal.views.base import ParticipantContext, require_enrolment
from instrument.portal.views.front import get_running_public_studies
from instrument.studies.models import Enrolment, Study
from instrument.studies.selectors import get_completion_code
from instrument.studies.services.browser_links import can_retake_demo, expire_and_list_enrolments
from instrument.studies.services.progress import list_debriefing_blocks
from instrument.studies.services.withdrawal import erase_enrolment, stop_enrolment
from instrument.trials.services.responses import close_open_trial
from participants.models import Browser


def render_completion_page(context: ParticipantContext, enrolment: Enrolment) -> HttpResponse:
    """Render the final page or, between waves, the completion code without the debriefing."""
    template = "study/ended.html" if enrolment.has_ended else "study/waiting.html"
    is_demo = context.study.purpose == Study.Purpose.DEMO
    play = is_demo and get_running_public_studies().get(Study.Purpose.PLAY)
    variables = _build_completion_context(context, enrolment)
    return context.render(template, play=play, can_retake=can_retake_demo(enrolment), **variables)


@require_enrolment
def show_data_options(context: ParticipantContext, enrolment: Enrolment) -> HttpResponse:
    """Show the code, the links to stop, erase and sign out and, after a sign-in, the answers."""
    is_signed_in = enrolment.proof == Browser.Proof.CODE
    rows = list_summary_rows(enrolment, context.browser) if is_signed_in else None
    return context.render("study/data_options.html", rows=rows)


@require_enrolment
def handle_stop(context: ParticipantContext, enrolment: Enrolment) -> HttpResponse:
    """Ask for confirmation. On POST, stop `enrolment` and close its open trial."""
    if context.request.method == "POST":
        with transaction.atomic():
            stop_enrolment(enrolment)
            close_open_trial(enrolment)
    return context.redirect() if enrolment.has_ended else context.render("study/stop.html")


@require_enrolment
def handle_erasure(context: ParticipantContext, enrolment: Enrolment) -> HttpResponse:
    """List this browser's other records, and ask for confirmation.

    On POST, erase `enrolment` and the records whose storage keys are in `also`, and show their
    completion codes once.
    """
    if not enrolment.can_see_code:
        raise PermissionDenied
    request = context.request
    others = [other for other in expire_and_list_enrolments(request) if other != enrolment]
    erasable = {other.participant.storage_key: other for other in others if other.can_see_code}
    if request.method != "POST":
        is_paid = any(each.participant.recruitment_id for each in (enrolment, *erasable.values()))
        return context.render(
            "study/erase.html", records=others, erasable_keys=list(erasable), is_paid=is_paid
        )
    selected_keys = request.POST.get("also", "").split()
    selected = [other for key, other in erasable.items() if key in selected_keys]
    # `enrolment` is last, so that the request can be repeated if it fails part-way.
    erasures = [_erase_and_describe(context, each) for each in (*selected, enrolment)]
    context.enrolment = None
    response = context.render("study/erased.html", erasures=erasures[::-1])
    for other in selected:
        forget_participant(response, other.study)
    return response


@transaction.atomic
def _erase_and_describe(context: ParticipantContext, enrolment: Enrolment) -> dict[str, Any]:
    """Erase `enrolment`, and return what its participant is still to be shown."""
    stop_enrolment(enrolment)
    variables = _build_completion_context(replace(context, study=enrolment.study), enrolment)
    variables.update(study=enrolment.study, storage_key=enrolment.participant.storage_key)
    erase_enrolment(enrolment)
    return variables


def _build_completion_context(context: ParticipantContext, enrolment: Enrolment) -> dict[str, Any]:
    return {
        "completion": context.build_completion(get_completion_code(enrolment)),
        "debriefing": list_debriefing_blocks(enrolment) if enrolment.has_ended else [],
    }
