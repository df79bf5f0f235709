"""The base class of admin pages that show only the user's own rows."""

from typing import Any, cast

from django.contrib import admin
from django.contrib.auth.models import User
from django.http import HttpRequest


def get_researcher(request: HttpRequest) -> User:
    return cast(User, request.user)  # The admin requires authentication.


class OwnerScopedAdmin(admin.ModelAdmin):
    """Requires only staff status, because it shows only the user's own rows."""

    def has_module_permission(self, request: HttpRequest) -> bool:
        return request.user.is_staff

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return request.user.is_staff
