"""A cookie by which a browser learns that its participant was erased from somewhere else.

The server keeps no trace of an erased participant, so the browser has to name the one it knew.
"""

from django.conf import settings
from django.http import HttpRequest, HttpResponse

from instrument.studies.models import Study
from participants.browsers import COOKIE_MAX_AGE, get_browser_digest
from participants.models import Participant

_COOKIE_NAME = "bisociate_participant"


def remember_participant(
    request: HttpRequest, response: HttpResponse, study: Study, participant: Participant
) -> None:
    """Set the cookie to the primary key and storage key of `participant`, unless it has them."""
    value, salt = f"{participant.pk}-{participant.storage_key}", _build_salt(request, study)
    if request.get_signed_cookie(_COOKIE_NAME, "", salt) != value:
        response.set_signed_cookie(
            _COOKIE_NAME,
            value,
            salt,
            path=study.get_absolute_url(),
            max_age=COOKIE_MAX_AGE,
            httponly=True,
            samesite="Lax",
            secure=settings.SESSION_COOKIE_SECURE,
        )


def find_erased_storage_key(request: HttpRequest, study: Study) -> str:
    """Return the storage key of the participant in the cookie if they were erased, or else ""."""
    value = request.get_signed_cookie(_COOKIE_NAME, "", _build_salt(request, study)) or ""
    participant_id, _, storage_key = value.partition("-")
    return "" if value and Participant.objects.filter(pk=participant_id).exists() else storage_key


def forget_participant(response: HttpResponse, study: Study) -> None:
    """Delete the cookies that name a participant of `study` or their trial."""
    for name in (_COOKIE_NAME, "bookmark"):
        response.delete_cookie(name, path=study.get_absolute_url(), samesite="Lax")


def _build_salt(request: HttpRequest, study: Study) -> str:
    """Return a salt that invalidates the cookie when the browser is handed over."""
    return f"{study.pk}:{get_browser_digest(request)}"
