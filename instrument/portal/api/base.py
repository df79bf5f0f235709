"""The base view of the participant API: identification, consent, throttling and errors."""

from typing import Any
from uuid import UUID

from django.core.cache.backends.locmem import LocMemCache
from django.core.exceptions import ObjectDoesNotExist
from django.utils.translation import gettext_lazy as _
from rest_framework import exceptions
from rest_framework.authentication import SessionAuthentication
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.throttling import SimpleRateThrottle
from rest_framework.views import APIView

from instrument.portal.access import find_trial_and_expire_links
from instrument.trials.models import Trial
from participants.browsers import get_browser_digest
from participants.models import Browser


class NoConsentError(exceptions.PermissionDenied):
    default_detail = _("Please give your consent on the study's page first.")
    default_code = "no_consent"


class ConflictError(exceptions.APIException):
    status_code = 409


class _BrowserRateThrottle(SimpleRateThrottle):
    def get_cache_key(self, request: Request, view: APIView) -> str:
        """Return a key for the browser, not for the IP address, which a classroom may share."""
        return f"requests:{get_browser_digest(request._request)}"


class _LocalRateThrottle(_BrowserRateThrottle):
    """A throttle in process memory, which saves ordinary requests two round trips to Redis."""

    rate = "100/min"
    cache = LocMemCache("local-rate-throttle", {"OPTIONS": {"MAX_ENTRIES": 10_000}})


class BrowserThrottle(_BrowserRateThrottle):
    """A limit on scripted clients. It counts only the requests that exceed the local rate."""

    rate = "1000/min"

    def allow_request(self, request: Request, view: APIView) -> bool:
        is_within_local_rate = _LocalRateThrottle().allow_request(request, view)
        return is_within_local_rate or super().allow_request(request, view)


class ParticipantView(APIView):
    """A view that identifies the participant by the browser's cookie, with a CSRF check."""

    authentication_classes = []
    permission_classes = []
    throttle_classes = [BrowserThrottle]

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        self.headers["Cache-Control"] = "no-store"  # First, so that error responses get it too.
        # DRF would replace the signed-in researcher, whom a preview needs, with an anonymous user.
        user = request._request.user
        super().initial(request, *args, **kwargs)
        request._request.user = user
        SessionAuthentication().enforce_csrf(request)
        self.browser = get_browser_digest(request._request)

    def handle_exception(self, error: Exception) -> Response:
        if isinstance(error, ObjectDoesNotExist):  # Erased during this request.
            error = exceptions.NotFound()
        response = super().handle_exception(error)
        if code := getattr(response.data.get("detail"), "code", None):
            response.data["code"] = code
        return response

    def get_trial(self, trial_id: UUID) -> Trial:
        """Return the participant's trial, or raise `NotFound` or `NoConsentError`."""
        trial = find_trial_and_expire_links(self.request._request, trial_id)
        if trial is None and Browser.objects.filter(digest=self.browser).exists():
            is_stored = Trial.objects.filter(pk=trial_id).exists()
            raise exceptions.NotFound(code=None if is_stored else "no_trial")
        if trial is None or not trial.has_consent:
            raise NoConsentError
        return trial
