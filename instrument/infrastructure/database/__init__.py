"""Faster equivalents of ORM calls, for the queries that run on every typed word.

Django takes far longer to compile a statement than the database takes to execute it. Code outside
that hot path should use the plain ORM.
"""

from instrument.infrastructure.database.select import compile_select_once
from instrument.infrastructure.database.transactions import atomic_without_fsync
from instrument.infrastructure.database.write import compile_update_once, insert_row

__all__ = ["atomic_without_fsync", "compile_select_once", "compile_update_once", "insert_row"]
