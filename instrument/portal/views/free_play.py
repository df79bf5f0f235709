"""The free play page, where a participant chooses a bridge by its size or its targets."""

from django.http import Http404, HttpResponse
from django.shortcuts import redirect

from instrument.portal.forms import FreePlayForm
from instrument.portal.views.base import ParticipantContext, require_enrolment
from instrument.studies.models import Enrolment, Study
from instrument.studies.services.consent import has_consented
from instrument.trials.selectors import can_continue_study
from instrument.trials.services.flow import StudyNotRunningError, start_free_play


def can_start_bridge(enrolment: Enrolment) -> bool:
    """Return whether `enrolment` is in free play, and may start a trial now."""
    is_playing = enrolment.study.purpose == Study.Purpose.PLAY and not enrolment.has_ended
    return is_playing and has_consented(enrolment) and can_continue_study(enrolment)


@require_enrolment
def start_bridge(context: ParticipantContext, enrolment: Enrolment) -> HttpResponse:
    """Show the free play form. On a valid POST, start the trial and redirect to it."""
    if context.study.purpose != Study.Purpose.PLAY:
        raise Http404
    if not can_start_bridge(enrolment):
        return context.redirect()
    request = context.request
    form = FreePlayForm(context.study, request.POST) if request.method == "POST" else None
    if form is None or not form.is_valid():
        return render_free_play_form(context, enrolment, form)
    targets, word_count = form.cleaned_data["targets"], form.cleaned_data["n"]
    try:
        start_free_play(enrolment, context.browser, targets, word_count)
    except StudyNotRunningError:
        return context.redirect()
    return redirect(context.study)


def render_free_play_form(
    context: ParticipantContext, enrolment: Enrolment, form: FreePlayForm | None = None
) -> HttpResponse:
    """Render `form`, or a new form prefilled from the query string of a shared link."""
    form = form or FreePlayForm(context.study, initial=context.request.GET.dict())
    return context.render(
        "study/free_play.html",
        form=form,
        has_played=enrolment.trials.filter(is_open=False).exists(),
        has_open_trial=enrolment.trials.filter(is_open=True).exists(),
    )
