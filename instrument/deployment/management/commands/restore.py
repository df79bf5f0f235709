"""The `restore` command."""

from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand, CommandError

from instrument.deployment.backups import POSTGRESQL_FILE, SQLITE_FILE
from instrument.deployment.lifecycle import lock_home_directory
from instrument.deployment.restoration import restore_backup
from instrument.deployment.write_ahead_log import get_database_path
from instrument.infrastructure.paths import verify_directory_is_writable
from instrument.studies.bootstrap import update_database


class Command(BaseCommand):
    help = "Replace a stopped embedded site's data with a backup, and repeat later erasures."
    requires_system_checks = []  # They would open the database that is to be replaced.

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("backup", metavar="BACKUP", type=Path, help="a directory from `backup`")

    def handle(self, *args: Any, backup: Path, **options: Any) -> None:
        backup, database_path = Path(backup).resolve(), get_database_path()
        if not database_path or (backup / POSTGRESQL_FILE).exists():
            raise CommandError(
                f"On PostgreSQL, load the backup's {POSTGRESQL_FILE} into an empty database with "
                "pg_restore, then run `bisociate prepare`."
            )
        if backup == settings.HOME or not (backup / SQLITE_FILE).is_file():
            raise CommandError(f"{backup} is not a backup: name a directory that `backup` made.")
        verify_directory_is_writable(settings.HOME)
        with lock_home_directory():
            try:
                restore_backup(backup, database_path)
            except OSError as error:
                raise CommandError(f"The restore failed: {error}. Run it again.") from error
            settings.BACKUP_BEFORE_MIGRATION = False  # `backup` is that copy.
            update_database()
        self.stdout.write(f"Restored {backup} to {settings.HOME}.")
