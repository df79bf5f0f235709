"""SQL statements that are compiled once with placeholders and bound on each call."""

from collections.abc import Sequence
from itertools import count
from typing import Any
from uuid import uuid4
from weakref import WeakSet

from django.db.models import Field, JSONField, Value
from psycopg2.extensions import AsIs

from instrument.infrastructure.database.pooling import is_pooled


class Placeholder(Value):
    """An expression that compiles to a parameter, later bound to the argument at `index`."""

    def __init__(self, index: int, example: object = None, field: Field | None = None) -> None:
        super().__init__(example, JSONField() if isinstance(example, dict) else field)
        self.index = index

    def as_sql(self, *args: Any) -> tuple[str, tuple[Any, ...]]:
        return "%s", (self,)

    def __conform__(self, protocol: object) -> str:
        """Return the text that SQLite quotes for this parameter when Django logs queries."""
        return f"argument {self.index}"


def create_placeholders(arguments: Sequence[object]) -> list[Placeholder]:
    return [Placeholder(index, argument) for index, argument in enumerate(arguments)]


class Statement:
    """Compiled SQL whose `parameters` are constants and `Placeholder` instances."""

    def __init__(self, sql: str, parameters: Sequence[Any]) -> None:
        self.sql, self.parameters = sql, parameters
        self.name = f"statement_{uuid4().hex}"
        self.placeholders = [value for value in parameters if isinstance(value, Placeholder)]
        self.prepared_connections: WeakSet[Any] = WeakSet()

    def bind_arguments(self, arguments: Sequence[object], database: Any) -> tuple[str, list[Any]]:
        """Return the SQL and parameters for `cursor.execute`, with `arguments` substituted."""
        sql, parameters = self.sql, self.parameters
        if _can_prepare_statements(database):
            sql, parameters = self._prepare_statement(database), self.placeholders
        return sql, [
            parameter.output_field.get_db_prep_save(arguments[parameter.index], database)
            if isinstance(parameter, Placeholder)
            else parameter
            for parameter in parameters
        ]

    def _prepare_statement(self, database: Any) -> str:
        """Run `PREPARE` once per connection, and return the `EXECUTE` statement.

        PostgreSQL takes longer to plan a join than to execute it.
        """
        database.close_if_health_check_failed()
        if database.connection not in self.prepared_connections:
            markers = (AsIs(f"${number}") for number in count(1))
            prepare_parameters = [
                next(markers) if isinstance(p, Placeholder) else p for p in self.parameters
            ]
            with database.cursor() as cursor:
                cursor.execute(f"PREPARE {self.name} AS {self.sql}", prepare_parameters)
            self.prepared_connections.add(database.connection)
        values = ", ".join(["%s"] * len(self.placeholders))
        return f"EXECUTE {self.name}({values})" if values else f"EXECUTE {self.name}"


def _can_prepare_statements(database: Any) -> bool:
    """Return whether `database` is PostgreSQL without a pooler, which may change the session."""
    if database.vendor != "postgresql":
        return False
    database.ensure_connection()  # A pooler is detected on connecting.
    return not is_pooled(database)
