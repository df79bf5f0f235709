"""INSERT and UPDATE statements that are compiled once per process."""

from collections.abc import Callable
from functools import cache, wraps
from typing import Any

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import Model

from instrument.infrastructure.database.statements import (
    Placeholder,
    Statement,
    create_placeholders,
)


def compile_update_once(update: Callable[..., int]) -> Callable[..., int]:
    """Like `compile_select_once`, for a function that returns the row count of one `update()`.

    A dict argument is stored as JSON.
    """
    statements: list[Statement] = []

    def capture_statement(execute: Any, sql: str, parameters: Any, *args: Any) -> None:
        statements.append(Statement(sql, parameters))

    @wraps(update)
    def execute_update(*arguments: object) -> int:
        database = connections[DEFAULT_DB_ALIAS]
        if not statements:
            with database.cursor(), database.execute_wrapper(capture_statement):
                update(*create_placeholders(arguments))
        with database.cursor() as cursor:
            cursor.execute(*statements[0].bind_arguments(arguments, database))
            return int(cursor.rowcount)

    return execute_update


def insert_row[Row: Model](row: Row) -> Row:
    """Insert and return the unsaved `row`. Unlike `Model.save`, this sends no signals."""
    database = connections[DEFAULT_DB_ALIAS]
    statement = _compile_insert(type(row), database.vendor)
    values = [
        placeholder.output_field.pre_save(row, add=True) for placeholder in statement.placeholders
    ]
    with database.cursor() as cursor:
        cursor.execute(*statement.bind_arguments(values, database))
        row.pk = row.pk or (cursor.fetchone()[0] if cursor.description else cursor.lastrowid)
    row._state.adding, row._state.db = False, DEFAULT_DB_ALIAS
    return row


@cache
def _compile_insert(model: Any, vendor: str) -> Statement:
    meta = model._meta
    fields = [field for field in meta.concrete_fields if field is not meta.auto_field]
    columns = ", ".join(f'"{field.column}"' for field in fields)
    sql = f'INSERT INTO "{meta.db_table}" ({columns}) VALUES ({", ".join(["%s"] * len(fields))})'
    if vendor == "postgresql":
        sql += f" RETURNING {meta.pk.column}"
    return Statement(sql, [Placeholder(index, field=field) for index, field in enumerate(fields)])
