"""SELECT statements that are compiled once per thread."""

import threading
from collections.abc import Callable
from functools import wraps
from typing import Any

from django.db.models import QuerySet
from django.db.transaction import TransactionManagementError

from instrument.infrastructure.database.statements import Statement, create_placeholders


def compile_select_once[Row](build: Callable[..., QuerySet[Any, Row]]) -> Callable[..., list[Row]]:
    """Decorate `build`, which returns a queryset, to return a list of its current rows instead.

    `build` runs once per thread, with placeholders as arguments. It may only pass them to lookups,
    and every value that varies must be an argument: a string, number, UUID or datetime. The
    decorated function raises `TypeError` if an argument is None.
    """
    thread_local = threading.local()

    @wraps(build)
    def fetch_rows(*arguments: object) -> list[Row]:
        if any(argument is None for argument in arguments):
            raise TypeError(f"{build.__name__}: None requires IS NULL, so it cannot be bound.")
        if not hasattr(thread_local, "query"):
            thread_local.query = _CompiledQuery(build(*create_placeholders(arguments)))
        return thread_local.query.fetch_rows(arguments)

    return fetch_rows


class _CompiledQuery:
    """A queryset that is re-executed without being recompiled.

    This monkeypatches private Django API, on this queryset's own objects only: `Query.get_compiler`
    returns one cached compiler, whose `get_converters` returns the cached converters and whose
    `as_sql` returns the bound statement. `QuerySet._iterable_class` then builds the rows as usual.
    Check these four when upgrading Django. An instance is not thread-safe.
    """

    def __init__(self, queryset: Any) -> None:
        self.queryset = queryset
        self.compiler = queryset.query.get_compiler(using=queryset.db)
        self.statement = Statement(*self.compiler.as_sql())
        queryset.query.get_compiler = lambda *args, **kwargs: self.compiler
        converters = self.compiler.get_converters([column[0] for column in self.compiler.select])
        self.compiler.get_converters = lambda columns: converters

    def fetch_rows(self, arguments: tuple[object, ...]) -> list[Any]:
        database = self.compiler.connection
        if self.queryset.query.select_for_update and not database.in_atomic_block:
            raise TransactionManagementError("select_for_update requires a transaction.")
        self.compiler.as_sql = lambda: self.statement.bind_arguments(arguments, database)
        return list(self.queryset._iterable_class(self.queryset))
