"""Reading and writing users' tables."""

from scoring.tables.missing import LIST_SEPARATOR, MISSING_NUMBER_MARKERS
from scoring.tables.reader import read_table
from scoring.tables.table import MissingColumnError, Table, find_column, normalise_header
from scoring.tables.writer import (
    iter_csv_lines,
    replace_atomically,
    validate_output_path,
    write_table,
    write_workbook,
)

__all__ = [
    "LIST_SEPARATOR",
    "MISSING_NUMBER_MARKERS",
    "MissingColumnError",
    "Table",
    "find_column",
    "iter_csv_lines",
    "normalise_header",
    "read_table",
    "replace_atomically",
    "validate_output_path",
    "write_table",
    "write_workbook",
]
