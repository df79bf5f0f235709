"""The `backup` command."""

from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand, CommandError
from django.utils import timezone

from instrument.deployment.backups import create_backup
from instrument.deployment.write_ahead_log import get_database_path


class Command(BaseCommand):
    help = "Copy the site to a new directory, even while it is serving."
    requires_system_checks = []  # They would create a database in a mistyped home.

    def add_arguments(self, parser: ArgumentParser) -> None:
        default = f"bisociate-backup-{timezone.now():%Y%m%d-%H%M%S}"
        parser.add_argument("directory", metavar="FOLDER", type=Path, nargs="?", default=default)

    def handle(self, *args: Any, directory: Path, **options: Any) -> None:
        directory = Path(directory).resolve()
        if (database_path := get_database_path()) and not database_path.exists():
            raise CommandError(f"There is no site in {settings.HOME}. Set BISOCIATE_HOME.")
        if directory.exists() or directory.is_relative_to(settings.MEDIA_ROOT):
            raise CommandError(f"{directory} must be a new directory outside the site's files.")
        create_backup(directory)
        command = "`bisociate restore`" if database_path else "pg_restore"
        self.stdout.write(f"Copied to {directory}. To restore it, use {command}.")
