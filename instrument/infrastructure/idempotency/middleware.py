"""Middleware that runs each submission of a form at most once."""

import logging
from typing import Any

from django.db import Error, InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponse, UnreadablePostError
from django.shortcuts import render
from django.utils.deprecation import MiddlewareMixin

from instrument.infrastructure.idempotency.services import SubmissionStore
from instrument.infrastructure.middleware import DatabaseErrorMiddleware

logger = logging.getLogger(__name__)

PATH_PREFIXES = ("/admin/", "/rate/")
# A participant's other requests name their block or trial, so they are idempotent without a claim.
PARTICIPANT_URL_NAMES = ("study-erase", "study-play")
# A rating sets a value, and a cached page may set an earlier one again, as in 3, 4, 3.
EXEMPT_VIEW_NAMES = ("rating:rate",)
_CLAIM_KEY = "bisociate.submission"


class IdempotencyMiddleware(MiddlewareMixin):
    """Answers a double click or a reload with the response to the first request.

    It must precede the session and CSRF middleware. The stored response then has its cookies, and
    a repeat is recognised even if the first request rotated the session or the CSRF secret.
    """

    def process_view(self, request: HttpRequest, *args: Any) -> HttpResponse | None:
        if not _is_form_submission(request):
            return None
        store = SubmissionStore(request)
        try:
            earlier = store.claim_or_wait()
        except (InterfaceError, OperationalError) as error:
            # Django calls `process_exception` only for errors of the view.
            return DatabaseErrorMiddleware(self.get_response).process_exception(request, error)
        if earlier is None:
            request.META[_CLAIM_KEY] = store
            return None
        return store.load_response(earlier) or render(request, "already_sent.html", status=409)

    def process_response(self, request: HttpRequest, response: HttpResponse) -> HttpResponse:
        if store := request.META.pop(_CLAIM_KEY, None):
            try:
                if _is_replayable(response):
                    store.save_response(response)
                else:
                    store.release_claim()
            except Error:  # The view has committed, so its response must still be sent.
                logger.exception("The response to a form submission could not be stored.")
        return response


def _is_form_submission(request: HttpRequest) -> bool:
    if not (match := request.resolver_match) or match.view_name in EXEMPT_VIEW_NAMES:
        return False
    url_name = match.url_name
    is_covered = request.path_info.startswith(PATH_PREFIXES) or url_name in PARTICIPANT_URL_NAMES
    if request.method != "POST" or not is_covered:
        return False
    try:
        return "csrfmiddlewaretoken" in request.POST
    except UnreadablePostError:  # The client disconnected.
        return False


def _is_replayable(response: HttpResponse) -> bool:
    """Return False for an error, which may be retried, and for a download, which must be fresh."""
    is_download = response.streaming or response.has_header("Content-Disposition")
    return response.status_code < 400 and not is_download
