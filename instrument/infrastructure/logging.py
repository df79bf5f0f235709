"""Log formatting that reports errors and their locations without any request data."""

import logging
import re
import traceback
from collections.abc import Iterator

from instrument.infrastructure.errors import SiteError, is_unavailable_error

# The messages of these loggers contain request paths, hosts, headers or client addresses.
_UNSAFE_LOGGERS = ("axes", "django", "waitress")
# gunicorn logs request data after the word "request": "Invalid request from ip=…".
_GUNICORN_REQUEST_DATA = re.compile(r"(?<= request)\b.*", re.DOTALL)


class RedactingFormatter(logging.Formatter):
    """Formats records without request data or exception messages."""

    def format(self, record: logging.LogRecord) -> str:
        line = (
            f"{self.formatTime(record)} {record.levelname} {record.name}: {_redact_message(record)}"
        )
        error = record.exc_info[1] if record.exc_info else None
        if error and is_unavailable_error(error):  # An outage, so a traceback explains nothing.
            return f"{line} ({describe_error(error)})"
        return "\n".join([line, *_format_tracebacks(error)])


def describe_error(error: BaseException) -> str:
    """Return the type name of `error`, with its message only for site, database and OS errors.

    Any other message may contain a participant's answer.
    """
    name = type(error).__name__
    if isinstance(error, SiteError):
        return str(error)
    if is_unavailable_error(error):
        return f"{name}: {error}".splitlines()[0]
    if isinstance(error, OSError) and error.strerror:
        return f"{name}: {error.strerror}"
    return name


def _redact_message(record: logging.LogRecord) -> str:
    if match := getattr(getattr(record, "request", None), "resolver_match", None):
        return f"{getattr(record, 'status_code', 'Error')} at /{match.route}"
    if record.name.startswith(_UNSAFE_LOGGERS):
        return f"Reported by {record.module}.{record.funcName}, line {record.lineno}"
    if record.name.startswith("gunicorn"):
        return _GUNICORN_REQUEST_DATA.sub("", record.getMessage())
    return record.getMessage()


def _format_tracebacks(error: BaseException | None) -> Iterator[str]:
    """Yield the traceback of `error`, then that of each `__cause__`."""
    seen_ids = set()
    while error and id(error) not in seen_ids:
        seen_ids.add(id(error))
        yield "".join([*traceback.format_tb(error.__traceback__), describe_error(error)])
        error = error.__cause__
