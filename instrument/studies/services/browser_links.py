"""Expiry and replacement of the links between browsers and participants, for shared computers."""

from datetime import datetime, timedelta

from django.db import transaction
from django.http import HttpRequest
from django.utils import timezone

from instrument.studies.models import Enrolment, Study
from instrument.studies.selectors import can_resume_enrolment, filter_linked_enrolments
from participants.browsers import get_browser_digest
from participants.models import Browser

# How long after a sitting ends, or a code is typed, a browser can read the answers and the code.
LINK_TIMEOUT = timedelta(minutes=10)


def expire_idle_links(enrolment: Enrolment, browser: str) -> bool:
    """Expire the links of `enrolment` that have outlasted its last sitting by `LINK_TIMEOUT`.

    Their browsers can still resume it, but no longer count as the authors of its answers. Call
    this before any read, and before a wave starts. Return whether the link of `browser` expired.
    """
    now, ended_at = timezone.now(), _get_sitting_end(enrolment)
    if ended_at is None or now < ended_at + LINK_TIMEOUT:
        return False
    links = enrolment.participant.browsers.filter(proved_at__lte=now - LINK_TIMEOUT)
    if not (digests := list(links.values_list("digest", flat=True))):
        return False
    with transaction.atomic():
        enrolment.lock_and_refresh()
        links.update(proof=Browser.Proof.EXPIRED, proved_at=now)
        enrolment.trials.filter(browser__in=digests, is_open=False).update(browser="")
        enrolment.question_answers.filter(browser__in=digests).update(browser="")
    if browser in digests:
        enrolment.proof, enrolment.proved_at = Browser.Proof.EXPIRED, now
    return browser in digests


def get_seconds_until_expiry(enrolment: Enrolment) -> int | None:
    """Return the seconds until the browser's link to `enrolment` expires.

    Return None during a sitting, and once the link has expired after the last sitting.
    """
    if (ended_at := _get_sitting_end(enrolment)) is None:
        return None
    if enrolment.proof == Browser.Proof.EXPIRED and enrolment.proved_at >= ended_at + LINK_TIMEOUT:
        return None
    remaining = max(ended_at, enrolment.proved_at) + LINK_TIMEOUT - timezone.now()
    return max(remaining // timedelta(seconds=1), 0) + 1


def _get_sitting_end(enrolment: Enrolment) -> datetime | None:
    """Return when the last sitting ended. None during a sitting, and for a preview."""
    if enrolment.status == Enrolment.Status.ACTIVE or not enrolment.is_real:
        return None
    if enrolment.has_ended:
        return enrolment.ended_at
    completions = enrolment.completions.order_by("wave")
    return completions.values_list("completed_at", flat=True).last()


def expire_and_list_enrolments(request: HttpRequest) -> list[Enrolment]:
    """Return the browser's enrolments in all studies, oldest first, after expiring idle links."""
    browser = get_browser_digest(request)
    enrolments = list(filter_linked_enrolments(browser))
    for enrolment in enrolments:
        expire_idle_links(enrolment, browser)
    return [enrolment for enrolment in enrolments if can_resume_enrolment(request, enrolment)]


def needs_claim(enrolment: Enrolment) -> bool:
    """Return whether the browser's user may be a newcomer, whom no recruitment id would reveal."""
    return enrolment.proof == Browser.Proof.EXPIRED and not enrolment.participant.recruitment_id


def claim_link(enrolment: Enrolment, browser: str) -> None:
    """Let `browser` resume `enrolment` if its link has expired, without access to the answers."""
    links = enrolment.participant.browsers.filter(digest=browser, proof=Browser.Proof.EXPIRED)
    links.update(proof=Browser.Proof.CLAIMED, proved_at=timezone.now())


def release_link(enrolment: Enrolment, browser: str) -> None:
    """Let `browser` enrol again if its link has expired, or if `enrolment` is a finished demo.

    A demo's link is kept, so that the browser can still list and erase the earlier record.
    """
    links = enrolment.participant.browsers.filter(digest=browser)
    if needs_claim(enrolment):
        links.delete()
    elif can_retake_demo(enrolment):
        links.update(is_current=False)


def can_retake_demo(enrolment: Enrolment) -> bool:
    """Return whether `enrolment` is a finished demo that its browser may start again."""
    study = enrolment.study
    is_open_demo = study.purpose == Study.Purpose.DEMO and not study.has_recruitment_ids
    return is_open_demo and enrolment.has_ended and study.is_running
