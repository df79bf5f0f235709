"""The study's link, which shows the page for the participant's current position."""

from contextlib import suppress
from typing import Any
from uuid import UUID

from django.http import HttpResponse

from instrument.feedback.dashboards import build_and_log_previous_attempt, build_example_dashboard
from instrument.feedback.permissions import can_show_meter
from instrument.portal.views.base import ParticipantContext, inject_context
from instrument.portal.views.consent import render_consent_form
from instrument.portal.views.free_play import can_start_bridge, render_free_play_form
from instrument.portal.views.withdrawal import render_completion_page
from instrument.studies.forms import QuestionnaireForm
from instrument.studies.models import Block, Enrolment, Study
from instrument.studies.pools import get_pool
from instrument.studies.selectors import can_read_answer
from instrument.studies.services.browser_links import needs_claim
from instrument.studies.services.consent import has_consented
from instrument.studies.services.progress import list_enrolment_blocks
from instrument.trials.models import Trial
from instrument.trials.selectors import can_continue_study, get_time_limit
from instrument.trials.services import flow
from scoring.errors import ScoringError
from scoring.tasks import get_task


@inject_context
def continue_study(context: ParticipantContext) -> HttpResponse:
    """Advance the enrolment and show its current page. On POST, complete the posted block."""
    enrolment = context.enrolment
    if enrolment and needs_claim(enrolment):
        return context.render("study/returning.html")
    if enrolment and context.request.method == "POST":
        return _submit_block(context, enrolment)
    if enrolment is None or not (enrolment.has_ended or has_consented(enrolment)):
        return render_consent_form(context)
    if "targets" in context.request.GET and can_start_bridge(enrolment):  # A shared link.
        return render_free_play_form(context, enrolment)
    block = flow.advance_to_current_block(enrolment)
    trial = None if enrolment.has_ended else flow.get_or_expire_trial(enrolment)
    if trial := trial or _find_bookmarked_trial(context, enrolment):
        if trial.block:
            return _render_block(context, enrolment, trial.block, trial=trial)
        return _render_free_play_trial(context, trial)
    if enrolment.status != Enrolment.Status.ACTIVE:
        return render_completion_page(context, enrolment)
    if not can_continue_study(enrolment):
        return context.render("study/paused.html")
    if context.study.purpose == Study.Purpose.PLAY:
        return render_free_play_form(context, enrolment)
    assert block
    return _render_block(context, enrolment, block)


def _submit_block(context: ParticipantContext, enrolment: Enrolment) -> HttpResponse:
    """Complete the current block if the form names it, so a repeated POST skips nothing."""
    block = flow.advance_to_current_block(enrolment)
    if block is None or context.request.POST.get("block") != str(block.pk):
        return context.redirect()
    form, can_submit = None, can_continue_study(enrolment) and has_consented(enrolment)
    if block.kind == Block.Kind.QUESTIONNAIRE:
        form = QuestionnaireForm(block, context.request.POST)
        if not (form.is_valid() and can_submit):
            return _render_block(context, enrolment, block, form=form)
    if can_submit:
        flow.complete_page_block(enrolment, block, context.browser, form)
    return context.redirect()


def _find_bookmarked_trial(context: ParticipantContext, enrolment: Enrolment) -> Trial | None:
    """Return the last trial if `?answered` or the cookie names it and the browser may read it.

    The task page sets both, so that a reload still shows the self-rating and the dashboard.
    """
    if enrolment.status == Enrolment.Status.STOPPED:
        return None
    bookmark = context.request.COOKIES.get("bookmark", "")
    try:
        trial_id = UUID(context.request.GET.get("answered", bookmark))
    except ValueError:
        return None
    trial = enrolment.trials.order_by("number").last()
    is_own = (
        trial
        and trial.pk == trial_id
        and can_read_answer(enrolment, context.browser, trial.browser)
    )
    return trial if is_own else None


def _render_block(
    context: ParticipantContext, enrolment: Enrolment, block: Block, **variables: Any
) -> HttpResponse:
    """Render the page of `block`. `variables` may hold a task's `trial` or a bound `form`."""
    template = "study/text.html"
    if block.kind == Block.Kind.TASK:
        # The page contains no item: its script requests each one, which starts the clock.
        pool = get_pool(block)
        template = f"tasks/{pool['task']}/page.html"
        variables.update(
            task=get_task(pool["task"]),
            feedback=block.feedback,
            has_meter=can_show_meter(enrolment, block.feedback),
            seconds=get_time_limit(enrolment, block),
            trial_count=pool["count"],
            rating_values=range(0, 101, 10),
            closed_trial_count=enrolment.trials.filter(block=block, is_open=False).count(),
        )
    elif block.kind == Block.Kind.QUESTIONNAIRE:
        template = "study/questionnaire.html"
        variables["form"] = variables.get("form") or QuestionnaireForm(block)
        variables["can_continue"] = can_continue_study(enrolment)
        variables["has_consent"] = has_consented(enrolment)
    elif block.kind == Block.Kind.EXAMPLE:
        template = "study/example.html"
        with suppress(ScoringError):  # An unavailable space must not block the study.
            variables["dashboard"] = build_example_dashboard(block)
    # Before randomisation each arm's variant of a block is listed, so count distinct names.
    wave_names = (
        other.name for other in list_enrolment_blocks(enrolment) if other.wave == block.wave
    )
    names = list(dict.fromkeys(wave_names))
    variables.update(block_count=len(names), block_index=names.index(block.name))
    return context.render(template, study_block=block, **variables)  # Django reserves `block`.


def _render_free_play_trial(context: ParticipantContext, trial: Trial) -> HttpResponse:
    """Render the task page of `trial`, showing and logging any previous attempt at its item."""
    has_meter = can_show_meter(trial.enrolment, trial.feedback)
    is_metered = has_meter and trial.is_open
    return context.render(
        f"tasks/{trial.task}/page.html",
        trial=trial,
        task=get_task(trial.task),
        feedback=trial.feedback,
        has_meter=has_meter,
        previous_attempt=is_metered and build_and_log_previous_attempt(trial, context.browser),
    )
