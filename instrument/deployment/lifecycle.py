"""What protects stored data when a long-running process starts and stops."""

import logging
import os
import signal
import sqlite3
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from typing import Any

from django.conf import settings
from django.db import connection
from filelock import FileLock, Timeout

from instrument.deployment import write_ahead_log
from instrument.deployment.backups import SQLITE_FILE
from instrument.deployment.retention import (
    allocate_backup_path,
    delete_expired_copies,
    describe_backup,
)
from instrument.infrastructure.database.monitor import DatabaseFileMonitor, start_monitor
from instrument.infrastructure.errors import SiteError
from instrument.infrastructure.paths import use_private_temporary_directory
from instrument.jobs.worker import start_worker, stop_worker
from instrument.research.models import Export

logger = logging.getLogger(__name__)

STOP_SIGNALS = [signal.SIGINT, signal.SIGTERM]
if hasattr(signal, "SIGHUP"):
    STOP_SIGNALS.append(signal.SIGHUP)


def lock_home_directory() -> Any:
    """Acquire the lock that allows one `start` or `restore` per home, or raise `SiteError`."""
    try:
        return FileLock(settings.HOME / "start.lock").acquire(blocking=False)
    except Timeout:
        raise SiteError(
            f"Bisociate is already running on {settings.HOME}. Stop it, or set BISOCIATE_HOME."
        ) from None


def verify_database_integrity() -> None:
    """Raise `SiteError` if a SQLite database is damaged: it could lose what is written to it."""
    if path := write_ahead_log.get_database_path():
        with connection.cursor() as cursor:
            if cursor.execute("PRAGMA quick_check(1)").fetchone()[0] != "ok":
                raise SiteError(f"{path} is damaged. Replace it with `bisociate restore BACKUP`.")


def delete_orphaned_files() -> None:
    """Delete expired copies, and move unlisted exports to an automatic backup, which expires.

    No erasure would reach such an export, but it may be the only copy of answers that a restored
    database lacks. Warn of a SQLite database that PostgreSQL has replaced.
    """
    delete_expired_copies()
    if not write_ahead_log.get_database_path() and (path := settings.HOME / SQLITE_FILE).exists():
        logger.warning("No erasure reaches %s. Delete it once its data is in PostgreSQL.", path)
    directories = list((settings.MEDIA_ROOT / "exports").glob("*/"))  # Listed before the rows.
    export_ids = set(map(str, Export.objects.values_list("pk", flat=True)))
    if unlisted := [directory for directory in directories if directory.name not in export_ids]:
        backup = allocate_backup_path("unlisted-exports")
        backup.mkdir(mode=0o700)
        for directory in unlisted:
            with suppress(FileNotFoundError):  # Another process has moved or deleted it.
                directory.move_into(backup)
        message = "The database does not list %d of the stored exports. They are in %s."
        logger.warning(message, len(unlisted), describe_backup(backup))


def guard_process() -> DatabaseFileMonitor | None:
    """Keep temporary files in the home, and start and return the monitor of a SQLite database."""
    use_private_temporary_directory()
    path = write_ahead_log.get_database_path()
    return start_monitor(path) if path else None


def checkpoint_database() -> None:
    """Make a SQLite database's file complete without its write-ahead log."""
    if (path := write_ahead_log.get_database_path()) and path.exists():
        write_ahead_log.quarantine_stale_log(path)
        with closing(sqlite3.connect(path)) as database:
            write_ahead_log.release_log(path, database)


@contextmanager
def run_worker() -> Iterator[Any]:
    """Yield the thread of a running worker. On exit, stop it and checkpoint a SQLite database."""
    monitor = guard_process()
    try:
        yield start_worker()
    finally:
        for number in STOP_SIGNALS:  # A second Ctrl-C or SIGHUP must not skip the checkpoint.
            signal.signal(number, signal.SIG_IGN)
        stop_worker()
        if monitor and monitor.is_database_replaced():
            print(f"Stopped. {monitor.path} had been deleted or replaced.", file=sys.stderr)
            os._exit(1)  # Closing a connection would write the old log into the new file.
        if monitor:
            write_ahead_log.release_log(monitor.path, monitor.connection)
