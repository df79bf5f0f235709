"""Replacing a SQLite site's data with a backup."""

import json
import logging
import shutil
import sqlite3
from contextlib import closing, suppress
from pathlib import Path

from django.conf import settings

from instrument.deployment import write_ahead_log
from instrument.deployment.backups import (
    CHECKSUM_FILE,
    KEY_FILE,
    SQLITE_FILE,
    compute_checksum,
    copy_directory,
)
from instrument.deployment.retention import allocate_backup_path, describe_backup
from instrument.deployment.write_ahead_log import LOG, get_sibling
from instrument.infrastructure.errors import SiteError
from instrument.infrastructure.paths import sync_to_disk
from instrument.studies.bootstrap import verify_migrations_are_known
from instrument.studies.erasure_journal import ORIGIN_FILE, import_journal
from scoring.tables.temporary import create_temporary_directory

logger = logging.getLogger(__name__)


def restore_backup(backup: Path, database_path: Path) -> Path | None:
    """Verify `backup`, then replace the database, key and files with it.

    Return the automatic backup of the replaced data, or None if the home had none. Nothing is
    replaced until both copies are complete, so an interrupted restore can be repeated.
    """
    replaced = allocate_backup_path("before-restore")
    with create_temporary_directory(replaced.parent) as staging:
        incoming, outgoing = staging / "incoming", staging / "outgoing"
        try:
            _verify_checksums(backup)
            _copy_home(backup / SQLITE_FILE, backup, incoming)
            _verify_copy(incoming)
        except (OSError, ValueError, sqlite3.Error) as error:
            raise SiteError(f"Cannot restore {backup}: {error}. Nothing was changed.") from error
        if database_path.exists():
            _verify_database_is_unused(database_path)
        # If the database is lost, an export may be the only copy of the latest answers.
        if has_data := database_path.exists() or any(settings.MEDIA_ROOT.glob("*")):
            _copy_home(database_path, settings.HOME, outgoing)
            (outgoing / ORIGIN_FILE).write_text(str(settings.HOME), "utf-8")
            outgoing.rename(replaced)
            sync_to_disk(replaced.parent)
            logger.warning("The replaced data is in %s.", describe_backup(replaced))
        import_journal(backup)
        _install_copy(incoming, database_path)
    return replaced if has_data else None


def _verify_checksums(backup: Path) -> None:
    """Raise `ValueError` if a file differs from its checksum, which not every backup has."""
    has_served_as_home = write_ahead_log.is_in_wal_mode(backup / SQLITE_FILE)
    if (backup / CHECKSUM_FILE).exists() and not has_served_as_home:
        for name, checksum in json.loads((backup / CHECKSUM_FILE).read_bytes()).items():
            if compute_checksum(backup / name) != checksum:
                raise ValueError(f"{name} has changed since the backup was made")


def _copy_home(database_path: Path, home: Path, target: Path) -> None:
    """Copy an idle home byte for byte, which also works for a damaged or missing database."""
    target.mkdir(mode=0o700)
    if database_path.exists():
        shutil.copyfile(database_path, target / SQLITE_FILE)
    log = get_sibling(database_path, LOG)
    if log.exists() and not write_ahead_log.has_stale_log(database_path):
        shutil.copyfile(log, get_sibling(target / SQLITE_FILE, LOG))
    shutil.copyfile(home / KEY_FILE, target / KEY_FILE)
    (target / KEY_FILE).chmod(0o600)
    copy_directory(home / "files", target / "files")
    for path in [*target.rglob("*"), target]:
        sync_to_disk(path)


def _verify_copy(home: Path) -> None:
    """Raise unless `home` is an intact site that this version can open; merge its log."""
    if not (home / KEY_FILE).read_text().strip():
        raise ValueError(f"{KEY_FILE} is empty")
    with closing(sqlite3.connect(home / SQLITE_FILE)) as database:
        if database.execute("PRAGMA integrity_check(1)").fetchone()[0] != "ok":
            raise ValueError(f"{SQLITE_FILE} is damaged")
        verify_migrations_are_known(database.execute("SELECT app, name FROM django_migrations"))
        database.execute("SELECT 1 FROM studies_study")
        database.execute("PRAGMA journal_mode = DELETE")


def _verify_database_is_unused(path: Path) -> None:
    """Raise `SiteError` if another process, such as a worker or an export, has `path` open."""
    # A damaged database raises `DatabaseError`, and is the usual reason to restore.
    with suppress(sqlite3.DatabaseError), closing(sqlite3.connect(path, timeout=1)) as database:
        # Closing must not merge or delete the log of a damaged database.
        database.setconfig(sqlite3.SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE)
        database.execute("PRAGMA locking_mode = EXCLUSIVE")
        try:
            database.execute("BEGIN EXCLUSIVE")
        except sqlite3.OperationalError as error:
            if error.sqlite_errorname.startswith("SQLITE_BUSY"):
                raise SiteError(f"Another process is using {path}. Stop it first.") from error
        else:
            database.rollback()
            write_ahead_log.checkpoint(database)


def _install_copy(source: Path, database_path: Path) -> None:
    shutil.rmtree(settings.MEDIA_ROOT.resolve(), ignore_errors=True)
    settings.MEDIA_ROOT.resolve().mkdir(exist_ok=True)
    for path in list((source / "files").iterdir()):
        path.move_into(settings.MEDIA_ROOT)
    (source / KEY_FILE).move(settings.HOME / KEY_FILE)
    write_ahead_log.delete_log(database_path)
    (source / SQLITE_FILE).move(database_path)
    sync_to_disk(database_path.parent)
