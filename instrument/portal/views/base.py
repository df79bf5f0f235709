"""The request context and the view decorators that all pages of a study share."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import ensure_csrf_cookie

from instrument.portal import erasure_notice
from instrument.studies.models import Enrolment, Study
from instrument.studies.selectors import get_study_or_404
from instrument.studies.services.browser_links import get_seconds_until_expiry, needs_claim
from instrument.studies.services.enrolment import resume_enrolment_from_link
from instrument.trials.models import Trial
from participants.browsers import get_browser_digest
from participants.platforms import PLATFORMS

type View = Callable[..., HttpResponse]


@dataclass
class ParticipantContext:
    """A request to a study's page, with the browser's digest and its enrolment, if any."""

    request: HttpRequest
    study: Study
    browser: str
    enrolment: Enrolment | None

    def render(self, template: str, status: int = 200, **variables: Any) -> HttpResponse:
        """Render `template` with `variables`, the study, the enrolment and any visible code.

        Without an enrolment, the page reports once that this browser's participant was erased.
        """
        request, study, enrolment = self.request, self.study, self.enrolment
        erased_key = "" if enrolment else erasure_notice.find_erased_storage_key(request, study)
        defaults: dict[str, Any] = {
            "study": study,
            "enrolment": enrolment,
            "erased_key": erased_key,
        }
        if enrolment:
            defaults["personal_code"] = enrolment.can_see_code and enrolment.participant.code
            defaults["expiry_seconds"] = get_seconds_until_expiry(enrolment)
        response = render(request, template, defaults | variables, status=status)
        if enrolment:
            erasure_notice.remember_participant(request, response, study, enrolment.participant)
        elif erased_key:
            erasure_notice.forget_participant(response, study)
        return response

    def redirect(self, url_name: str = "study") -> HttpResponse:
        """Redirect to a page of the study, keeping the query string with the recruitment id."""
        return redirect(reverse(url_name, args=[self.study.slug], query=self.request.GET))

    def build_completion(self, code: str) -> dict[str, str]:
        """Return the completion `code` and, if the platform has one, the link that submits it."""
        platform = PLATFORMS[self.study.platform]
        return {"code": code, "link": code and platform.build_completion_url(code)}


def inject_context(view: Callable[[ParticipantContext], HttpResponse]) -> View:
    """Pass `view` a `ParticipantContext`, disable caching and set the cookies the API needs."""

    @never_cache
    @ensure_csrf_cookie
    @wraps(view)
    def wrapper(request: HttpRequest, slug: str) -> HttpResponse:
        study, browser = get_study_or_404(slug), get_browser_digest(request)
        context = ParticipantContext(
            request, study, browser, resume_enrolment_from_link(request, study)
        )
        try:
            return view(context)
        except Enrolment.DoesNotExist, Trial.DoesNotExist:  # Erased during this request.
            return context.redirect()

    return wrapper


def require_enrolment(view: Callable[[ParticipantContext, Enrolment], HttpResponse]) -> View:
    """Pass `view` the context and its enrolment. Without a usable one, redirect to the study."""

    @inject_context
    @wraps(view)
    def wrapper(context: ParticipantContext) -> HttpResponse:
        if context.enrolment is None or needs_claim(context.enrolment):
            return context.redirect()
        return view(context, context.enrolment)

    return wrapper
