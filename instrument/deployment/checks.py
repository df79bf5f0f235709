"""System checks that stop start-up on invalid settings."""

import re
from collections.abc import Iterator
from typing import Any

from django.conf import settings
from django.core.checks import Error
from django.db import connection

from scoring.errors import ScoringError
from scoring.spaces import find_opener


def check_settings(databases: Any = None, **options: Any) -> list[Error]:
    """Return an error with a hint for each invalid setting.

    The database is queried only if the command passes `databases`; most commands need none.
    """
    problems = _find_problems(bool(databases))
    return [Error(message, hint, id=f"bisociate.{code}") for code, message, hint in problems]


def _get_server_encoding() -> str:
    with connection.cursor() as cursor:
        cursor.execute("SHOW server_encoding")
        return cursor.fetchone()[0]


def _find_problems(check_database: bool) -> Iterator[tuple[str, str, str]]:
    if settings.PUBLIC_URL and not re.fullmatch(r"https://[a-z0-9.-]+(:\d+)?", settings.PUBLIC_URL):
        yield (
            "E001",
            "BISOCIATE_URL is not an https address without a path.",
            "Write it as https://study.example.edu. For plain HTTP on a local network, unset it "
            "and use `bisociate start --lan`.",
        )
    if not settings.CELERY_BROKER_URL.startswith(("memory://", "redis://", "rediss://")):
        hint = "Write it as redis://localhost:6379/0, or unset it."
        yield "E002", "CELERY_BROKER_URL does not name a Redis server.", hint
    for space_name in settings.SPACES:
        try:
            find_opener(space_name)
        except ScoringError as error:
            yield "E004", str(error), "Correct it in BISOCIATE_SPACES."
    if check_database and connection.vendor == "postgresql" and _get_server_encoding() != "UTF8":
        hint = "Make it with `createdb --encoding UTF8 --locale C.UTF-8 --template template0`."
        yield "E005", "The database is not in UTF-8, so it would reject other alphabets.", hint
