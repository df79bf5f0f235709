"""Online backups: on request, and before every migration."""

import hashlib
import json
import logging
import os
import shutil
import sqlite3
import subprocess
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from django.conf import settings
from django.db import connection
from django.db.migrations.recorder import MigrationRecorder
from psycopg2.extensions import make_dsn

from instrument.deployment.retention import allocate_backup_path, describe_backup
from instrument.deployment.write_ahead_log import get_database_path
from instrument.infrastructure.database.pooling import is_pooled
from instrument.infrastructure.errors import SiteError
from instrument.infrastructure.paths import sync_to_disk
from instrument.studies.bootstrap import verify_migrations_are_known
from instrument.studies.erasure_journal import DIRECTORY_NAME, ORIGIN_FILE, get_journal_directory
from scoring.tables.temporary import PREFIX, create_temporary_directory

logger = logging.getLogger(__name__)

SQLITE_FILE, POSTGRESQL_FILE, KEY_FILE = "db.sqlite3", "site.dump", "secret_key"
CHECKSUM_FILE = "checksums.json"


def create_backup(output_directory: Path) -> None:
    """Copy the database, secret key, media files and erasure journal to `output_directory`.

    The directory appears only when complete. Raise `SiteError` on any failure.
    """
    try:
        output_directory.parent.mkdir(parents=True, exist_ok=True)
        with create_temporary_directory(output_directory.parent) as temporary_directory:
            staging = temporary_directory / "backup"
            staging.mkdir(mode=0o700)
            _write_backup(staging)
            staging.rename(output_directory)
        sync_to_disk(output_directory.parent)
    except (OSError, sqlite3.Error) as error:
        raise SiteError(f"No backup was made: {error}.") from error


def back_up_before_migration(plan: list[Any], **kwargs: object) -> None:
    """Back up a database that `plan` will change. A receiver of `pre_migrate`.

    Raise `SiteError`, which prevents the migration, if that fails or the code is too old.
    """
    applied = MigrationRecorder(connection).applied_migrations()
    verify_migrations_are_known(applied)
    if plan and applied and settings.BACKUP_BEFORE_MIGRATION:
        path = allocate_backup_path("before-upgrade")
        try:
            create_backup(path)
        except SiteError as error:
            raise SiteError(
                f"{error} The database was not migrated. Repair that, or back it up yourself and "
                "set BISOCIATE_UPGRADE_BACKUP=false."
            ) from error
        logger.warning("The data from before this upgrade is in %s.", describe_backup(path))


def copy_directory(source: Path, target: Path) -> None:
    """Copy `source` if it exists, without temporary directories and concurrently deleted files."""
    target.mkdir()
    for directory, subdirectories, names in source.walk(on_error=_raise_unless_missing):
        subdirectories[:] = [name for name in subdirectories if not name.startswith(PREFIX)]
        destination = target / directory.relative_to(source)
        destination.mkdir(exist_ok=True)
        for name in names:
            with suppress(FileNotFoundError):
                (directory / name).copy_into(destination)


def compute_checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _raise_unless_missing(error: OSError) -> None:
    if not isinstance(error, FileNotFoundError):
        raise error


def _write_backup(directory: Path) -> None:
    if database_path := get_database_path():
        _copy_sqlite(database_path, directory / SQLITE_FILE)
    else:
        _dump_postgresql(directory / POSTGRESQL_FILE)
    shutil.copy2(settings.HOME / KEY_FILE, directory)
    checksums = {path.name: compute_checksum(path) for path in directory.iterdir()}
    (directory / CHECKSUM_FILE).write_text(json.dumps(checksums))
    (directory / ORIGIN_FILE).write_text(str(settings.HOME), "utf-8")
    copy_directory(settings.MEDIA_ROOT, directory / "files")
    copy_directory(get_journal_directory(), directory / DIRECTORY_NAME)
    for path in [*directory.rglob("*"), directory]:
        if path.stat().st_size:
            sync_to_disk(path)


def _copy_sqlite(source: Path, target: Path) -> None:
    """Write a consistent snapshot to `target`, without free pages and without blocking writers."""
    with closing(sqlite3.connect(source)) as database:
        database.execute("VACUUM INTO ?", [str(target)])
    with closing(sqlite3.connect(target)) as database:
        database.execute("PRAGMA user_version = 0")  # The snapshot owns no write-ahead log.


def _dump_postgresql(target: Path) -> None:
    connection.ensure_connection()
    if is_pooled(connection):  # pg_dump would leave an empty `search_path` on a shared session.
        raise SiteError("No backup was made: pg_dump cannot use a connection pooler.")
    if not (program := shutil.which("pg_dump")):
        raise SiteError("No backup was made: pg_dump is not on the PATH.")
    # The password stays out of the arguments, which other users can read.
    parameters = connection.get_connection_params()
    password = parameters.pop("password", None)
    del parameters["cursor_factory"]
    process = subprocess.run(
        [program, "-Fc", "-w", "-f", target, make_dsn(**parameters)],
        env=os.environ | ({"PGPASSWORD": password} if password else {}),
        capture_output=True,
        text=True,
    )
    if process.returncode:
        reason = process.stderr.partition("\n")[0].rstrip(".")
        raise SiteError(f"No backup was made: {reason}.")
