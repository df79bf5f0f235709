"""Temporary directories that a later process deletes if their owner was killed."""

import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import BinaryIO

if sys.platform != "win32":
    import fcntl

PREFIX = ".writing-"
LOCK_FILE = ".owner.lock"


@contextmanager
def create_temporary_directory(parent: Path) -> Iterator[Path]:
    """Yield a new private directory in `parent`, after deleting the abandoned ones there."""
    delete_abandoned_directories(parent)
    with (
        TemporaryDirectory(prefix=PREFIX, dir=parent, ignore_cleanup_errors=True) as directory,
        Path(directory, LOCK_FILE).open("wb", buffering=0) as lock_file,
    ):
        with suppress(OSError):  # Without file locks, the directory is never taken as abandoned.
            _lock_file(lock_file)
            lock_file.write(b"1")  # An empty file means that its owner has not locked it yet.
        yield Path(directory)


def delete_abandoned_directories(parent: Path) -> None:
    """Delete each directory that `create_temporary_directory` made for a process that has died."""
    for directory in parent.glob(f"{PREFIX}*"):
        with suppress(OSError), (directory / LOCK_FILE).open("r+b") as lock_file:
            if os.fstat(lock_file.fileno()).st_size:
                _lock_file(lock_file)
                shutil.rmtree(directory)


def _lock_file(file: BinaryIO) -> None:
    """Lock `file` until it is closed. Raise `OSError` if it is locked or cannot be."""
    if sys.platform == "win32":
        raise OSError("flock is unavailable.")
    fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
