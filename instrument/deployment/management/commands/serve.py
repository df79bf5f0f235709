"""The `serve` command."""

import os
from argparse import ArgumentParser
from typing import Any

from django.core.management.base import CommandError
from django.db import connection

from instrument.deployment.management.base import SiteCommand
from instrument.deployment.servers.production import GunicornApplication


class Command(SiteCommand):
    help = "Serve a prepared site with gunicorn, for a reverse proxy. Jobs need `bisociate worker`."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--bind", default="127.0.0.1:8000", help="HOST:PORT or unix:PATH")
        parser.add_argument("--processes", type=int, default=min(os.cpu_count() or 1, 4))

    def handle(self, *args: Any, bind: str, processes: int, **options: Any) -> None:
        if processes < 1:
            raise CommandError("--processes must be at least 1.")
        self.open_production_site()
        connection.close()  # Forked processes must not share a connection.
        GunicornApplication(bind, processes).run()
