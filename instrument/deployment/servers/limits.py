"""The number of connections that the process's open-file limit allows."""

import logging
import sys
from contextlib import suppress

if sys.platform != "win32":
    import resource

logger = logging.getLogger(__name__)

TARGET_FILE_LIMIT = 10_240  # The most that every version of macOS grants.
RESERVED_FILES = 128  # For the database, models, templates and uploads.


def reserve_connections(requested_count: int) -> int:
    """Raise the open-file limit, and return how many of `requested_count` connections then fit."""
    if sys.platform == "win32":
        return requested_count
    soft_limit, hard_limit = resource.getrlimit(resource.RLIMIT_NOFILE)
    if soft_limit == resource.RLIM_INFINITY:
        return requested_count
    is_unlimited = hard_limit == resource.RLIM_INFINITY
    target = TARGET_FILE_LIMIT if is_unlimited else min(TARGET_FILE_LIMIT, hard_limit)
    if soft_limit < target:
        with suppress(OSError, ValueError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (target, hard_limit))
            soft_limit = target
    count = min(requested_count, max(soft_limit - RESERVED_FILES, soft_limit // 4))
    if count < requested_count:
        message = "The limit of %d open files allows only %d connections. Raise `ulimit -Hn` to %d."
        logger.warning(message, soft_limit, count, TARGET_FILE_LIMIT)
    return count
