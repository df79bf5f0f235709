import uuid

import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("jobs", "0001_initial"),
        ("studies", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Trial",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                (
                    "number",
                    models.PositiveIntegerField(
                        help_text="Its place among the person's trials, from 1."
                    ),
                ),
                ("task", models.CharField(max_length=20)),
                ("item_key", models.CharField(max_length=12)),
                ("prompts", models.JSONField(default=list)),
                ("solutions", models.JSONField(default=list)),
                ("n", models.PositiveSmallIntegerField(null=True)),
                (
                    "norm",
                    models.JSONField(
                        help_text="The item's norm at this very limit, if it has one.", null=True
                    ),
                ),
                (
                    "seconds",
                    models.PositiveIntegerField(
                        help_text="The limit, with any extra time.", null=True
                    ),
                ),
                (
                    "feedback",
                    models.CharField(
                        choices=[
                            ("none", "None"),
                            ("end", "At the end of the study"),
                            ("after", "After each response"),
                            ("live", "Live, and after each response"),
                        ],
                        max_length=10,
                    ),
                ),
                ("practice", models.BooleanField(default=False)),
                (
                    "browser",
                    models.CharField(help_text="The browser that wrote its words.", max_length=64),
                ),
                ("started_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("deadline", models.DateTimeField(null=True)),
                ("is_open", models.BooleanField(default=True)),
                (
                    "draft",
                    models.JSONField(
                        default=dict, help_text="The latest `Entry`, until it is submitted."
                    ),
                ),
                (
                    "self_rating",
                    models.PositiveSmallIntegerField(
                        help_text="How well they thought they did, from 0 to 100.", null=True
                    ),
                ),
                ("feedback_shown_at", models.DateTimeField(null=True)),
                (
                    "block",
                    models.ForeignKey(
                        help_text="Empty in free play.",
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="trials",
                        to="studies.block",
                    ),
                ),
                (
                    "enrolment",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="trials",
                        to="studies.enrolment",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Response",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("words", models.JSONField(help_text="As typed.")),
                ("cleaned", models.JSONField()),
                (
                    "from_draft",
                    models.BooleanField(
                        help_text="The server closed the trial from its last draft."
                    ),
                ),
                (
                    "counts",
                    models.BooleanField(
                        help_text="The one response of its trial that is analysed."
                    ),
                ),
                (
                    "timed_out",
                    models.BooleanField(help_text="The limit passed before they submitted."),
                ),
                (
                    "late",
                    models.BooleanField(
                        help_text="It arrived after the limit and its few seconds of grace."
                    ),
                ),
                ("received_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "server_ms",
                    models.PositiveBigIntegerField(
                        help_text="From sending the words to receiving this."
                    ),
                ),
                (
                    "browser_ms",
                    models.PositiveIntegerField(
                        help_text="From their paint to submitting.", null=True
                    ),
                ),
                ("first_key_ms", models.PositiveIntegerField(null=True)),
                (
                    "word_ms",
                    models.JSONField(
                        default=list, help_text="When each word was entered, from the paint."
                    ),
                ),
                ("pastes", models.PositiveIntegerField(null=True)),
                ("tab_switches", models.PositiveIntegerField(null=True)),
                ("on_phone", models.BooleanField(null=True)),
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
                    "trial",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="responses",
                        to="trials.trial",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Score",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("values", models.JSONField()),
                (
                    "words",
                    models.JSONField(default=list, help_text="The task's values for each word."),
                ),
                (
                    "problem",
                    models.TextField(blank=True, help_text="Why the answer has no scores."),
                ),
                ("scored_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "response",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="scores",
                        to="trials.response",
                    ),
                ),
                (
                    "scoring",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="scores",
                        to="studies.scoring",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        fields=("response", "scoring"), name="one_score_a_scoring"
                    )
                ],
            },
        ),
        migrations.AddIndex(
            model_name="trial",
            index=models.Index(
                condition=models.Q(("is_open", True)), fields=["deadline"], name="open_deadline"
            ),
        ),
        migrations.AddIndex(
            model_name="trial",
            index=models.Index(
                fields=["item_key", "block", "started_at"], name="trials_of_an_item"
            ),
        ),
        migrations.AddConstraint(
            model_name="trial",
            constraint=models.UniqueConstraint(
                fields=("enrolment", "number"), name="one_trial_a_number"
            ),
        ),
        migrations.AddConstraint(
            model_name="trial",
            constraint=models.UniqueConstraint(
                condition=models.Q(("is_open", True)), fields=("enrolment",), name="one_open_trial"
            ),
        ),
        migrations.AddConstraint(
            model_name="response",
            constraint=models.UniqueConstraint(
                fields=("trial", "from_draft"), name="one_submission_a_trial"
            ),
        ),
        migrations.AddConstraint(
            model_name="response",
            constraint=models.UniqueConstraint(
                condition=models.Q(("counts", True)), fields=("trial",), name="one_response_counts"
            ),
        ),
    ]
