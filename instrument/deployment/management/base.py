"""The base class of the commands that prepare or run a site."""

import secrets
import signal
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from django.conf import settings
from django.contrib.auth.models import User
from django.core.management.base import BaseCommand, CommandError

from instrument.deployment.lifecycle import (
    STOP_SIGNALS,
    delete_orphaned_files,
    verify_database_integrity,
)
from instrument.deployment.write_ahead_log import get_database_path
from instrument.infrastructure.paths import verify_home_directory
from instrument.studies.bootstrap import has_pending_migrations, is_home_prepared, prepare_site
from instrument.studies.erasure_journal import replay_erasures
from scoring.errors import ScoringError


class SiteCommand(BaseCommand):
    """A command that verifies the home first, and reports a `ScoringError` in one line."""

    def get_check_kwargs(self, options: Any) -> Any:
        return {"databases": ["default"]}

    def execute(self, *args: Any, **options: Any) -> str | None:
        verify_home_directory()
        if (path := get_database_path()) and path.is_file() and not path.stat().st_size:
            raise CommandError(
                f"{path} is empty. Replace it with `bisociate restore BACKUP`, or delete it."
            )
        try:
            return super().execute(*args, **options)
        except ScoringError as error:
            raise CommandError(error) from error

    @contextmanager
    def handle_stop_signals(self) -> Iterator[None]:
        """Exit the context cleanly on SIGINT or SIGTERM, or when the terminal is closed."""
        for number in STOP_SIGNALS:
            # `nohup` sets SIG_IGN for SIGHUP.
            if number.name != "SIGHUP" or signal.getsignal(number) != signal.SIG_IGN:
                signal.signal(number, signal.default_int_handler)
        with suppress(KeyboardInterrupt):
            yield
        self.stdout.write("Stopped.")

    def prepare_site(self) -> None:
        """Verify the database, bring it up to date, and delete the files that it does not own."""
        verify_database_integrity()
        prepare_site()
        delete_orphaned_files()

    def open_production_site(self) -> None:
        """Replay erasures. Raise `CommandError` unless Redis is set and the site is prepared."""
        if settings.EMBEDDED_WORKER:
            raise CommandError(
                "Separate processes need Redis: set CELERY_BROKER_URL, or use `bisociate start`."
            )
        if has_pending_migrations():
            raise CommandError("The database is not up to date. Run `bisociate prepare` first.")
        if not is_home_prepared():
            raise CommandError(
                f"{settings.HOME} is not the home of a prepared site. Check BISOCIATE_HOME, or "
                "run `bisociate prepare` first."
            )
        replay_erasures()
        delete_orphaned_files()

    def create_first_admin(self) -> None:
        """Create the superuser `admin` and print its password, unless any user exists."""
        if not User.objects.exists():
            password = secrets.token_urlsafe(12)
            User.objects.create_superuser("admin", password=password)
            self.stdout.write(f"This is a new site, with its home in {settings.HOME}")
            if settings.PUBLIC_URL:
                self.stdout.write("The demo and free play stay closed until you open them.")
            self.stdout.write(f"Sign in as admin. The password, shown only this once: {password}")
