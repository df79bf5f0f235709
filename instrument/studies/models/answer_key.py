"""Answers that researchers accept in addition to an item's solutions."""

from django.db import models

from instrument.studies.models.study import Study


class AnswerKey(models.Model):
    """The extra solutions that a study's team has accepted so far.

    A scoring holds a copy of them as they were when it was requested.
    """

    study = models.OneToOneField(Study, models.CASCADE, primary_key=True, related_name="+")
    extra_solutions = models.JSONField(default=dict, help_text="By item key.")

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"Answer key of {self.study}"
