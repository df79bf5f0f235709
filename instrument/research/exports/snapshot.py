"""Copying tables out of one consistent snapshot of the database."""

import pickle
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import batched
from pathlib import Path
from typing import Any

from django.db import connection, transaction

from instrument.research.exports.schema import BATCH_SIZE, ExportTable, Row, Selection


@contextmanager
def read_only_snapshot() -> Iterator[None]:
    """Open a transaction that sees no later commit and blocks no writer. It must not write."""
    if connection.in_atomic_block:  # The caller's transaction determines the isolation.
        yield
    elif connection.vendor == "sqlite":
        # The configured mode takes the write lock at BEGIN, which would block every writer.
        connection.ensure_connection()
        sqlite: Any = connection
        previous_mode, sqlite.transaction_mode = sqlite.transaction_mode, "DEFERRED"
        try:
            with transaction.atomic():
                yield
        finally:
            sqlite.transaction_mode = previous_mode
    else:
        with transaction.atomic(), connection.cursor() as cursor:
            cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
            yield


class SpooledTable:
    """The rows of `table` in a private temporary file, which each output format reads again."""

    def __init__(self, table: ExportTable, selection: Selection, directory: Path) -> None:
        self.table, self.row_count = table, 0
        self._path = directory / f"{table.name}.rows"
        rows = table.build_rows(table.iter_records(selection))
        with self._path.open("wb") as file:
            for batch in batched(rows, BATCH_SIZE, strict=False):
                pickle.dump(batch, file)
                self.row_count += len(batch)

    def __iter__(self) -> Iterator[Row]:
        with self._path.open("rb") as file:
            while file.peek(1):
                yield from pickle.load(file)
