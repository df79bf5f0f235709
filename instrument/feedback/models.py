"""The log of feedback shown to participants."""

from django.db import models
from django.utils import timezone

from instrument.trials.models import Trial


class FeedbackShown(models.Model):
    """One display of feedback on a trial: the measure of exposure in a feedback experiment."""

    class Kind(models.TextChoices):
        METER = "meter", "Live meter"
        SCORES = "scores", "Scores, through the API"
        DASHBOARD = "dashboard"
        SUMMARY = "summary", "Closing summary"

    trial = models.ForeignKey(Trial, models.CASCADE, related_name="feedback_shown")
    kind = models.CharField(max_length=10, choices=Kind)
    content = models.JSONField()
    shown_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"{self.kind} for {self.trial}"
