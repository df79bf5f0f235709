"""Transactions that trade durability for commit latency."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db import connection, transaction


@contextmanager
def atomic_without_fsync() -> Iterator[None]:
    """Open a transaction whose commit does not wait for fsync.

    The commit survives a killed process, but a power failure or a PostgreSQL crash can roll back
    the most recent transactions, each atomically. Never use it for a submitted answer.
    """
    if connection.in_atomic_block:  # The outer transaction determines durability.
        with transaction.atomic():
            yield
    elif connection.vendor == "postgresql":
        with transaction.atomic():
            _execute_sql("SET LOCAL synchronous_commit = off")
            yield
    else:
        _execute_sql("PRAGMA synchronous = NORMAL")
        try:
            with transaction.atomic():
                yield
        finally:
            _execute_sql("PRAGMA synchronous = FULL")


def _execute_sql(statement: str) -> None:
    with connection.cursor() as cursor:
        cursor.execute(statement)
