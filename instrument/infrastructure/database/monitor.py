"""Detection of a SQLite database that is deleted or replaced while this process serves it.

SQLite keeps writing to the files that it opened, so every later commit would be lost.
"""

import os
import sqlite3
import threading
from pathlib import Path

from instrument.infrastructure.errors import SiteError

HEADER_SIZE = 100
# Fields of the file header: https://www.sqlite.org/fileformat.html#the_database_header
WRITE_VERSION = slice(18, 19)
USER_VERSION = slice(60, 64)


class DatabaseFileMonitor:
    """Compares the database and write-ahead log at `path` with those that it first saw."""

    def __init__(self, path: Path) -> None:
        self.path = path
        # While one connection is open, SQLite does not delete the log.
        self.connection = sqlite3.connect(path, check_same_thread=False)
        [(user_version,)] = self.connection.execute("PRAGMA user_version")
        # Never closed: closing any descriptor of a file releases SQLite's POSIX locks on it.
        self._descriptor = os.open(path, os.O_RDONLY | getattr(os, "O_BINARY", 0))
        self._lock = threading.Lock()
        self._log_inode = self._read_log_inode()
        # If `user_version` is still only in the log, a later checkpoint changes the header to it.
        inode, write_version, header_version = self._read_identity()
        versions = header_version, user_version.to_bytes(4, signed=True)
        self._identities = {(inode, write_version, version) for version in versions}

    def is_database_replaced(self) -> bool:
        return self._read_identity() not in self._identities

    def is_log_replaced(self) -> bool:
        return self._read_log_inode() != self._log_inode

    def _read_identity(self) -> tuple[int | None, bytes, bytes]:
        """Return the inode, and the header fields that reveal an overwrite such as by `cp`."""
        with self._lock:
            os.lseek(self._descriptor, 0, os.SEEK_SET)
            header = os.read(self._descriptor, HEADER_SIZE)
        return _read_inode(self.path), header[WRITE_VERSION], header[USER_VERSION]

    def _read_log_inode(self) -> int | None:
        return _read_inode(Path(f"{self.path}-wal"))


_monitor: DatabaseFileMonitor | None = None


def start_monitor(path: Path) -> DatabaseFileMonitor:
    """Make `verify_database_file` check the database at `path` from now on."""
    global _monitor
    _monitor = DatabaseFileMonitor(path)
    return _monitor


def verify_database_file() -> None:
    """Raise `SiteError` if the monitored database, or its log, was deleted or replaced."""
    if _monitor and (_monitor.is_database_replaced() or _monitor.is_log_replaced()):
        raise SiteError(
            f"{_monitor.path} or its -wal file was deleted or replaced while the site was "
            "running. Nothing is stored until the site is restarted."
        )


def _read_inode(path: Path) -> int | None:
    try:
        return path.stat().st_ino
    except OSError:
        return None
