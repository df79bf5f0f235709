"""Parsing of the addresses of the database and the broker."""

from contextlib import suppress
from typing import Any
from urllib.parse import parse_qsl, urlencode, urlsplit

import environ

from instrument.infrastructure.errors import SiteError


def parse_database_url(url: str) -> dict[str, Any]:
    """Return Django's settings for `url`. Raise `SiteError` unless it is PostgreSQL or SQLite."""
    if environ.Env.DB_SCHEMES.get(url.partition(":")[0], "").endswith(("sqlite3", "postgresql")):
        with suppress(ValueError):  # Its message could quote the password.
            return dict(environ.Env.db_url_config(url))
    raise SiteError(
        "DATABASE_URL does not name a PostgreSQL database. Write it as "
        "postgres://user:password@localhost/bisociate, or unset it."
    )


def require_tls_verification(url: str) -> str:
    """Return the `rediss://` `url` with `ssl_cert_reqs`, without which Celery verifies nothing."""
    parts = urlsplit(url)
    options = dict(parse_qsl(parts.query))
    # Celery also accepts the spelling CERT_REQUIRED, which the cache's client does not.
    requirement = options.get("ssl_cert_reqs", "required")
    options["ssl_cert_reqs"] = requirement.lower().removeprefix("cert_")
    return parts._replace(query=urlencode(options)).geturl()
