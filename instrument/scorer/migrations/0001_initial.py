import uuid

import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models

import instrument.items.models
import instrument.scorer.models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("authtoken", "0004_alter_tokenproxy_options"),
        ("jobs", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="ApiToken",
            fields=[],
            options={
                "verbose_name": "API token",
                "verbose_name_plural": "API token",
                "proxy": True,
                "default_permissions": (),
                "indexes": [],
                "constraints": [],
            },
            bases=("authtoken.token",),
        ),
        migrations.CreateModel(
            name="Upload",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=uuid.uuid4, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("name", models.CharField(max_length=255)),
                (
                    "source",
                    models.FileField(
                        help_text="CSV, TSV or xlsx.",
                        max_length=255,
                        upload_to=instrument.scorer.models.get_source_path,
                        verbose_name="file",
                    ),
                ),
                (
                    "task",
                    models.CharField(
                        choices=instrument.items.models.get_task_choices, max_length=20
                    ),
                ),
                (
                    "space",
                    models.CharField(
                        choices=instrument.scorer.models.get_space_choices,
                        default="minilm",
                        max_length=500,
                    ),
                ),
                (
                    "any_text",
                    models.BooleanField(
                        default=False,
                        help_text="Accept names, phrases and other words outside the dictionary.",
                    ),
                ),
                (
                    "result_format",
                    models.CharField(
                        choices=[("csv", "CSV"), ("tsv", "TSV"), ("xlsx", "Excel workbook")],
                        default="csv",
                        max_length=4,
                    ),
                ),
                (
                    "columns",
                    models.TextField(
                        blank=True,
                        help_text="Columns with unusual names, one role a line: association=clue or words=Q1_*",
                    ),
                ),
                (
                    "ideas",
                    models.TextField(
                        blank=True,
                        help_text="For uses with one row a person, one object a line: brick=Q1_* or rope=Q2,Q3",
                        verbose_name="columns of ideas",
                    ),
                ),
                (
                    "separator",
                    models.CharField(
                        blank=True,
                        help_text="What divides ideas in a cell, besides line breaks.",
                        max_length=5,
                    ),
                ),
                (
                    "sheet",
                    models.CharField(
                        blank=True,
                        help_text="By default, the first with the task's columns.",
                        max_length=100,
                    ),
                ),
                ("result", models.FileField(blank=True, max_length=255, upload_to="")),
                ("summary", models.TextField(blank=True)),
                (
                    "problem",
                    models.TextField(blank=True, help_text="Why the file could not be scored."),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True, verbose_name="uploaded")),
                (
                    "job",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="jobs.job",
                    ),
                ),
                (
                    "owner",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "verbose_name": "file to score",
                "verbose_name_plural": "files to score",
                "ordering": ["-created_at"],
            },
        ),
    ]
