"""The `runjob` command, which the worker starts for a long job."""

import os
from argparse import ArgumentParser
from typing import Any

from django.core.management.base import BaseCommand

from instrument.infrastructure.paths import use_private_temporary_directory
from instrument.jobs.registry import LONG_QUEUE
from instrument.jobs.runner import run_job
from instrument.jobs.selectors import filter_due_in_queue


class Command(BaseCommand):
    help = "Run one job in this process at low priority, and then any long jobs that are waiting."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("job_id", type=int)

    def handle(self, *args: Any, job_id: int, **options: Any) -> None:
        if hasattr(os, "nice"):
            os.nice(19)
        use_private_temporary_directory()
        run_job(job_id)
        # Continuing here avoids one process per job in a burst.
        while job := filter_due_in_queue(LONG_QUEUE).first():
            run_job(job.pk)
