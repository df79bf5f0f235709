"""Middleware that replaces a view's response with a short error response."""

import codecs
from contextlib import suppress
from ipaddress import ip_address
from typing import Any

from django.conf import settings
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.http.request import split_domain_port
from django.urls import is_valid_path
from django.utils.deprecation import MiddlewareMixin
from django.utils.log import log_response
from django.utils.translation import gettext as _

from instrument.infrastructure.database.monitor import verify_database_file
from instrument.infrastructure.errors import SiteError, is_unavailable_error

PARTICIPANT_URLCONFS = ["instrument.portal.api.urls", "instrument.portal.urls"]
RETRY_AFTER_SECONDS = 2


class RequestValidationMiddleware(MiddlewareMixin):
    """Rejects oversized requests, NUL characters in the URL, and charsets other than UTF-8."""

    def __call__(self, request: HttpRequest) -> Any:
        length = request.META.get("CONTENT_LENGTH", "")
        length = int(length) if length.isdecimal() else 0
        # Validation must precede the CSRF check, which reads the body.
        response = _validate_request(request, length) or self.get_response(request)
        if length <= settings.MAX_UPLOAD_BYTES:
            # gunicorn closes a connection with an unread body, which a proxy reports as a 502.
            with suppress(OSError):
                while request.read(2**16):
                    pass
        return response


class LanAccessMiddleware(MiddlewareMixin):
    """With `start --lan`, limits other hosts to participant routes and the health check."""

    def process_view(self, request: HttpRequest, *args: Any) -> HttpResponse | None:
        if settings.LAN and not (_is_local(request) or _is_public_path(request)):
            message = _("This page opens only on the computer that runs the site.")
            return _render_error(request, 403, "local_only", message)
        return None


class DatabaseErrorMiddleware(MiddlewareMixin):
    """Reports an unavailable, deleted or replaced database as a 503 with `Retry-After`."""

    def __call__(self, request: HttpRequest) -> Any:
        if request.path_info == "/health":  # It has its own report.
            return self.get_response(request)
        try:
            verify_database_file()
            response = self.get_response(request)
            if request.method != "GET":  # Acknowledge only what reached the real file.
                verify_database_file()
        except SiteError as error:
            return self.process_exception(request, error)
        return response

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if not is_unavailable_error(error):
            return None
        message = _("The site is busy. Wait a few seconds, then reload this page to carry on.")
        response = _render_error(request, 503, "unavailable", message)
        response["Retry-After"] = RETRY_AFTER_SECONDS
        log_response("Database error", response=response, request=request, exception=error)
        return response


def _validate_request(request: HttpRequest, length: int) -> HttpResponse | None:
    if length > settings.DATA_UPLOAD_MAX_MEMORY_SIZE and length > (limit := _get_limit(request)):
        message = _("This is too large. The limit is %s bytes.") % f"{limit:,}"
        return _render_error(request, 413, "too_large", message)
    # PostgreSQL rejects NUL in a query, and some charsets decode to text that cannot be stored.
    if "\0" in request.path_info or "%00" in request.META.get("QUERY_STRING", ""):
        return _render_error(request, 400, "nul", _("An address cannot hold a NUL character."))
    if codecs.lookup(request.encoding or "utf-8").name != "utf-8":
        return _render_error(request, 415, "not_utf8", _("Send the request as UTF-8."))
    return None


def _get_limit(request: HttpRequest) -> int:
    """Return the maximum body size in bytes, which is higher for a staff user's file upload."""
    if request.content_type == "multipart/form-data" and request.user.is_staff:
        return settings.MAX_UPLOAD_BYTES
    return settings.DATA_UPLOAD_MAX_MEMORY_SIZE


def _is_local(request: HttpRequest) -> bool:
    host = split_domain_port(request.get_host())[0]
    return host in settings.LOOPBACK_HOSTS and ip_address(request.META["REMOTE_ADDR"]).is_loopback


def _is_public_path(request: HttpRequest) -> bool:
    path = request.path_info
    return path == "/health" or any(is_valid_path(path, urls) for urls in PARTICIPANT_URLCONFS)


def _render_error(request: HttpRequest, status: int, code: str, message: str) -> HttpResponse:
    if request.path_info.startswith("/api/"):
        return JsonResponse({"detail": message, "code": code}, status=status)
    return HttpResponse(message, status=status, content_type="text/plain; charset=utf-8")
