"""A circuit breaker, so that requests do not each wait for an unreachable server."""

import logging
import time

logger = logging.getLogger(__name__)

RESET_TIMEOUT_SECONDS = 5


class CircuitBreaker:
    """Stays open for `RESET_TIMEOUT_SECONDS` after a failure; callers skip the server meanwhile."""

    def __init__(self, server_name: str) -> None:
        self.server_name = server_name
        self.open_until = 0.0

    @property
    def is_open(self) -> bool:
        return time.monotonic() < self.open_until

    def record_failure(self, error: Exception) -> None:
        self.open_until = time.monotonic() + RESET_TIMEOUT_SECONDS
        reason = str(error).partition("\n")[0] or type(error).__name__
        logger.warning("%s is unreachable: %s", self.server_name, reason)
