"""The `worker` command."""

from typing import Any

from django.core.management.base import CommandError

from instrument.deployment.lifecycle import run_worker
from instrument.deployment.management.base import SiteCommand
from instrument.deployment.preload import preload_models


class Command(SiteCommand):
    help = "Run jobs from Redis: scoring in this process, and long jobs in processes of their own."

    def handle(self, *args: Any, **options: Any) -> None:
        self.open_production_site()
        with self.handle_stop_signals():
            preload_models()
            with run_worker() as worker:
                self.stdout.write("The worker is running. Press Ctrl-C to stop.")
                self.stdout.flush()
                worker.join()
            raise CommandError("The worker exited unexpectedly. See the log for the cause.")
