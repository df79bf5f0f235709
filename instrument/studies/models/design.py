"""The parts of a study's design: waves, arms, blocks and questions."""

import re
from typing import Any

from django.core.exceptions import ValidationError
from django.core.validators import MaxValueValidator, MinValueValidator, RegexValidator
from django.db import models

from instrument.items.models import Item, ItemSet
from instrument.studies.models.study import Study
from participants.platforms import PLATFORMS


class Wave(models.Model):
    """One session. Each is a separate study on Prolific or SONA, so it has its own codes."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="waves")
    number = models.PositiveSmallIntegerField(default=1, validators=[MinValueValidator(1)])
    days_after = models.FloatField(
        default=0,
        validators=[MinValueValidator(0), MaxValueValidator(3650)],
        help_text="It opens for a person this many days after they finish the wave before. "
        "On Prolific and SONA, a later wave needs more than 0; 0.5 is twelve hours.",
    )
    completed_code = models.CharField(max_length=50, blank=True)
    stopped_code = models.CharField(
        max_length=50,
        blank=True,
        help_text="For those who stop early. On Prolific, add a second completion code whose "
        "submissions you review manually.",
    )
    declined_code = models.CharField(max_length=50, blank=True)
    full_code = models.CharField("study-full code", max_length=50, blank=True)
    ineligible_code = models.CharField("not-eligible code", max_length=50, blank=True)
    sona_experiment_id = models.PositiveIntegerField("SONA experiment id", null=True, blank=True)
    sona_credit_token = models.CharField("SONA credit token", max_length=100, blank=True)

    class Meta:
        ordering = ["number"]
        constraints = [
            models.UniqueConstraint(fields=["study", "number"], name="one_wave_a_number")
        ]

    def __str__(self) -> str:
        return f"Wave {self.number}"

    def get_code(self, outcome: str) -> str:
        """Return the code for `outcome`, such as "stopped" for `stopped_code`; "" if it is unset.

        Version 1 opened studies without a stopped code. The platform's review code replaces it:
        the completed code could be approved automatically, and a returned submission is unpaid.
        """
        fallback = PLATFORMS[self.study.platform].review_code if outcome == "stopped" else ""
        return getattr(self, f"{outcome}_code") or fallback

    def clean(self) -> None:
        """Reject a code or token that is a whole URL, which is how the platforms display them."""
        code_fields = [name for name in vars(self) if name.endswith(("_code", "_token"))]
        if invalid_fields := [
            name for name in code_fields if re.search("://|[?&].*=", getattr(self, name))
        ]:
            message = "Give only what follows cc= or credit_token=, not the whole address."
            raise ValidationError(dict.fromkeys(invalid_fields, message))


class Arm(models.Model):
    """One experimental condition."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="arms")
    name = models.SlugField(help_text="As it will stand in the data. Participants never see it.")

    class Meta:
        ordering = ["pk"]
        constraints = [models.UniqueConstraint(fields=["study", "name"], name="one_arm_a_name")]

    def __str__(self) -> str:
        return self.name


def protect_drafts(collector: Any, field: Any, blocks: Any, using: str) -> None:
    """Apply `PROTECT` for blocks of drafts, and otherwise `SET_NULL`.

    This is an `on_delete` handler. An opened study has its own copies of the items.
    """
    if draft_blocks := blocks.filter(study__state=Study.State.DRAFT):
        models.PROTECT(collector, field, draft_blocks, using)
    models.SET_NULL(collector, field, blocks, using)


class Block(models.Model):
    """One step of a study, for all arms or for one."""

    class Kind(models.TextChoices):
        INSTRUCTIONS = "instructions"
        EXAMPLE = "example", "Worked example"
        TASK = "task"
        QUESTIONNAIRE = "questionnaire"
        BREAK = "break"
        DEBRIEFING = "debriefing"

    class Selection(models.TextChoices):
        FIXED = "fixed", "In the set's order"
        SHUFFLED = "shuffled", "The same items for all, shuffled for each person"
        SAMPLED = "sampled", "A random sample for each person"
        PARALLEL = "parallel", "A parallel form, counterbalanced with this set's other such blocks"

    class Feedback(models.TextChoices):
        NONE = "none"
        AT_END = "end", "At the end of the study"
        AFTER_EACH = "after", "After each response"
        LIVE = "live", "Live, and after each response"

    study = models.ForeignKey(Study, models.CASCADE, related_name="blocks")
    wave = models.PositiveSmallIntegerField(default=1, validators=[MinValueValidator(1)])
    position = models.PositiveSmallIntegerField(help_text="Blocks run in rising order.")
    name = models.SlugField(help_text="As it will stand in the data, such as pretest.")
    kind = models.CharField(max_length=20, choices=Kind)
    arm = models.ForeignKey(
        Arm,
        models.CASCADE,
        null=True,
        blank=True,
        related_name="blocks",
        help_text="Leave it empty for a block that every arm gets.",
    )
    title = models.CharField(max_length=200, blank=True, help_text="Participants see it.")
    text = models.TextField(
        blank=True, help_text="Markdown. A task shows it before its first trial."
    )

    item_set = models.ForeignKey(ItemSet, protect_drafts, null=True, blank=True, related_name="+")
    items = models.ManyToManyField(
        Item,
        blank=True,
        related_name="chosen_by",
        help_text="Leave it empty to draw on the whole set.",
    )
    selection = models.CharField(max_length=10, choices=Selection, default=Selection.FIXED)
    count = models.PositiveSmallIntegerField(
        "trials",
        null=True,
        blank=True,
        validators=[MinValueValidator(1)],
        help_text="Leave it empty for every item.",
    )
    seconds = models.PositiveSmallIntegerField(
        "time limit in seconds",
        null=True,
        blank=True,
        help_text="Leave it empty for the task's usual limit. 0 means none.",
    )
    feedback = models.CharField(max_length=10, choices=Feedback, default=Feedback.NONE)
    practice = models.BooleanField(default=False, help_text="Flagged, and left out of results.")
    ask_self_rating = models.BooleanField(
        default=False, help_text="After each answer, before its feedback: how well did you do?"
    )
    example = models.JSONField(
        null=True, blank=True, help_text="A worked example's task, prompts, solutions and words."
    )
    pool = models.JSONField(
        null=True, editable=False, help_text="Copies of its items, made when the study opens."
    )

    class Meta:
        ordering = ["wave", "position", "pk"]

    def __str__(self) -> str:
        return f"{self.name} ({self.arm})" if self.arm_id else self.name


class Question(models.Model):
    """One question of a questionnaire block."""

    class Kind(models.TextChoices):
        LIKERT = "likert"
        CHOICE = "choice"
        NUMBER = "number"
        TEXT = "text"
        ATTENTION = "attention", "Attention check"

    block = models.ForeignKey(Block, models.CASCADE, related_name="questions")
    position = models.PositiveSmallIntegerField()
    name = models.CharField(
        max_length=50,
        validators=[RegexValidator(r"^[a-z][a-z0-9_]*\Z", "Use a to z, digits and underscores.")],
        help_text="As it will stand in the data, such as age.",
    )
    kind = models.CharField(max_length=10, choices=Kind)
    text = models.CharField(max_length=500)
    options = models.TextField(
        blank=True, help_text="One a line. A Likert scale's are stored as 1, 2, 3 and so on."
    )
    expected = models.CharField(
        max_length=200, blank=True, help_text="The option that passes an attention check."
    )
    minimum = models.FloatField(null=True, blank=True)
    maximum = models.FloatField(null=True, blank=True)
    required = models.BooleanField(default=True)

    class Meta:
        ordering = ["position", "pk"]
        constraints = [
            models.UniqueConstraint(fields=["block", "name"], name="one_question_a_name")
        ]

    def __str__(self) -> str:
        return self.name

    @property
    def option_list(self) -> list[str]:
        return [line.strip() for line in self.options.splitlines() if line.strip()]

    def clean(self) -> None:
        has_options = self.kind in (self.Kind.LIKERT, self.Kind.CHOICE, self.Kind.ATTENTION)
        if has_options and len(self.option_list) < 2:
            raise ValidationError({"options": "Give at least two options, one a line."})
        if self.kind == self.Kind.ATTENTION and self.expected not in self.option_list:
            raise ValidationError(
                {"expected": "Give one of the options, exactly as it is written."}
            )
        if self.minimum is not None and self.maximum is not None and self.minimum > self.maximum:
            raise ValidationError({"maximum": "The maximum is below the minimum."})
