"""One-line descriptions of the faults that an operator must repair."""

import sqlite3

from django.conf import settings
from django.db import DatabaseError, InterfaceError, OperationalError


class SiteError(Exception):
    """A fault in the home, the database or the settings. Its message names the cause and remedy."""


def is_unavailable_error(error: BaseException) -> bool:
    """Return whether `error` means that the storage is down, full, read-only or damaged."""
    # SQLite reports damage as a plain `DatabaseError`; PostgreSQL's code is for a standby.
    is_damaged = type(error) is DatabaseError and isinstance(error.__cause__, sqlite3.Error)
    is_read_only = getattr(error.__cause__, "pgcode", None) == "25006"
    is_down = isinstance(error, SiteError | OperationalError | InterfaceError)
    return is_down or is_damaged or is_read_only


def describe_database_error(error: Exception) -> str:
    """Return the cause and remedy of `error`, which Django or `sqlite3` raised in a command."""
    reason = str(error).partition("\n")[0].rstrip(".")
    cause = error.__cause__ or error
    if reason.startswith("no such ") or getattr(cause, "pgcode", None) in ("42P01", "42703"):
        return (
            f"The database of {settings.HOME} is new or not up to date ({reason}). "
            "Check BISOCIATE_HOME and DATABASE_URL, or run `bisociate prepare`."
        )
    if not isinstance(cause, sqlite3.Error):
        return f"Cannot use the database: {reason}. Check DATABASE_URL, and that PostgreSQL runs."
    path = settings.DATABASES["default"]["NAME"]
    if getattr(cause, "sqlite_errorname", "").startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
        return f"{path} is damaged ({reason}). Replace it with `bisociate restore BACKUP`."
    return f"Cannot use {path}: {reason}. Check its permissions, and the free disk space."
