"""Detection of a connection pooler, such as PgBouncer, in front of PostgreSQL."""

from typing import Any


def detect_pooler(connection: Any, **kwargs: object) -> None:
    """Disable session state if the new `connection` leads to a pooler. A signal receiver.

    A pooler announces a made-up process id, since it may use another server process for each
    transaction. Prepared statements and server-side cursors would then be missing.
    """
    if connection.vendor == "postgresql" and not is_pooled(connection):
        with connection.connection.cursor() as cursor:
            cursor.execute("SELECT pg_backend_pid()")
            if cursor.fetchone()[0] != connection.connection.info.backend_pid:
                connection.settings_dict["DISABLE_SERVER_SIDE_CURSORS"] = True


def is_pooled(connection: Any) -> bool:
    """Return whether a pooler was detected, or declared in `DATABASE_URL`."""
    return bool(connection.settings_dict.get("DISABLE_SERVER_SIDE_CURSORS"))
