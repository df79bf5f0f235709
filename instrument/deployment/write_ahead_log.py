"""Keeping SQLite's write-ahead log with the database file that it belongs to.

SQLite applies any log that lies beside a database. The log of a killed site would therefore corrupt
a backup that is copied over its database.
"""

import logging
import secrets
import sqlite3
from contextlib import AbstractContextManager, closing, suppress
from pathlib import Path
from typing import Any

from django.db import connection

from instrument.deployment.retention import allocate_backup_path, describe_backup
from instrument.infrastructure.database.monitor import HEADER_SIZE, USER_VERSION, WRITE_VERSION
from instrument.infrastructure.paths import sync_to_disk

logger = logging.getLogger(__name__)

# Suffixes of the files beside a database. `OWNER` holds the `user_version` of the database that the
# log belongs to, and exists from the start of a site until its clean stop.
LOG, INDEX, OWNER = "-wal", "-shm", "-owner"
_WAL_WRITE_VERSION = b"\x02"


def get_database_path() -> Path | None:
    """Return the path of the site's SQLite database, or None on PostgreSQL."""
    return Path(connection.settings_dict["NAME"]) if connection.vendor == "sqlite" else None


def get_sibling(path: Path, suffix: str) -> Path:
    return Path(f"{path}{suffix}")


def is_in_wal_mode(path: Path) -> bool:
    """Return whether a site has opened the database `path`. It has not opened a fresh backup."""
    return _read_header(path)[WRITE_VERSION] == _WAL_WRITE_VERSION


def has_stale_log(path: Path) -> bool:
    """Return whether the log or owner file beside `path` belongs to another database file.

    This process must have no connection to `path`: closing the file releases SQLite's locks.
    """
    with suppress(FileNotFoundError):
        if get_sibling(path, OWNER).read_bytes() not in (b"", _read_header(path)[USER_VERSION]):
            return True
    return get_sibling(path, LOG).exists() and not is_in_wal_mode(path)


def quarantine_stale_log(path: Path) -> None:
    """Move a stale log away from the database `path`, before the first connection to it."""
    if not has_stale_log(path):
        return
    with _lock_log(path):
        if not has_stale_log(path):
            return
        log = get_sibling(path, LOG)
        if log.exists() and log.stat().st_size:
            directory = allocate_backup_path("stale-log")
            directory.mkdir()
            log.move_into(directory)
            message = "%s was replaced, so its old log was not applied. The log is in %s."
            logger.warning(message, path, describe_backup(directory))
        delete_log(path)


def delete_log(path: Path) -> None:
    for suffix in (LOG, INDEX, OWNER):
        get_sibling(path, suffix).unlink(missing_ok=True)


def claim_log(path: Path) -> None:
    """Give the database `path` a new random `user_version`, and record it as the log's owner."""
    token = secrets.randbelow(2**31 - 1) + 1
    with _lock_log(path), closing(sqlite3.connect(path)) as database:
        # Another process may be reading, in which case the file's header cannot be updated.
        if checkpoint(database):
            get_sibling(path, OWNER).unlink(missing_ok=True)
            database.execute(f"PRAGMA user_version = {token}")
            if checkpoint(database):
                get_sibling(path, OWNER).write_bytes(token.to_bytes(4))
                sync_to_disk(get_sibling(path, OWNER))
        # After a power failure, an old or zero-filled owner file would mark a valid log as stale.
        sync_to_disk(path.parent)


def release_log(path: Path, database: sqlite3.Connection) -> None:
    """Move the log's content into the file `path` through `database`, or log why that failed."""
    try:
        reason = "" if checkpoint(database) else "another process is using it"
    except sqlite3.Error as error:
        reason = str(error)
    if reason:
        message = "%s lacks the latest answers (%s). They are safe in its -wal file: keep the two."
        logger.warning(message, path, reason)
    else:
        get_sibling(path, OWNER).unlink(missing_ok=True)


def checkpoint(database: sqlite3.Connection) -> bool:
    """Move the whole log into the database file. Return False if another connection prevents it."""
    is_busy, *_ = database.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
    return not is_busy


def _read_header(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(HEADER_SIZE)
    except FileNotFoundError:
        return b""


def _lock_log(path: Path) -> AbstractContextManager[Any]:
    from filelock import FileLock  # Slow to import, and most commands never need it.

    return FileLock(get_sibling(path, ".lock"))
