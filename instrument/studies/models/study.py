"""Studies and their scoring configurations."""

import hashlib
import json
import secrets
from collections.abc import Iterable
from typing import Any

from django.conf import settings
from django.core.validators import MaxValueValidator
from django.db import models
from django.urls import reverse
from django.utils import timezone

from instrument.infrastructure.database import compile_select_once
from participants.models import ConsentForm, Platform
from participants.platforms import PLATFORMS
from scoring.spaces import DEFAULT_SPACE
from scoring.tasks import TASKS


def generate_seed() -> int:
    return secrets.randbelow(10**9)


def format_scorer_label(task_names: Iterable[str]) -> str:
    """Return the installed versions of `task_names` as a label such as "bridge 2, dat 2".

    Tasks at version 1, and unknown names, are omitted. If no task remains, the label is "1".
    """
    tasks = [TASKS[name] for name in sorted(task_names) if name in TASKS]
    return ", ".join(f"{task.name} {task.version}" for task in tasks if task.version > 1) or "1"


def compute_solutions_digest(extra_solutions: dict[str, list[str]]) -> str:
    """Return the SHA-256 hex digest of `extra_solutions`, independent of their order."""
    pairs = sorted({(key, word) for key, words in extra_solutions.items() for word in words})
    return hashlib.sha256(json.dumps(pairs).encode()).hexdigest()


class StudyQuerySet(models.QuerySet["Study"]):
    def filter_visible_to(self, user: Any) -> StudyQuerySet:
        """Return the studies whose design and data `user` may access."""
        if not (user.is_active and user.is_staff):
            return self.none()
        studies = self.filter(deleted_at=None)
        if user.is_superuser:
            return studies
        team_studies = Study.team.through.objects.filter(user=user).values("study")
        return studies.filter(models.Q(owner=user) | models.Q(pk__in=team_studies))


class Study(models.Model):
    """A design, its lifecycle state and its recruitment settings."""

    class State(models.TextChoices):
        DRAFT = "draft"
        OPEN = "open"
        PAUSED = "paused"
        CLOSED = "closed"

    class Purpose(models.TextChoices):
        RESEARCH = "research"
        DEMO = "demo"
        PLAY = "play", "Free play"

    slug = models.SlugField(unique=True, help_text="The study's link is /s/SLUG/.")
    title = models.CharField(max_length=200, help_text="Participants see it.")
    purpose = models.CharField(max_length=10, choices=Purpose, default=Purpose.RESEARCH)
    state = models.CharField(max_length=10, choices=State, default=State.DRAFT)
    owner = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.SET_NULL, null=True, blank=True, related_name="+"
    )
    team = models.ManyToManyField(
        settings.AUTH_USER_MODEL,
        blank=True,
        related_name="+",
        help_text="Other researchers who may edit this study and see its data.",
    )
    consent_form = models.ForeignKey(ConsentForm, models.PROTECT, null=True, related_name="+")
    seed = models.PositiveIntegerField(
        default=generate_seed,
        help_text="Item orders, samples and assignment to arms follow from it.",
    )
    space = models.CharField(max_length=500, default=DEFAULT_SPACE)
    scoring = models.ForeignKey(
        "Scoring",
        models.SET_NULL,
        null=True,
        related_name="+",
        help_text="The scores that dashboards and exports use.",
    )
    extra_time_percent = models.PositiveSmallIntegerField(
        default=0,
        validators=[MaxValueValidator(300)],
        help_text="Above 0, people may ask at consent for this much more time on timed tasks.",
    )
    quota = models.PositiveIntegerField(
        null=True,
        blank=True,
        help_text="Empty for no limit; 0 admits no newcomer. With an open link, how many may "
        "enrol. Prolific and SONA limit their own places and refill them, so there it counts "
        "only those who finished the first wave.",
    )
    excludes = models.ManyToManyField(
        "self",
        symmetrical=False,
        blank=True,
        related_name="+",
        verbose_name="exclude those who took part in",
    )
    platform = models.CharField(
        "recruit by", max_length=10, choices=Platform, default=Platform.LINK
    )
    sona_site = models.SlugField("SONA site", blank=True, help_text="NAME in NAME.sona-systems.com")
    digest = models.CharField(max_length=64, blank=True, help_text="SHA-256 of the frozen design.")
    frozen_design = models.JSONField(null=True, editable=False)
    opened_at = models.DateTimeField(null=True)
    ids_forgotten_at = models.DateTimeField(null=True, editable=False)
    deleted_at = models.DateTimeField(null=True, editable=False)  # A job is deleting its rows.

    objects = StudyQuerySet.as_manager()

    class Meta:
        ordering = ["title"]
        verbose_name_plural = "studies"

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        return reverse("study", args=[self.slug])

    @property
    def is_frozen(self) -> bool:
        return self.state != self.State.DRAFT

    @property
    def has_recruitment_ids(self) -> bool:
        """Whether a platform recruits, so that each wave has its own link and payment."""
        return bool(PLATFORMS[self.platform].id_parameter)

    @property
    def needs_rescoring(self) -> bool:
        """Whether a task's version changed, making new scores incomparable with stored ones."""
        return self.is_frozen and self.scoring is not None and self.scoring.is_outdated

    @property
    def is_running(self) -> bool:
        """Whether participants may enrol and start trials now."""
        if self.state != self.State.OPEN or self.needs_rescoring:
            return False
        # The demo and free play would give feedback to a research study's control group.
        return self.purpose == self.Purpose.RESEARCH or not _list_active_research_ids()


@compile_select_once
def _list_active_research_ids() -> models.QuerySet[Study, int]:
    states = [Study.State.OPEN, Study.State.PAUSED]
    studies = Study.objects.filter(purpose=Study.Purpose.RESEARCH, state__in=states)
    return studies.values_list("pk", flat=True)


class Scoring(models.Model):
    """One combination of space, task versions and answer key. Rescoring adds another."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="scorings")
    space_name = models.CharField(max_length=500, help_text="What loads the space.")
    space = models.CharField(max_length=200, help_text="Its name, and revision or digest.")
    scorer = models.CharField(max_length=200)  # See `format_scorer_label`.
    # A copy of `list_task_names(study)`, so that `is_outdated` needs no query.
    task_names = models.JSONField(default=list, editable=False)
    extra_solutions = models.JSONField(
        default=dict, blank=True, help_text="Answers accepted after opening, by item key."
    )
    # `extra_solutions` itself could exceed the size of an index entry.
    solutions_digest = models.CharField(max_length=64, editable=False)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["pk"]
        constraints = [
            models.UniqueConstraint(
                fields=["study", "space_name", "space", "scorer", "solutions_digest"],
                name="unique_scoring_configuration",
            )
        ]

    def __str__(self) -> str:
        extra_count = sum(map(len, self.extra_solutions.values()))
        suffix = f", {extra_count} more accepted (key {self.solutions_digest[:6]})"
        return f"{self.space}, scorer {self.scorer}{suffix if extra_count else ''}"

    def save(self, *args: Any, **kwargs: Any) -> None:
        self.solutions_digest = compute_solutions_digest(self.extra_solutions)
        super().save(*args, **kwargs)

    @property
    def is_outdated(self) -> bool:
        """Whether the installed version of any of the study's tasks differs from `scorer`."""
        return self.scorer != format_scorer_label(self.task_names)

    def get_task_version(self, task_name: str) -> int:
        """Return the version of `task_name` in `scorer`. A bare number applies to all tasks."""
        versions = dict(entry.rpartition(" ")[::2] for entry in self.scorer.split(", "))
        return int(versions.get(task_name, versions.get("", 1)))
