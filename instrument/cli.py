"""The entry point of the `bisociate` command, equivalent to Django's `manage.py`."""

import os
import sqlite3
import sys

from django.core.management import execute_from_command_line
from django.db import DatabaseError, InterfaceError

from instrument.infrastructure.errors import SiteError, describe_database_error


def main() -> None:
    """Run the command in `sys.argv`, reporting a fault of the home or database in one line."""
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "instrument.settings")
    try:
        execute_from_command_line(["bisociate", *sys.argv[1:]])
    except (SiteError, DatabaseError, InterfaceError, sqlite3.Error) as error:
        if "--traceback" in sys.argv:
            raise
        message = error if isinstance(error, SiteError) else describe_database_error(error)
        sys.exit(f"CommandError: {message}")


if __name__ == "__main__":
    main()
