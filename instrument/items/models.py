"""Item sets, their items, and the items' norms."""

import hashlib
import json
from collections.abc import Sequence

from django.core.exceptions import ValidationError
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models

from scoring.errors import ScoringError
from scoring.tasks import TASKS, get_task
from scoring.tasks.base import Answer


def get_task_choices() -> list[tuple[str, str]]:
    return [(task.name, task.title) for task in TASKS.values()]


def compute_item_key(task: str, prompts: Sequence[str], n: int | None) -> str:
    """Return an item's stable id, independent of its set, its site and the order of `prompts`."""
    identity = json.dumps([task, sorted(prompt.casefold() for prompt in prompts), n])
    return hashlib.sha256(identity.encode()).hexdigest()[:12]


class ItemSet(models.Model):
    slug = models.SlugField(unique=True, max_length=100)
    name = models.CharField(max_length=200)
    task = models.CharField(max_length=20, choices=get_task_choices)
    citation = models.TextField(blank=True, help_text="Whom to credit for the items and norms.")

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name


class Item(models.Model):
    item_set = models.ForeignKey(ItemSet, models.CASCADE, related_name="items")
    prompts = models.JSONField(default=list, blank=True, help_text="Cues, targets or the object.")
    solutions = models.JSONField(default=list, blank=True, help_text="Every accepted answer.")
    n = models.PositiveSmallIntegerField(
        "words asked for", null=True, blank=True, help_text="Needed for a bridge only."
    )

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return " / ".join(self.prompts) or self.item_set.name

    @property
    def key(self) -> str:
        return compute_item_key(self.item_set.task, self.prompts, self.n)

    def clean(self) -> None:
        if not hasattr(self, "item_set") or not self.item_set.task:
            return
        task = get_task(self.item_set.task)
        self.n = task.n or self.n
        try:
            item = Answer(self.prompts, [], self.solutions, self.n)
            task.check_item(item)
        except ScoringError as error:
            raise ValidationError(str(error)) from error
        self.solutions = task.get_answer_key(item)


class Norm(models.Model):
    """How a reference sample did on one item at one time limit."""

    item = models.ForeignKey(Item, models.CASCADE, related_name="norms")
    seconds = models.PositiveSmallIntegerField("time limit in seconds")
    sample_size = models.PositiveIntegerField(null=True, blank=True)
    percent_solved = models.FloatField(validators=[MinValueValidator(0), MaxValueValidator(100)])
    mean_time = models.FloatField(
        "mean solution time", null=True, blank=True, validators=[MinValueValidator(0)]
    )
    sd_time = models.FloatField(
        "SD of solution time", null=True, blank=True, validators=[MinValueValidator(0)]
    )

    class Meta:
        ordering = ["item", "seconds"]
        constraints = [models.UniqueConstraint(fields=["item", "seconds"], name="one_norm_a_limit")]

    def __str__(self) -> str:
        return f"{self.percent_solved:g}% at {self.seconds} s"

    def clean(self) -> None:
        if self.seconds is not None and max(self.mean_time or 0, self.sd_time or 0) > self.seconds:
            raise ValidationError("A time is longer than the limit. Give times in seconds.")


class LoadedFixture(models.Model):
    """A bundled file that was loaded once. It is not reloaded, so edits and deletions persist."""

    name = models.CharField(max_length=200, primary_key=True)

    def __str__(self) -> str:
        return self.name
