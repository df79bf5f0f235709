"""Uploaded files to score, and the admin's proxy for API tokens."""

import uuid
from contextlib import suppress
from functools import partial

from django.conf import settings
from django.core.files.storage import default_storage
from django.db import models, transaction
from django.db.models.signals import post_delete
from django.dispatch import receiver
from rest_framework.authtoken.models import Token

from instrument.items.models import get_task_choices
from instrument.jobs.models import Job
from scoring.files import Layout
from scoring.spaces import DEFAULT_SPACE
from scoring.tasks import TASKS

# The part of an answer that each menu selects columns for.
MENU_PARTS = {
    "item_column": "prompts",
    "answer_column": "words",
    "solution_column": "solutions",
    "participant_column": "person",
    "sitting_column": "person",
}


def get_space_choices() -> list[tuple[str, str]]:
    return [(name, name) for name in settings.SPACES]


def get_source_path(upload: Upload, filename: str) -> str:
    return f"{upload.directory}/source"


class Upload(models.Model):
    """A researcher's own file of answers, and its scored copy."""

    class Format(models.TextChoices):
        CSV = "csv", "CSV"
        TSV = "tsv", "TSV"
        XLSX = "xlsx", "Excel workbook"

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    name = models.CharField(max_length=255)
    source = models.FileField(
        "file", upload_to=get_source_path, max_length=255, help_text="CSV, TSV, xlsx, JSON or SPSS."
    )
    task = models.CharField(max_length=20, choices=get_task_choices)
    space = models.CharField(max_length=500, choices=get_space_choices, default=DEFAULT_SPACE)
    any_text = models.BooleanField(
        default=False, help_text="Accept names, phrases and other words outside the dictionary."
    )
    result_format = models.CharField(max_length=4, choices=Format, default=Format.CSV)
    columns = models.TextField(
        blank=True,
        help_text="Columns with unusual names, one role a line: association=clue or words=Q1_*",
    )
    ideas = models.TextField(
        "columns of each item",
        blank=True,
        help_text="With one row a person, one item a line: brick=Q1_* or rope=Q2,Q3",
    )
    separator = models.CharField(
        max_length=5, blank=True, help_text="What divides ideas in a cell, besides line breaks."
    )
    sheet = models.CharField(
        max_length=100, blank=True, help_text="By default, the first with the task's columns."
    )
    selected_columns = models.JSONField(default=dict, editable=False)  # By key of `MENU_PARTS`.
    recode = models.TextField(
        "item codes", blank=True, help_text="What each code stands for, one a line: 3=brick"
    )
    missing = models.TextField(
        "missing-value codes", blank=True, help_text="Besides -99 and its like, one a line: NA"
    )
    where = models.TextField(
        "only rows with", blank=True, help_text="One condition a line: phase=test"
    )
    blank_is_answer = models.BooleanField(
        "a blank is an answer",
        default=False,
        help_text="With one row a person: everybody was shown every item.",
    )
    one_row_a_word = models.BooleanField(
        default=False, help_text="Join a person's rows for an item into one answer."
    )
    per_person = models.BooleanField(default=False, help_text="Write one row for each person.")
    is_preview = models.BooleanField(default=False, editable=False)  # Its job does not score.
    preview = models.JSONField(null=True, editable=False)  # From `previews.build_preview`.
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")
    result = models.FileField(blank=True, max_length=255)
    summary = models.TextField(blank=True)
    problem = models.TextField(blank=True, help_text="Why the file could not be scored.")
    created_at = models.DateTimeField("uploaded", auto_now_add=True)

    class Meta:
        verbose_name = "file to score"
        verbose_name_plural = "files to score"
        ordering = ["-created_at"]

    def __str__(self) -> str:
        return self.name

    def clean(self) -> None:
        """Replace the preselected default space with the task's own, if its model has one."""
        if self.task in TASKS and self.space == DEFAULT_SPACE:
            self.space = TASKS[self.task].space_name or DEFAULT_SPACE

    @property
    def directory(self) -> str:
        return f"uploads/{self.pk}"

    @property
    def failure(self) -> str:
        return (self.job and self.job.failure) or self.problem

    @property
    def is_finished(self) -> bool:
        return bool(self.result or self.is_editable)

    @property
    def is_editable(self) -> bool:
        """Whether it has failed, or its preview awaits confirmation."""
        return bool(self.failure or (self.is_preview and self.preview))

    @property
    def layout(self) -> Layout:
        menus = [
            f"{part}={self.selected_columns[name]}"
            for name, part in MENU_PARTS.items()
            if name in self.selected_columns
        ]
        return Layout(
            columns=[*menus, *_split_lines(self.columns)],
            items=_split_lines(self.ideas),
            separator=self.separator,
            sheet=self.sheet,
            recode=_split_lines(self.recode),
            missing=_split_lines(self.missing),
            where=_split_lines(self.where),
            blank_is_answer=self.blank_is_answer,
            one_row_a_word=self.one_row_a_word,
            per_person=self.per_person,
        )


def _split_lines(text: str) -> list[str]:
    return [line.strip() for line in text.splitlines() if line.strip()]


class ApiToken(Token):
    """Proxy that gives the token page an entry in the admin."""

    class Meta:
        proxy = True
        default_permissions = ()
        verbose_name = verbose_name_plural = "API token"


def delete_files(directory: str) -> None:
    with suppress(FileNotFoundError):
        for name in default_storage.listdir(directory)[1]:
            default_storage.delete(f"{directory}/{name}")
        default_storage.delete(directory)


@receiver(post_delete, sender=Upload)
def delete_files_on_commit(instance: Upload, **kwargs: object) -> None:
    transaction.on_commit(partial(delete_files, instance.directory))
