"""The `start` command."""

from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.core.management.base import CommandError

from instrument.deployment.lifecycle import lock_home_directory, run_worker
from instrument.deployment.management.base import SiteCommand
from instrument.deployment.preload import preload_models
from instrument.deployment.servers.embedded import bind_server
from instrument.deployment.write_ahead_log import claim_log, get_database_path
from instrument.infrastructure.network import list_lan_addresses

LOOPBACK, ALL_INTERFACES = "127.0.0.1", "0.0.0.0"


class Command(SiteCommand):
    help = "Prepare the site and serve it on this computer, with a worker."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--port", type=int, default=8000)
        parser.add_argument(
            "--lan",
            action="store_true",
            help="Also serve participants' pages to the local network, over plain HTTP.",
        )

    def handle(self, *args: Any, port: int, lan: bool, **options: Any) -> None:
        if lan and settings.PUBLIC_URL:
            raise CommandError("--lan serves plain HTTP. Unset BISOCIATE_URL to use it.")
        if lan:  # Clients may use any host name. `LanAccessMiddleware` protects the admin.
            settings.LAN, settings.ALLOWED_HOSTS = True, ["*"]
        with self.handle_stop_signals(), lock_home_directory():
            server = bind_server(ALL_INTERFACES if lan else LOOPBACK, port)
            self.prepare_site()
            if path := get_database_path():
                claim_log(path)
            preload_models()
            with run_worker():
                self.print_banner(port)
                self.create_first_admin()
                self.stdout.write("Press Ctrl-C to stop.")
                self.stdout.flush()
                server.run()

    def print_banner(self, port: int) -> None:
        site_url = f"{settings.PUBLIC_URL or f'http://{LOOPBACK}:{port}'}/"
        self.stdout.write(f"Bisociate is at {site_url}, and its admin at {site_url}admin/")
        if settings.LAN:
            links = " or ".join(f"http://{ip}:{port}/" for ip in list_lan_addresses())
            self.stdout.write(f"The class joins at {links}" if links else "No network was found.")
        self.stdout.write(f"Its data is in {settings.HOME}")
