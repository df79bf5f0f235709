"""The `prepare` command."""

from typing import Any

from instrument.deployment.management.base import SiteCommand


class Command(SiteCommand):
    help = "Bring the database, fixtures and default space up to date, without serving."

    def handle(self, *args: Any, **options: Any) -> None:
        self.prepare_site()
        self.create_first_admin()
        self.stdout.write("The site is prepared.")
