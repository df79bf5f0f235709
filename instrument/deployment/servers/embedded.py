"""The waitress server of `bisociate start`."""

from typing import Any

from django.conf import settings
from waitress import create_server
from waitress.task import ThreadedTaskDispatcher

from instrument.deployment.servers.limits import reserve_connections
from instrument.infrastructure.errors import SiteError
from instrument.infrastructure.request_lock import serialize_participant_requests
from instrument.wsgi import application

MAX_CONNECTIONS = 2000
HEALTH_THREADS = 4


def bind_server(host: str, port: int) -> Any:
    """Return a waitress server bound to `host` and `port`, or raise `SiteError`."""
    if not 0 < port < 2**16:
        raise SiteError("--port takes a number from 1 to 65535.")
    try:
        server: Any = create_server(
            serialize_participant_requests(application),
            host=host,
            port=port,
            connection_limit=reserve_connections(MAX_CONNECTIONS),
            asyncore_use_poll=True,
            max_request_body_size=settings.MAX_UPLOAD_BYTES,
            clear_untrusted_proxy_headers=not settings.PUBLIC_URL,
        )
    except OSError as error:
        raise SiteError(
            f"Cannot use port {port}: {error.strerror}. Choose another with --port."
        ) from None
    health_dispatcher = ThreadedTaskDispatcher()
    health_dispatcher.set_thread_count(HEALTH_THREADS)

    def dispatch_channel(channel: Any) -> None:
        is_health_check = getattr(channel.requests[0], "path", None) == "/health"
        (health_dispatcher if is_health_check else server.task_dispatcher).add_task(channel)

    server.add_task = dispatch_channel
    return server
