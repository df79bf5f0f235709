"""The consent page, and the pages for a declined consent or a denied enrolment."""

from django.http import HttpResponse

from instrument.portal.forms import AgreementForm
from instrument.portal.views.base import ParticipantContext, inject_context
from instrument.studies.services import enrolment as services
from instrument.studies.services.consent import has_consented
from participants.platforms import parse_recruitment_id, parse_wave_number


@inject_context
def handle_consent(context: ParticipantContext) -> HttpResponse:
    """Show the consent form. On POST, record the consent and enrol, unless it was declined."""
    if context.request.method != "POST":
        has_consent = context.enrolment and has_consented(context.enrolment)
        return context.redirect() if has_consent else render_consent_form(context)
    if "decline" in context.request.POST:
        if context.enrolment:  # The form was revised: offer to keep or erase the earlier responses.
            return context.redirect("study-you")
        completion = _get_completion(context, services.DECLINED)
        return context.render("study/declined.html", completion=completion)
    form = AgreementForm(context.request.POST)
    if not form.is_valid():
        return render_consent_form(context)
    try:
        services.give_consent(context.request, context.study, **form.cleaned_data)
    except services.OutdatedConsentFormError:
        return render_consent_form(context, has_changed=True)
    except services.EnrolmentDeniedError as denial:
        return _render_denial(context, denial)
    return context.redirect()


def render_consent_form(context: ParticipantContext, *, has_changed: bool = False) -> HttpResponse:
    """Render the consent form, or the reason why the visitor cannot enrol."""
    study, enrolment, query = context.study, context.enrolment, context.request.GET
    if study.consent_form is None:
        return _render_denial(
            context, services.EnrolmentDeniedError(services.EnrolmentDeniedError.CLOSED)
        )
    if enrolment:
        has_changed = has_changed or enrolment.participant.consents.exists()
    else:
        platform_id, wave = parse_recruitment_id(study.platform, query), parse_wave_number(query)
        try:
            enrolment = services.check_admission(study, context.browser, platform_id, wave)
        except services.EnrolmentDeniedError as denial:
            return _render_denial(context, denial)
    # A real participant chooses extra time only once, at enrolment.
    has_extra_time_option = study.extra_time_percent > 0 and not (enrolment and enrolment.is_real)
    return context.render(
        "study/consent.html", has_changed=has_changed, has_extra_time_option=has_extra_time_option
    )


def _render_denial(
    context: ParticipantContext, denial: services.EnrolmentDeniedError
) -> HttpResponse:
    completion = _get_completion(context, denial.reason)
    return context.render("study/enrolment_denied.html", denial=denial, completion=completion)


def _get_completion(context: ParticipantContext, reason: str) -> dict[str, str]:
    """Return the completion code for a visitor who does not enrol for `reason`, with its link."""
    code = services.get_exit_code(context.study, reason, context.request.GET)
    return context.build_completion(code)
