"""The gunicorn server of `bisociate serve`."""

import logging
import re
import selectors
import socket
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from typing import Any

from gunicorn.app.base import BaseApplication
from gunicorn.workers.gthread import ThreadWorker

from instrument.deployment.lifecycle import checkpoint_database, guard_process
from instrument.deployment.preload import preload_models
from instrument.deployment.servers.limits import reserve_connections
from instrument.infrastructure.logging import RedactingFormatter
from instrument.wsgi import application

THREADS_PER_PROCESS = 4
CONNECTIONS_PER_PROCESS = 1000
_HEALTH_REQUEST = re.compile(rb"(GET|HEAD) /health[ ?]")


class RoutingExecutor(ThreadPoolExecutor):
    """A thread pool that runs health checks on a second pool of the same size."""

    def __init__(self, thread_count: int) -> None:
        super().__init__(thread_count)
        self._health_pool = ThreadPoolExecutor(thread_count)

    def submit(self, handle: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        try:
            prefix = args[0].sock.recv(16, socket.MSG_PEEK | socket.MSG_DONTWAIT)
        except OSError:
            prefix = b""
        submit = self._health_pool.submit if _HEALTH_REQUEST.match(prefix) else super().submit
        return submit(handle, *args, **kwargs)


class RoutingWorker(ThreadWorker):
    """A worker for `RoutingExecutor`. It extends gunicorn's internals: check it on upgrades."""

    def get_thread_pool(self) -> RoutingExecutor:
        return RoutingExecutor(self.cfg.threads)

    def enqueue_req(self, conn: Any) -> None:
        """Give `conn` to a thread only once its first bytes, which select the pool, are in."""
        if conn.initialized or conn.data_ready:
            super().enqueue_req(conn)
        else:
            conn.set_timeout()
            self.pending_conns.append(conn)
            on_readable = partial(self.on_pending_socket_readable, conn)
            self.poller.register(conn.sock, selectors.EVENT_READ, on_readable)


class GunicornApplication(BaseApplication):
    """A gunicorn server that listens on `bind` with `process_count` processes."""

    def __init__(self, bind: str, process_count: int) -> None:
        self.options = {
            "bind": bind,
            "workers": process_count,
            "worker_class": RoutingWorker,
            "threads": THREADS_PER_PROCESS,
            "worker_connections": reserve_connections(CONNECTIONS_PER_PROCESS),
            "keepalive": 75,
            "graceful_timeout": 10,
            "timeout": 120,  # Also limits the time to load the model.
            "control_socket_disable": True,
            "on_starting": _install_log_formatter,
            "on_exit": lambda arbiter: checkpoint_database(),
        }
        super().__init__()

    def load_config(self) -> None:
        for name, value in self.options.items():
            self.cfg.set(name, value)

    def load(self) -> Any:
        # This runs after the fork, which a model's threads and a connection would not survive.
        guard_process()
        preload_models()
        return application


def _install_log_formatter(arbiter: Any) -> None:
    for handler in logging.getLogger("gunicorn.error").handlers:
        handler.setFormatter(RedactingFormatter())
