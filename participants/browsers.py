"""Browser identification by a random cookie. The server stores nothing before consent."""

import hashlib
import secrets
from collections.abc import Callable
from datetime import timedelta

from django.conf import settings
from django.http import HttpRequest, HttpResponse

COOKIE_NAME = "bisociate_browser"
COOKIE_MAX_AGE = timedelta(days=400)  # The maximum that browsers accept.
_NEW_TOKEN_KEY = "bisociate.browser_cookie"

type View = Callable[[HttpRequest], HttpResponse]


def get_browser_digest(request: HttpRequest) -> str:
    """Return the SHA-256 digest of the browser's token, issuing a token if it has none.

    Only the digest is stored, so the database's contents cannot be used to forge the cookie.
    """
    token = request.META.get(_NEW_TOKEN_KEY) or request.COOKIES.get(COOKIE_NAME)
    return hashlib.sha256((token or rotate_browser_token(request)).encode()).hexdigest()


def rotate_browser_token(request: HttpRequest) -> str:
    """Issue and return a new token, which detaches the browser from all its enrolments."""
    token = request.META[_NEW_TOKEN_KEY] = secrets.token_urlsafe(32)
    return token


def browser_cookie_middleware(get_response: View) -> View:
    """Return middleware that sets the cookie if a token was issued during the request."""

    def middleware(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        if token := request.META.get(_NEW_TOKEN_KEY):
            response.set_cookie(
                COOKIE_NAME,
                token,
                max_age=COOKIE_MAX_AGE,
                httponly=True,
                samesite="Lax",
                secure=settings.SESSION_COOKIE_SECURE,
            )
        return response

    return middleware
