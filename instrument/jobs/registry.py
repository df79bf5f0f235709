"""The registry of job kinds and sweeps, which other apps fill in `AppConfig.ready`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from django.utils.module_loading import import_string

if TYPE_CHECKING:
    from instrument.jobs.models import Job

QUICK_QUEUE, LONG_QUEUE = "quick", "long"

# A handler's return value: writes to commit in the transaction that marks the job done, or None.
type CommitCallback = Callable[[], object] | None


@dataclass(frozen=True)
class JobKind:
    """The dotted path of a handler, with its queue and retry limit."""

    handler: str
    long: bool
    max_attempts: int

    @property
    def queue(self) -> str:
        return LONG_QUEUE if self.long else QUICK_QUEUE

    def run_handler(self, job: Job) -> CommitCallback:
        return import_string(self.handler)(job, **job.arguments)


JOB_KINDS: dict[str, JobKind] = {}
SWEEPS: list[str] = []


def register_job(kind: str, handler: str, *, long: bool = False, max_attempts: int = 3) -> None:
    """Register the dotted path of `handler(job, **arguments) -> CommitCallback` for `kind`.

    The handler is imported on first use. It does its slow work outside any transaction and may run
    more than once; its callback runs only if the worker still holds the lease. A `long` job runs in
    a subprocess. A `ScoringError` fails the job immediately, unless it reports an unavailable
    service; that and any other exception are retried with exponential backoff, up to
    `max_attempts`.
    """
    JOB_KINDS[kind] = JobKind(handler, long, max_attempts)


def register_sweep(function_path: str) -> None:
    """Register the dotted path of a parameterless function that workers call every few seconds."""
    SWEEPS.append(function_path)
