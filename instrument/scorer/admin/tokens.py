"""The admin page that creates, replaces and revokes a researcher's API token."""

import rest_framework.authtoken.admin  # noqa: F401 (registers the page that is removed below)
from django.contrib import admin, messages
from django.contrib.auth.models import User
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import URLPattern, path
from rest_framework.authtoken.models import Token, TokenProxy

from instrument.scorer.admin.base import OwnerScopedAdmin, get_researcher
from instrument.scorer.models import ApiToken

STALE_MESSAGE = "Your token has changed since that page was loaded, so nothing was done."

admin.site.unregister(TokenProxy)  # It lists everybody's key.
# Token.__str__ returns the key, which the page that confirms deleting a user would display.
Token.__str__ = lambda token: f"for {token.user}"  # type: ignore


@admin.register(ApiToken)
class ApiTokenAdmin(OwnerScopedAdmin):
    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: ApiToken | None = None) -> bool:
        return False

    def get_urls(self) -> list[URLPattern]:
        view = self.admin_site.admin_view(self.manage_token)
        return [path("", view, name="scorer_apitoken_changelist")]

    def manage_token(self, request: HttpRequest) -> HttpResponse:
        """Show the token's state. A POST replaces or revokes only the token on its page."""
        user = get_researcher(request)
        new_token = _apply_token_form(request, user) if request.method == "POST" else None
        token = Token.objects.filter(user=user).first()
        context = {
            "title": "Your API token",
            "opts": self.opts,
            "made_at": token and token.created,
            "token_version": _get_token_version(token),
            "new_key": new_token and new_token.key,
        }
        context = self.admin_site.each_context(request) | context
        return render(request, "admin/scorer/token.html", context)


@transaction.atomic
def _apply_token_form(request: HttpRequest, user: User) -> Token | None:
    """Delete the token of `user`, and return its replacement; None if revoked or stale."""
    User.objects.select_for_update(no_key=True).get(pk=user.pk)
    tokens = Token.objects.filter(user=user)
    version = _get_token_version(tokens.first())
    if request.POST.get("token_version", version) != version:
        messages.error(request, STALE_MESSAGE)
        return None
    tokens.delete()
    return None if "revoke" in request.POST else Token.objects.create(user=user)


def _get_token_version(token: Token | None) -> str:
    return token.created.isoformat() if token else ""
