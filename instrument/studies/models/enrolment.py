"""Enrolments, their progress, and the records that outlive an erasure."""

from datetime import datetime
from typing import Any

from django.conf import settings
from django.db import models
from django.utils import timezone

from instrument.infrastructure.database import compile_select_once
from instrument.jobs.models import Job
from instrument.studies.models.design import Arm, Question, Wave
from instrument.studies.models.study import Study
from participants.models import Browser, Participant, SubmissionStatus


class EnrolmentQuerySet(models.QuerySet["Enrolment"]):
    def filter_counted(
        self, *, simulated: bool = False, previews: bool = False
    ) -> EnrolmentQuerySet:
        """Return the enrolments included in exports, results and percentiles."""
        kinds = [Participant.Kind.REAL]
        kinds += [Participant.Kind.SIMULATED] * simulated + [Participant.Kind.PREVIEW] * previews
        return self.filter(participant__kind__in=kinds)

    def filter_in_platform_quota(self) -> EnrolmentQuerySet:
        """Return the real enrolments that finished wave 1 and are not marked in that wave.

        A platform replaces anyone else without notifying this site, so they cannot be counted.
        """
        return self.filter_counted().filter(completions__wave=1).exclude(submission_wave=1)


class Enrolment(models.Model):
    """A participant's membership of a study, and their progress through it."""

    class Status(models.TextChoices):
        ACTIVE = "active", "In progress"
        WAITING = "waiting", "Between waves"
        COMPLETED = "completed"
        STOPPED = "stopped"

    study = models.ForeignKey(Study, models.CASCADE, related_name="enrolments")
    participant = models.OneToOneField(Participant, models.CASCADE, related_name="enrolment")
    status = models.CharField(max_length=10, choices=Status, default=Status.ACTIVE)
    number = models.PositiveIntegerField(
        help_text="Their place among arrivals of their kind, from 0. It seeds their items."
    )
    arm = models.ForeignKey(Arm, models.CASCADE, null=True, related_name="enrolments")
    wave = models.PositiveSmallIntegerField(default=1)
    wave_opens_at = models.DateTimeField(null=True, help_text="Set when the wave before ends.")
    blocks_done = models.PositiveSmallIntegerField(default=0)
    last_block = models.CharField(
        max_length=50, blank=True, help_text="The last that they reached."
    )
    extra_time = models.BooleanField(default=False)
    enrolled_at = models.DateTimeField(default=timezone.now)
    randomised_at = models.DateTimeField(null=True)
    ended_at = models.DateTimeField(null=True)
    # The earliest wave whose submission the platform discarded, as a researcher marked it.
    submission_status = models.CharField(max_length=20, choices=SubmissionStatus, blank=True)
    submission_wave = models.PositiveSmallIntegerField(null=True)

    # The requesting browser's link. Only the selectors that find rows by browser set these.
    proof: str
    proved_at: datetime

    objects = EnrolmentQuerySet.as_manager()

    class Meta:
        verbose_name = "participant"

    def __str__(self) -> str:
        return str(self.participant)

    @property
    def is_real(self) -> bool:
        return self.participant.kind == Participant.Kind.REAL

    @property
    def has_ended(self) -> bool:
        return self.status in (self.Status.COMPLETED, self.Status.STOPPED)

    @property
    def is_wave_due(self) -> bool:
        """Whether the delay before `wave` has elapsed. Previews and simulations skip it."""
        return not (self.is_real and self.wave_opens_at and self.wave_opens_at > timezone.now())

    @property
    def can_see_code(self) -> bool:
        """Whether the requesting browser may see the personal code, and erase the data."""
        return getattr(self, "proof", None) in (Browser.Proof.ENROLLED, Browser.Proof.CODE)

    def lock_and_refresh(self) -> None:
        """Lock the row until commit and reload the progress fields. Raises `DoesNotExist`."""
        rows = _lock_progress(self.pk)
        if not rows:
            raise Enrolment.DoesNotExist
        for name, value in rows[0].items():
            setattr(self, name, value)


@compile_select_once
def _lock_progress(enrolment_id: int) -> models.QuerySet[Enrolment, Any]:
    rows = Enrolment.objects.select_for_update(no_key=True).filter(pk=enrolment_id)
    return rows.values(
        "status", "arm_id", "wave", "wave_opens_at", "blocks_done", "last_block", "ended_at"
    )


class WaveCompletion(models.Model):
    """The time at which an enrolment completed a wave."""

    enrolment = models.ForeignKey(Enrolment, models.CASCADE, related_name="completions")
    wave = models.PositiveSmallIntegerField()
    completed_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["enrolment", "wave"], name="one_completion_a_wave")
        ]

    def __str__(self) -> str:
        return f"{self.enrolment}, wave {self.wave}"


class QuestionAnswer(models.Model):
    enrolment = models.ForeignKey(Enrolment, models.CASCADE, related_name="question_answers")
    question = models.ForeignKey(Question, models.CASCADE, related_name="answers")
    value = models.TextField(blank=True, help_text="Empty where the question was skipped.")
    browser = models.CharField(max_length=64, blank=True)
    answered_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["enrolment", "question"], name="one_answer_a_question")
        ]

    def __str__(self) -> str:
        return f"{self.enrolment}, {self.question}"


class Counter(models.Model):
    """The next index of a seeded sequence. An erasure never decrements it."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="counters")
    name = models.CharField(max_length=50)
    taken = models.PositiveIntegerField(default=0)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "name"], name="one_counter_a_name")]

    def __str__(self) -> str:
        return f"{self.name}: {self.taken}"


class Payment(models.Model):
    """A recruitment id to pay or credit for a wave. It links to no answer and outlives erasure."""

    class Outcome(models.TextChoices):
        COMPLETED = "completed"
        STOPPED = "stopped", "Stopped early"

    wave = models.ForeignKey(Wave, models.CASCADE, related_name="payments")
    recruitment_id = models.CharField(max_length=64, db_index=True)
    outcome = models.CharField(max_length=10, choices=Outcome)
    date = models.DateField(default=timezone.localdate)  # A timestamp could link it to answers.
    submission_status = models.CharField(max_length=20, choices=SubmissionStatus, blank=True)
    credit_job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["wave", "recruitment_id"], name="one_payment_a_wave")
        ]

    def __str__(self) -> str:
        return f"Payment for {self.wave}"


class Erasure(models.Model):
    """An anonymous record of an erasure in an arm, for reporting attrition."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="erasures")
    arm = models.ForeignKey(Arm, models.CASCADE, null=True, related_name="erasures")

    def __str__(self) -> str:
        return f"An erasure in {self.study}"


class AuditEntry(models.Model):
    """A record of an export, erasure or state change. It never identifies a participant."""

    # Null in the entry that records a study's deletion.
    study = models.ForeignKey(Study, models.CASCADE, null=True, related_name="audit_entries")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    action = models.CharField(max_length=300)
    at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["-pk"]
        verbose_name_plural = "log entries"

    def __str__(self) -> str:
        return self.action
