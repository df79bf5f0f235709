"""Rating panels, their distinct answers, raters and ratings."""

from typing import Any

from django.conf import settings
from django.db import models
from django.utils import timezone

from instrument.jobs.models import Job
from instrument.rating.rubrics import INVALID_RATING, RUBRICS, Rubric
from instrument.studies.models import Study
from instrument.trials.models import Response


def get_rated_task_choices() -> list[tuple[str, str]]:
    return [(task, rubric.title) for task, rubric in RUBRICS.items()]


class PanelQuerySet(models.QuerySet["Panel"]):
    def filter_by_rater(self, user: Any) -> PanelQuerySet:
        """Return the open panels on which `user` may rate."""
        return self.filter(raters=user, is_open=True)


class Panel(models.Model):
    """The people who rate one task's answers in one study."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="panels")
    task = models.CharField("answers to rate", max_length=20, choices=get_rated_task_choices)
    simulated = models.BooleanField(
        "a trial run", default=False, help_text="Rate simulated people's answers, not real ones."
    )
    raters = models.ManyToManyField(settings.AUTH_USER_MODEL, blank=True, related_name="+")
    instructions = models.TextField(
        blank=True, help_text="Markdown, shown to raters under the scale."
    )
    is_open = models.BooleanField("open", default=True, help_text="Raters can rate.")
    job = models.ForeignKey(Job, models.SET_NULL, null=True, editable=False, related_name="+")

    objects = PanelQuerySet.as_manager()

    class Meta:
        ordering = ["pk"]
        verbose_name = "rating panel"
        constraints = [
            models.UniqueConstraint(
                fields=["study", "task", "simulated"],
                name="one_panel_a_task",
                violation_error_message="The study already has a panel for these answers.",
            )
        ]

    def __str__(self) -> str:
        return f"{self.rubric.title} in {self.study}"

    @property
    def rubric(self) -> Rubric:
        return RUBRICS[self.task]


class RaterMembership(models.Model):
    """An account that is or was a rater in a study, and so belongs to that study's team."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="+")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")

    class Meta:
        default_permissions = ()
        constraints = [
            models.UniqueConstraint(fields=["study", "user"], name="one_membership_a_study")
        ]

    def __str__(self) -> str:
        return f"{self.user} in {self.study}"


class DistinctAnswerQuerySet(models.QuerySet["DistinctAnswer"]):
    def filter_counted(self) -> DistinctAnswerQuerySet:
        """Return the answers that are exported: not those only in a draft that was replaced."""
        occurrences = Occurrence.objects.filter(answer=models.OuterRef("pk"), response__counts=True)
        return self.filter(models.Exists(occurrences))


class DistinctAnswer(models.Model):
    """A text that each rater rates once, however many people gave it."""

    panel = models.ForeignKey(Panel, models.CASCADE, related_name="answers")
    key = models.CharField(
        max_length=17, unique=True, help_text="A digest, since a row number would show neighbours."
    )
    lot = models.PositiveBigIntegerField(help_text="Random. Each rater's order follows from it.")
    prompts = models.TextField()
    text = models.TextField()

    objects = DistinctAnswerQuerySet.as_manager()

    class Meta:
        default_permissions = ()
        indexes = [models.Index(fields=["panel", "lot"])]

    def __str__(self) -> str:
        return self.key


class Occurrence(models.Model):
    """A position in a response where a distinct answer occurs. A blank response has no answer."""

    response = models.ForeignKey(Response, models.CASCADE, related_name="occurrences")
    position = models.PositiveSmallIntegerField(help_text="From 1; 0 for the whole response.")
    answer = models.ForeignKey(
        DistinctAnswer, models.CASCADE, null=True, related_name="occurrences"
    )

    class Meta:
        default_permissions = ()
        constraints = [
            models.UniqueConstraint(fields=["response", "position"], name="one_occurrence_a_place")
        ]

    def __str__(self) -> str:
        return f"{self.response}, {self.position}"


class Seat(models.Model):
    """A rater's number on a panel. It retains their ratings if they are removed or deleted."""

    panel = models.ForeignKey(Panel, models.CASCADE, related_name="seats")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    number = models.PositiveSmallIntegerField()

    class Meta:
        default_permissions = ()
        ordering = ["number"]
        constraints = [
            models.UniqueConstraint(fields=["panel", "user"], name="one_seat_a_rater"),
            models.UniqueConstraint(fields=["panel", "number"], name="one_seat_a_number"),
        ]

    def __str__(self) -> str:
        return f"rater{self.number}"


class Rating(models.Model):
    answer = models.ForeignKey(DistinctAnswer, models.CASCADE, related_name="ratings")
    seat = models.ForeignKey(Seat, models.CASCADE, related_name="ratings")
    value = models.PositiveSmallIntegerField(
        help_text=f"From 1 to 5, or {INVALID_RATING} for invalid."
    )
    rated_at = models.DateTimeField(default=timezone.now)

    class Meta:
        default_permissions = ()
        constraints = [
            models.UniqueConstraint(fields=["seat", "answer"], name="one_rating_a_rater")
        ]

    def __str__(self) -> str:
        return f"{self.seat}: {self.value}"
