"""The copies of data that the site makes by itself, and their deletion."""

import shutil
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

from django.conf import settings
from django.utils import timezone

from instrument.infrastructure.paths import TEMPORARY_DIRECTORY_NAME, verify_directory_is_writable
from scoring.tables.temporary import delete_abandoned_directories

# An erasure cannot reach into a backup, so this bounds how long one keeps an erased participant.
BACKUP_LIFETIME = timedelta(days=14)
TIMESTAMP_FORMAT = "%Y%m%d-%H%M%S-%f"


def allocate_backup_path(reason: str) -> Path:
    """Return an unused path in the home for a backup that expires after `BACKUP_LIFETIME`."""
    directory = settings.HOME / "backups"
    verify_directory_is_writable(directory)
    return directory / f"{timezone.now():{TIMESTAMP_FORMAT}}_{reason}"


def describe_backup(path: Path) -> str:
    """Return a phrase that gives the automatic backup `path` and its expiry date."""
    return f"{path} until {_parse_expiry(path):%Y-%m-%d}"


def delete_expired_copies() -> None:
    """Delete expired automatic backups, and the temporary files of killed processes."""
    for name in (TEMPORARY_DIRECTORY_NAME, "backups"):
        delete_abandoned_directories(settings.HOME / name)
    for path in (settings.HOME / "backups").glob("*_*"):
        with suppress(ValueError, FileNotFoundError):  # The operator named it, or it is gone.
            if _parse_expiry(path) < timezone.now():
                shutil.rmtree(path)


def _parse_expiry(path: Path) -> datetime:
    timestamp = path.name.partition("_")[0]
    return datetime.strptime(timestamp, TIMESTAMP_FORMAT).replace(tzinfo=UTC) + BACKUP_LIFETIME
