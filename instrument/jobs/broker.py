"""Access to the Celery broker. A message holds only a job's id; the job itself is a row."""

from functools import cache

import celery

from instrument.infrastructure.circuit_breaker import CircuitBreaker

TASK_NAME = "run"

broker_circuit_breaker = CircuitBreaker("The broker")


@cache
def get_celery_app() -> celery.Celery:
    """Return the Celery app, created on first use because loading it slows every command."""
    # Celery's Django fixup would reconnect to the database for every task.
    app = celery.Celery("bisociate", fixups=[])
    app.config_from_object("django.conf:settings", namespace="CELERY")
    return app


def publish_job(queue: str, job_id: int) -> None:
    """Publish `job_id` on `queue`. Broker errors are only logged: the sweeper recovers the job."""
    if not broker_circuit_breaker.is_open:
        try:
            get_celery_app().send_task(TASK_NAME, [job_id], queue=queue, ignore_result=True)
        except Exception as error:
            broker_circuit_breaker.record_failure(error)


def count_messages(queue: str) -> int | None:
    """Return the number of messages in `queue`, or None if the broker is unreachable."""
    if not broker_circuit_breaker.is_open:
        try:
            with get_celery_app().connection_for_write() as connection:
                return int(connection.default_channel.queue_declare(queue).message_count)
        except Exception as error:
            broker_circuit_breaker.record_failure(error)
    return None
