"""The site's data directory and the secret key stored in it."""

import atexit
import os
import tempfile
from contextlib import ExitStack
from pathlib import Path

from django.conf import settings
from django.core.management.utils import get_random_secret_key
from platformdirs import user_data_path

from instrument.infrastructure.errors import SiteError
from scoring.tables.temporary import create_temporary_directory

TEMPORARY_DIRECTORY_NAME = "tmp"


def create_home_directory() -> Path:
    """Create and return the data directory: `BISOCIATE_HOME`, or the platform's default."""
    home = Path(os.environ.get("BISOCIATE_HOME") or user_data_path("bisociate", appauthor=False))
    try:
        home = home.expanduser().resolve()
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
    except FileExistsError:
        raise SiteError(f"BISOCIATE_HOME must name a directory, but {home} is a file.") from None
    except (OSError, RuntimeError) as error:  # `expanduser` raises the latter for an unknown user.
        raise SiteError(f"Cannot create the home {home}: {error}. Check BISOCIATE_HOME.") from error
    return home


def get_or_create_secret_key(home: Path) -> str:
    """Return the secret key in `home`, creating it under a lock so that all processes share it."""
    path = home / "secret_key"
    try:
        if not path.exists():
            from filelock import FileLock  # Slow to import, and needed only on the first run.

            with FileLock(home / "secret_key.lock"):
                if not path.exists():
                    temporary_path = path.with_suffix(".partial")
                    temporary_path.touch(mode=0o600)
                    temporary_path.write_text(get_random_secret_key())
                    sync_to_disk(temporary_path)
                    temporary_path.replace(path)
        return path.read_text()
    except (OSError, UnicodeError) as error:
        reason = getattr(error, "strerror", None) or "it is not text"
        raise SiteError(
            f"Cannot read or create {path}: {reason}. Check BISOCIATE_HOME and its permissions."
        ) from error


def verify_home_directory() -> None:
    """Raise `SiteError` unless the home has a secret key and can store files."""
    if not settings.HOME.is_dir():
        raise SiteError(f"{settings.HOME} was deleted while the site was running.")
    verify_directory_is_writable(settings.HOME)
    key_path = settings.HOME / "secret_key"
    if not (key_path.is_file() and key_path.read_text().strip()):
        raise SiteError(
            f"{key_path} is empty or missing. Copy it from a backup; or delete it and restart, "
            "which creates a new key and signs every browser out."
        )
    verify_directory_is_writable(settings.MEDIA_ROOT)


def verify_directory_is_writable(directory: Path) -> None:
    """Create `directory` unless it exists, and raise `SiteError` if a write there fails."""
    try:
        directory.mkdir(exist_ok=True)
        with tempfile.TemporaryFile(dir=directory, buffering=0) as file:
            file.write(b"1")
    except OSError as error:
        reason = "it is not a directory" if isinstance(error, FileExistsError) else error.strerror
        raise SiteError(
            f"Cannot write to {directory}: {reason}. Check its owner, permissions and free space."
        ) from error


def use_private_temporary_directory() -> None:
    """Keep this process's temporary files in the home, where a sweep finds them after a kill."""
    parent = settings.HOME / TEMPORARY_DIRECTORY_NAME
    verify_directory_is_writable(parent)
    stack = ExitStack()
    tempfile.tempdir = str(stack.enter_context(create_temporary_directory(parent)))
    atexit.register(stack.close)


def sync_to_disk(path: Path) -> None:
    """Flush the file or directory `path`, so that it survives a power failure."""
    if os.name == "posix":
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
