import django.core.validators
import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models

import instrument.studies.models.design
import instrument.studies.models.study


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("items", "0001_initial"),
        ("jobs", "0001_initial"),
        ("participants", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Arm",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "name",
                    models.SlugField(
                        help_text="As it will stand in the data. Participants never see it."
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.CreateModel(
            name="Scoring",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("space_name", models.CharField(help_text="What loads the space.", max_length=500)),
                (
                    "space",
                    models.CharField(help_text="Its name, and revision or digest.", max_length=200),
                ),
                ("scorer", models.CharField(max_length=20)),
                (
                    "extra_solutions",
                    models.JSONField(
                        blank=True,
                        default=dict,
                        help_text="Answers accepted after opening, by item key.",
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.CreateModel(
            name="Block",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "wave",
                    models.PositiveSmallIntegerField(
                        default=1, validators=[django.core.validators.MinValueValidator(1)]
                    ),
                ),
                (
                    "position",
                    models.PositiveSmallIntegerField(help_text="Blocks run in rising order."),
                ),
                (
                    "name",
                    models.SlugField(help_text="As it will stand in the data, such as pretest."),
                ),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("instructions", "Instructions"),
                            ("example", "Worked example"),
                            ("task", "Task"),
                            ("questionnaire", "Questionnaire"),
                            ("break", "Break"),
                            ("debriefing", "Debriefing"),
                        ],
                        max_length=20,
                    ),
                ),
                (
                    "title",
                    models.CharField(blank=True, help_text="Participants see it.", max_length=200),
                ),
                (
                    "text",
                    models.TextField(
                        blank=True, help_text="Markdown. A task shows it before its first trial."
                    ),
                ),
                (
                    "selection",
                    models.CharField(
                        choices=[
                            ("fixed", "In the set's order"),
                            ("shuffled", "The same items for all, shuffled for each person"),
                            ("sampled", "A random sample for each person"),
                            (
                                "parallel",
                                "A parallel form, counterbalanced with this set's other such blocks",
                            ),
                        ],
                        default="fixed",
                        max_length=10,
                    ),
                ),
                (
                    "count",
                    models.PositiveSmallIntegerField(
                        blank=True,
                        help_text="Leave it empty for every item.",
                        null=True,
                        validators=[django.core.validators.MinValueValidator(1)],
                        verbose_name="trials",
                    ),
                ),
                (
                    "seconds",
                    models.PositiveSmallIntegerField(
                        blank=True,
                        help_text="Leave it empty for the task's usual limit. 0 means none.",
                        null=True,
                        verbose_name="time limit in seconds",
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
                        default="none",
                        max_length=10,
                    ),
                ),
                (
                    "practice",
                    models.BooleanField(
                        default=False, help_text="Flagged, and left out of results."
                    ),
                ),
                (
                    "ask_self_rating",
                    models.BooleanField(
                        default=False,
                        help_text="After each answer, before its feedback: how well did you do?",
                    ),
                ),
                (
                    "example",
                    models.JSONField(
                        blank=True,
                        help_text="A worked example's task, prompts, solutions and words.",
                        null=True,
                    ),
                ),
                (
                    "pool",
                    models.JSONField(
                        editable=False,
                        help_text="Copies of its items, made when the study opens.",
                        null=True,
                    ),
                ),
                (
                    "arm",
                    models.ForeignKey(
                        blank=True,
                        help_text="Leave it empty for a block that every arm gets.",
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="blocks",
                        to="studies.arm",
                    ),
                ),
                (
                    "item_set",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=instrument.studies.models.design.protect_drafts,
                        related_name="+",
                        to="items.itemset",
                    ),
                ),
                (
                    "items",
                    models.ManyToManyField(
                        blank=True,
                        help_text="Leave it empty to draw on the whole set.",
                        related_name="chosen_by",
                        to="items.item",
                    ),
                ),
            ],
            options={
                "ordering": ["wave", "position", "pk"],
            },
        ),
        migrations.CreateModel(
            name="Enrolment",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("active", "In progress"),
                            ("waiting", "Between waves"),
                            ("completed", "Completed"),
                            ("stopped", "Stopped"),
                        ],
                        default="active",
                        max_length=10,
                    ),
                ),
                (
                    "number",
                    models.PositiveIntegerField(
                        help_text="Their place among arrivals of their kind, from 0. It seeds their items."
                    ),
                ),
                ("wave", models.PositiveSmallIntegerField(default=1)),
                (
                    "wave_opens_at",
                    models.DateTimeField(help_text="Set when the wave before ends.", null=True),
                ),
                ("blocks_done", models.PositiveSmallIntegerField(default=0)),
                (
                    "last_block",
                    models.CharField(
                        blank=True, help_text="The last that they reached.", max_length=50
                    ),
                ),
                ("extra_time", models.BooleanField(default=False)),
                ("enrolled_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("randomised_at", models.DateTimeField(null=True)),
                ("ended_at", models.DateTimeField(null=True)),
                (
                    "arm",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="enrolments",
                        to="studies.arm",
                    ),
                ),
                (
                    "participant",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="enrolment",
                        to="participants.participant",
                    ),
                ),
            ],
            options={
                "verbose_name": "participant",
            },
        ),
        migrations.CreateModel(
            name="Question",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("position", models.PositiveSmallIntegerField()),
                (
                    "name",
                    models.CharField(
                        help_text="As it will stand in the data, such as age.",
                        max_length=50,
                        validators=[
                            django.core.validators.RegexValidator(
                                "^[a-z][a-z0-9_]*\\Z", "Use a to z, digits and underscores."
                            )
                        ],
                    ),
                ),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("likert", "Likert"),
                            ("choice", "Choice"),
                            ("number", "Number"),
                            ("text", "Text"),
                            ("attention", "Attention check"),
                        ],
                        max_length=10,
                    ),
                ),
                ("text", models.CharField(max_length=500)),
                (
                    "options",
                    models.TextField(
                        blank=True,
                        help_text="One a line. A Likert scale's are stored as 1, 2, 3 and so on.",
                    ),
                ),
                (
                    "expected",
                    models.CharField(
                        blank=True,
                        help_text="The option that passes an attention check.",
                        max_length=200,
                    ),
                ),
                ("minimum", models.FloatField(blank=True, null=True)),
                ("maximum", models.FloatField(blank=True, null=True)),
                ("required", models.BooleanField(default=True)),
                (
                    "block",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="questions",
                        to="studies.block",
                    ),
                ),
            ],
            options={
                "ordering": ["position", "pk"],
            },
        ),
        migrations.CreateModel(
            name="QuestionAnswer",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "value",
                    models.TextField(blank=True, help_text="Empty where the question was skipped."),
                ),
                ("browser", models.CharField(blank=True, max_length=64)),
                ("answered_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "enrolment",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="question_answers",
                        to="studies.enrolment",
                    ),
                ),
                (
                    "question",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="answers",
                        to="studies.question",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Study",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("slug", models.SlugField(help_text="The study's link is /s/SLUG/.", unique=True)),
                ("title", models.CharField(help_text="Participants see it.", max_length=200)),
                (
                    "purpose",
                    models.CharField(
                        choices=[("research", "Research"), ("demo", "Demo"), ("play", "Free play")],
                        default="research",
                        max_length=10,
                    ),
                ),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("draft", "Draft"),
                            ("open", "Open"),
                            ("paused", "Paused"),
                            ("closed", "Closed"),
                        ],
                        default="draft",
                        max_length=10,
                    ),
                ),
                (
                    "seed",
                    models.PositiveIntegerField(
                        default=instrument.studies.models.study.generate_seed,
                        help_text="Item orders, samples and assignment to arms follow from it.",
                    ),
                ),
                ("space", models.CharField(default="minilm", max_length=500)),
                (
                    "extra_time_percent",
                    models.PositiveSmallIntegerField(
                        default=0,
                        help_text="Above 0, people may ask at consent for this much more time on timed tasks.",
                        validators=[django.core.validators.MaxValueValidator(300)],
                    ),
                ),
                (
                    "quota",
                    models.PositiveIntegerField(
                        blank=True,
                        help_text="How many may enrol. Dropouts are not replaced.",
                        null=True,
                    ),
                ),
                (
                    "platform",
                    models.CharField(
                        choices=[("link", "Open link"), ("prolific", "Prolific"), ("sona", "SONA")],
                        default="link",
                        max_length=10,
                        verbose_name="recruit by",
                    ),
                ),
                (
                    "sona_site",
                    models.SlugField(
                        blank=True,
                        help_text="NAME in NAME.sona-systems.com",
                        verbose_name="SONA site",
                    ),
                ),
                (
                    "digest",
                    models.CharField(
                        blank=True, help_text="SHA-256 of the frozen design.", max_length=64
                    ),
                ),
                ("frozen_design", models.JSONField(editable=False, null=True)),
                ("opened_at", models.DateTimeField(null=True)),
                (
                    "consent_form",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="participants.consentform",
                    ),
                ),
                (
                    "excludes",
                    models.ManyToManyField(
                        blank=True,
                        related_name="+",
                        to="studies.study",
                        verbose_name="exclude those who took part in",
                    ),
                ),
                (
                    "owner",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "scoring",
                    models.ForeignKey(
                        help_text="The scores that dashboards and exports use.",
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="studies.scoring",
                    ),
                ),
                (
                    "team",
                    models.ManyToManyField(
                        blank=True,
                        help_text="Other researchers who may edit this study and see its data.",
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "studies",
                "ordering": ["title"],
            },
        ),
        migrations.AddField(
            model_name="scoring",
            name="study",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="scorings",
                to="studies.study",
            ),
        ),
        migrations.CreateModel(
            name="Erasure",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "arm",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="erasures",
                        to="studies.arm",
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="erasures",
                        to="studies.study",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="enrolment",
            name="study",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="enrolments",
                to="studies.study",
            ),
        ),
        migrations.CreateModel(
            name="Counter",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=50)),
                ("taken", models.PositiveIntegerField(default=0)),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="counters",
                        to="studies.study",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="block",
            name="study",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="blocks",
                to="studies.study",
            ),
        ),
        migrations.CreateModel(
            name="AuditEntry",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("action", models.CharField(max_length=300)),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "user",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="audit_entries",
                        to="studies.study",
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "log entries",
                "ordering": ["-pk"],
            },
        ),
        migrations.AddField(
            model_name="arm",
            name="study",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="arms", to="studies.study"
            ),
        ),
        migrations.CreateModel(
            name="Wave",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "number",
                    models.PositiveSmallIntegerField(
                        default=1, validators=[django.core.validators.MinValueValidator(1)]
                    ),
                ),
                (
                    "days_after",
                    models.FloatField(
                        default=0,
                        help_text="It opens for a person this many days after they finish the wave before. "
                        "On Prolific and SONA, a later wave needs more than 0; 0.5 is twelve hours.",
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(3650),
                        ],
                    ),
                ),
                ("completed_code", models.CharField(blank=True, max_length=50)),
                (
                    "stopped_code",
                    models.CharField(
                        blank=True,
                        help_text="If empty, those who stop get the completed code.",
                        max_length=50,
                    ),
                ),
                ("declined_code", models.CharField(blank=True, max_length=50)),
                (
                    "full_code",
                    models.CharField(blank=True, max_length=50, verbose_name="study-full code"),
                ),
                (
                    "ineligible_code",
                    models.CharField(blank=True, max_length=50, verbose_name="not-eligible code"),
                ),
                (
                    "sona_experiment_id",
                    models.PositiveIntegerField(
                        blank=True, null=True, verbose_name="SONA experiment id"
                    ),
                ),
                (
                    "sona_credit_token",
                    models.CharField(blank=True, max_length=100, verbose_name="SONA credit token"),
                ),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="waves",
                        to="studies.study",
                    ),
                ),
            ],
            options={
                "ordering": ["number"],
            },
        ),
        migrations.CreateModel(
            name="Payment",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("recruitment_id", models.CharField(db_index=True, max_length=64)),
                (
                    "outcome",
                    models.CharField(
                        choices=[("completed", "Completed"), ("stopped", "Stopped early")],
                        max_length=10,
                    ),
                ),
                ("date", models.DateField(default=django.utils.timezone.localdate)),
                (
                    "credit_job",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="jobs.job",
                    ),
                ),
                (
                    "wave",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="payments",
                        to="studies.wave",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="WaveCompletion",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("wave", models.PositiveSmallIntegerField()),
                ("completed_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "enrolment",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="completions",
                        to="studies.enrolment",
                    ),
                ),
            ],
        ),
        migrations.AddConstraint(
            model_name="question",
            constraint=models.UniqueConstraint(
                fields=("block", "name"), name="one_question_a_name"
            ),
        ),
        migrations.AddConstraint(
            model_name="questionanswer",
            constraint=models.UniqueConstraint(
                fields=("enrolment", "question"), name="one_answer_a_question"
            ),
        ),
        migrations.AddConstraint(
            model_name="counter",
            constraint=models.UniqueConstraint(fields=("study", "name"), name="one_counter_a_name"),
        ),
        migrations.AddConstraint(
            model_name="arm",
            constraint=models.UniqueConstraint(fields=("study", "name"), name="one_arm_a_name"),
        ),
        migrations.AddConstraint(
            model_name="wave",
            constraint=models.UniqueConstraint(
                fields=("study", "number"), name="one_wave_a_number"
            ),
        ),
        migrations.AddConstraint(
            model_name="payment",
            constraint=models.UniqueConstraint(
                fields=("wave", "recruitment_id"), name="one_payment_a_wave"
            ),
        ),
        migrations.AddConstraint(
            model_name="wavecompletion",
            constraint=models.UniqueConstraint(
                fields=("enrolment", "wave"), name="one_completion_a_wave"
            ),
        ),
    ]
