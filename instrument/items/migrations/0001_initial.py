import django.core.validators
import django.db.models.deletion
from django.db import migrations, models

import instrument.items.models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="ItemSet",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("slug", models.SlugField(max_length=100, unique=True)),
                ("name", models.CharField(max_length=200)),
                (
                    "task",
                    models.CharField(
                        choices=instrument.items.models.get_task_choices, max_length=20
                    ),
                ),
                (
                    "citation",
                    models.TextField(
                        blank=True, help_text="Whom to credit for the items and norms."
                    ),
                ),
            ],
            options={
                "ordering": ["name"],
            },
        ),
        migrations.CreateModel(
            name="LoadedFixture",
            fields=[
                ("name", models.CharField(max_length=200, primary_key=True, serialize=False)),
            ],
        ),
        migrations.CreateModel(
            name="Item",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "prompts",
                    models.JSONField(
                        blank=True, default=list, help_text="Cues, targets or the object."
                    ),
                ),
                (
                    "solutions",
                    models.JSONField(blank=True, default=list, help_text="Every accepted answer."),
                ),
                (
                    "n",
                    models.PositiveSmallIntegerField(
                        blank=True,
                        help_text="Needed for a bridge only.",
                        null=True,
                        verbose_name="words asked for",
                    ),
                ),
                (
                    "item_set",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="items",
                        to="items.itemset",
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.CreateModel(
            name="Norm",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("seconds", models.PositiveSmallIntegerField(verbose_name="time limit in seconds")),
                ("sample_size", models.PositiveIntegerField(blank=True, null=True)),
                (
                    "percent_solved",
                    models.FloatField(
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(100),
                        ]
                    ),
                ),
                (
                    "mean_time",
                    models.FloatField(
                        blank=True,
                        null=True,
                        validators=[django.core.validators.MinValueValidator(0)],
                        verbose_name="mean solution time",
                    ),
                ),
                (
                    "sd_time",
                    models.FloatField(
                        blank=True,
                        null=True,
                        validators=[django.core.validators.MinValueValidator(0)],
                        verbose_name="SD of solution time",
                    ),
                ),
                (
                    "item",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="norms",
                        to="items.item",
                    ),
                ),
            ],
            options={
                "ordering": ["item", "seconds"],
                "constraints": [
                    models.UniqueConstraint(fields=("item", "seconds"), name="one_norm_a_limit")
                ],
            },
        ),
    ]
