"""Background jobs and worker heartbeats."""

from django.db import models
from django.utils import timezone


class Job(models.Model):
    """A unit of background work. This row is authoritative; the broker only notifies workers."""

    class Status(models.TextChoices):
        PENDING = "pending"
        RUNNING = "running"
        DONE = "done"
        FAILED = "failed"

    kind = models.CharField(max_length=50)
    arguments = models.JSONField(default=dict)
    status = models.CharField(max_length=10, choices=Status, default=Status.PENDING)
    attempts = models.PositiveIntegerField(default=0)
    # For a pending job, the earliest next attempt. For a running job, the expiry of its lease.
    due_at = models.DateTimeField(default=timezone.now)
    lease = models.UUIDField(null=True, editable=False)
    progress = models.FloatField(default=0, help_text="From 0 to 1.")
    error = models.TextField(blank=True)
    created_at = models.DateTimeField(default=timezone.now)
    finished_at = models.DateTimeField(null=True)

    class Meta:
        indexes = [models.Index(fields=["status", "due_at"])]

    def __str__(self) -> str:
        return f"{self.kind} {self.pk}"

    @property
    def failure(self) -> str:
        """The error message if the job has failed permanently, otherwise an empty string."""
        return self.error if self.status == Job.Status.FAILED else ""

    def report_progress(self, fraction: float) -> None:
        """Store `fraction`, from 0 to 1, unless another worker has leased the job since."""
        Job.objects.filter(pk=self.pk, lease=self.lease).update(progress=fraction)


class Heartbeat(models.Model):
    """The last time that a worker process reported itself alive."""

    worker = models.CharField(max_length=200, primary_key=True)
    seen_at = models.DateTimeField()

    def __str__(self) -> str:
        return self.worker
