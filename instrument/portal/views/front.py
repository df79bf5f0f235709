"""The front page, and sign-in with a personal code."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext_lazy as _
from django.views.decorators.cache import never_cache

from instrument.portal.forms import PersonalCodeForm
from instrument.studies.models import Enrolment, Study
from instrument.studies.selectors import find_enrolment, find_enrolment_by_code
from instrument.studies.services.browser_links import expire_idle_links
from instrument.studies.services.enrolment import sign_in_with_code
from participants.browsers import get_browser_digest
from participants.models import Browser


def get_running_public_studies() -> dict[str, Study]:
    """Return the demo and free play studies that are running, by purpose."""
    studies = Study.objects.exclude(purpose=Study.Purpose.RESEARCH).defer("frozen_design")
    return {study.purpose: study for study in studies.order_by("-pk") if study.is_running}


def show_front_page(request: HttpRequest) -> HttpResponse:
    return render(request, "front.html", get_running_public_studies())


@never_cache
def enter_personal_code(request: HttpRequest) -> HttpResponse:
    """Show the code form. On POST, link this browser to the enrolment that has the code.

    If that would unlink another participant of the study, first ask for confirmation.
    """
    form = PersonalCodeForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        code = form.cleaned_data["code"]
        if "confirm" not in request.POST and (
            displaced := _find_displaced_enrolment(request, code)
        ):
            return render(request, "study/sign_in.html", {"form": form, "records": [displaced]})
        if enrolment := sign_in_with_code(code, get_browser_digest(request)):
            # A query string comes from a later wave's link, and holds the id to be credited.
            url_name = "study" if request.GET else "study-you"
            return redirect(reverse(url_name, args=[enrolment.study.slug], query=request.GET))
        message = _("Nothing is stored under this code. It may be mistyped, or already erased.")
        form.add_error("code", message)
    return render(request, "study/sign_in.html", {"form": form})


def _find_displaced_enrolment(request: HttpRequest, code: str) -> Enrolment | None:
    """Return the enrolment whose unexpired link to this browser a sign-in with `code` deletes."""
    target = find_enrolment_by_code(code)
    current = find_enrolment(request, target.study.slug) if target else None
    if current is None or current == target or not current.is_real:
        return None
    expire_idle_links(current, get_browser_digest(request))
    return None if current.proof == Browser.Proof.EXPIRED else current
