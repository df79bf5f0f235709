"""Trials, their responses and the responses' scores."""

import uuid
from collections.abc import Sequence
from datetime import datetime, timedelta

from django.db import models
from django.utils import timezone

from instrument.jobs.models import Job
from instrument.studies.models import Block, Enrolment, Scoring
from scoring.tasks.base import Answer, Result

# Allows for network latency: the participant's time starts when the browser paints the prompts.
GRACE_PERIOD = timedelta(seconds=5)


class Trial(models.Model):
    """One item presented to one participant, with a copy that survives edits to the item bank."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    enrolment = models.ForeignKey(Enrolment, models.CASCADE, related_name="trials")
    block = models.ForeignKey(
        Block, models.CASCADE, null=True, related_name="trials", help_text="Empty in free play."
    )
    number = models.PositiveIntegerField(help_text="Its place among the person's trials, from 1.")
    task = models.CharField(max_length=20)
    item_key = models.CharField(max_length=12)
    prompts = models.JSONField(default=list)
    solutions = models.JSONField(default=list)
    n = models.PositiveSmallIntegerField(null=True)
    norm = models.JSONField(
        null=True, help_text="The item's norm at this very limit, if it has one."
    )
    seconds = models.PositiveIntegerField(null=True, help_text="The limit, with any extra time.")
    feedback = models.CharField(max_length=10, choices=Block.Feedback)
    practice = models.BooleanField(default=False)
    browser = models.CharField(max_length=64, help_text="The browser that wrote its words.")
    started_at = models.DateTimeField(default=timezone.now)
    deadline = models.DateTimeField(null=True)
    is_open = models.BooleanField(default=True)
    draft = models.JSONField(
        default=dict, help_text="The latest response payload, until it is submitted."
    )
    self_rating = models.PositiveSmallIntegerField(
        null=True, help_text="How well they thought they did, from 0 to 100."
    )
    feedback_shown_at = models.DateTimeField(null=True)

    # Annotations added by `selectors.find_browser_trial`.
    proof: str
    proved_at: datetime
    has_consent: bool

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["enrolment", "number"], name="one_trial_a_number"),
            models.UniqueConstraint(
                fields=["enrolment"], condition=models.Q(is_open=True), name="one_open_trial"
            ),
        ]
        indexes = [
            models.Index(
                fields=["deadline"], condition=models.Q(is_open=True), name="open_deadline"
            ),
            models.Index(fields=["item_key", "block", "started_at"], name="trials_of_an_item"),
        ]

    def __str__(self) -> str:
        return f"Trial {self.number} of {self.enrolment}"

    @property
    def seconds_left(self) -> float | None:
        return max(self.seconds - self.seconds_used, 0) if self.seconds else None

    @property
    def seconds_used(self) -> float:
        """The time since the prompts were painted: never less than the draft reports."""
        painted_at = self.started_at
        if self.deadline and self.seconds:  # The deadline excludes a delayed start.
            painted_at = self.deadline - timedelta(seconds=self.seconds)
        draft_seconds: float = (self.draft.get("browser_ms") or 0) / 1000
        return max((timezone.now() - painted_at).total_seconds(), draft_seconds)

    @property
    def has_expired(self) -> bool:
        return self.deadline is not None and timezone.now() > self.deadline + GRACE_PERIOD

    def build_answer(self, words: Sequence[str], scoring: Scoring | None = None) -> Answer:
        """Return the scorer's input for `words`, including the extra solutions of `scoring`."""
        extra_solutions = scoring.extra_solutions.get(self.item_key, []) if scoring else []
        solutions = [*self.solutions, *extra_solutions]
        person = str(self.enrolment_id)
        return Answer(self.prompts, words, solutions, self.n, person, has_separate_entries=True)


class Response(models.Model):
    """A stored answer. Its content is immutable, but a late submission may clear `counts`."""

    trial = models.ForeignKey(Trial, models.CASCADE, related_name="responses")
    words = models.JSONField(help_text="As typed.")
    cleaned = models.JSONField()
    from_draft = models.BooleanField(help_text="The server closed the trial from its last draft.")
    counts = models.BooleanField(help_text="The one response of its trial that is analysed.")
    timed_out = models.BooleanField(help_text="The limit passed before they submitted.")
    late = models.BooleanField(help_text="It arrived after the limit and its few seconds of grace.")
    received_at = models.DateTimeField(default=timezone.now)
    server_ms = models.PositiveBigIntegerField(
        help_text="From sending the words to receiving this."
    )
    browser_ms = models.PositiveIntegerField(null=True, help_text="From their paint to submitting.")
    first_key_ms = models.PositiveIntegerField(null=True)
    word_ms = models.JSONField(
        default=list, help_text="When each word was entered, from the paint."
    )
    pastes = models.PositiveIntegerField(null=True)
    tab_switches = models.PositiveIntegerField(null=True)
    on_phone = models.BooleanField(null=True)
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["trial", "from_draft"], name="one_submission_a_trial"),
            models.UniqueConstraint(
                fields=["trial"], condition=models.Q(counts=True), name="one_response_counts"
            ),
        ]

    def __str__(self) -> str:
        return f"Response {self.pk}"


class Score(models.Model):
    """A response's scores under one scoring. Only a forced rescore replaces a row."""

    response = models.ForeignKey(Response, models.CASCADE, related_name="scores")
    scoring = models.ForeignKey(Scoring, models.CASCADE, related_name="scores")
    values = models.JSONField()
    words = models.JSONField(default=list, help_text="The task's values for each word.")
    problem = models.TextField(blank=True, help_text="Why the answer has no scores.")
    scored_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["response", "scoring"], name="one_score_a_scoring")
        ]

    def __str__(self) -> str:
        return f"Scores of {self.response}"

    @property
    def result(self) -> Result:
        return Result(self.values, self.problem, self.words)
