"""The cache backend shared by the processes of a production site."""

from typing import Any

from django.core.cache.backends.base import BaseCache
from django.core.cache.backends.locmem import LocMemCache
from django.core.cache.backends.redis import RedisCache
from redis import RedisError

from instrument.infrastructure.circuit_breaker import CircuitBreaker

_circuit_breaker = CircuitBreaker("Redis")


def _delegate_with_fallback(method_name: str) -> Any:
    def call_backend(cache: RedisOrMemoryCache, *args: Any, **kwargs: Any) -> Any:
        if not _circuit_breaker.is_open:
            try:
                return getattr(cache.redis, method_name)(*args, **kwargs)
            except RedisError as error:
                _circuit_breaker.record_failure(error)
        return getattr(cache.memory, method_name)(*args, **kwargs)

    return call_backend


class RedisOrMemoryCache(BaseCache):
    """A Redis cache that falls back to per-process memory while Redis is unreachable."""

    def __init__(self, location: str, params: dict[str, Any]) -> None:
        super().__init__(params)
        self.redis = RedisCache(location, params)
        self.memory = LocMemCache("without-redis", {})

    add = _delegate_with_fallback("add")
    get = _delegate_with_fallback("get")
    set = _delegate_with_fallback("set")
    touch = _delegate_with_fallback("touch")
    incr = _delegate_with_fallback("incr")
    delete = _delegate_with_fallback("delete")
    clear = _delegate_with_fallback("clear")
