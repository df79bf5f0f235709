"""Stored exports and reports."""

import uuid
from pathlib import Path

from django.conf import settings
from django.core.files.storage import default_storage
from django.db import models
from django.utils import timezone

from instrument.jobs.models import Job
from instrument.studies.models import Scoring, Study


class Export(models.Model):
    """A study's data as one zip. An erasure in the study deletes it."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    study = models.ForeignKey(Study, models.CASCADE, related_name="exports")
    scoring = models.ForeignKey(Scoring, models.CASCADE, null=True, blank=True, related_name="+")
    include_simulated = models.BooleanField("include simulated people", default=False)
    include_previews = models.BooleanField(default=False)
    requested_by = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+"
    )
    created_at = models.DateTimeField("requested", default=timezone.now)
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")
    size = models.PositiveBigIntegerField(null=True, help_text="In bytes, once it is written.")

    class Meta:
        ordering = ["-created_at"]

    def __str__(self) -> str:
        return f"{self.study.slug}-{self.created_at:%Y%m%d-%H%M%S}.zip"

    @property
    def path(self) -> Path:
        """The path of the zip. The job's temporary files share its directory, and its deletion."""
        return Path(default_storage.path(f"exports/{self.pk}/export.zip"))

    @property
    def is_ready(self) -> bool:
        return self.size is not None

    @property
    def failure(self) -> str:
        return self.job.failure if self.job else ""


class Report(models.Model):
    """The last rendered results page of a large study. An erasure in the study deletes it."""

    scoring = models.ForeignKey(Scoring, models.CASCADE, related_name="+")
    simulated = models.BooleanField()
    html = models.TextField(blank=True)
    drawn_at = models.DateTimeField(null=True)
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")

    class Meta:
        default_permissions = ()
        constraints = [
            models.UniqueConstraint(fields=["scoring", "simulated"], name="one_report_a_sample")
        ]

    def __str__(self) -> str:
        return f"Results by {self.scoring}"
