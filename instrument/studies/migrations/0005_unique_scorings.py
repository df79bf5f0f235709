"""Merge duplicate scorings, forbid new ones, and collect each study's accepted answers."""

import hashlib
import json
from collections import defaultdict

import django.db.models.deletion
from django.db import migrations, models


def list_solutions(scoring):
    pairs = {(key, word) for key, words in scoring.extra_solutions.items() for word in words}
    return sorted(pairs)


def merge_duplicate_scorings(apps, schema_editor):
    """Keep the active or else the oldest of equal scorings, with every response's score."""
    scores = apps.get_model("trials", "Score").objects
    groups = defaultdict(list)
    for scoring in apps.get_model("studies", "Scoring").objects.order_by("pk"):
        digest = hashlib.sha256(json.dumps(list_solutions(scoring)).encode()).hexdigest()
        scoring.solutions_digest = digest
        key = scoring.study_id, scoring.space_name, scoring.space, scoring.scorer, digest
        groups[key].append(scoring)
    active_ids = set(apps.get_model("studies", "Study").objects.values_list("scoring", flat=True))
    for group in groups.values():
        kept, *duplicates = sorted(group, key=lambda scoring: scoring.pk not in active_ids)
        for duplicate in duplicates:
            scored_responses = scores.filter(scoring=kept).values("response")
            missing = scores.filter(scoring=duplicate).exclude(response__in=scored_responses)
            missing.update(scoring=kept)
            exports = apps.get_model("research", "Export").objects
            exports.filter(scoring=duplicate).update(scoring=kept)
            duplicate.delete()
        kept.save(update_fields=["solutions_digest"])
    # PostgreSQL cannot alter a table while deferred foreign key checks are pending.
    schema_editor.connection.check_constraints()


def create_answer_keys(apps, schema_editor):
    """Give each study the union of its scorings' extra solutions. No scoring changes."""
    solutions_by_study = defaultdict(lambda: defaultdict(set))
    for scoring in apps.get_model("studies", "Scoring").objects.all():
        for key, word in list_solutions(scoring):
            solutions_by_study[scoring.study_id][key].add(word)
    for study_id, solutions in solutions_by_study.items():
        apps.get_model("studies", "AnswerKey").objects.create(
            study_id=study_id,
            extra_solutions={key: sorted(words) for key, words in solutions.items()},
        )


class Migration(migrations.Migration):
    dependencies = [
        ("research", "0001_initial"),
        ("studies", "0004_default_space"),
        ("trials", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            "scoring",
            "solutions_digest",
            models.CharField(default="", editable=False, max_length=64),
            preserve_default=False,
        ),
        migrations.RunPython(merge_duplicate_scorings, migrations.RunPython.noop),
        migrations.AddConstraint(
            "scoring",
            models.UniqueConstraint(
                fields=("study", "space_name", "space", "scorer", "solutions_digest"),
                name="unique_scoring_configuration",
            ),
        ),
        migrations.CreateModel(
            name="AnswerKey",
            fields=[
                (
                    "study",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="studies.study",
                    ),
                ),
                ("extra_solutions", models.JSONField(default=dict, help_text="By item key.")),
            ],
            options={"default_permissions": ()},
        ),
        migrations.RunPython(create_answer_keys, migrations.RunPython.noop),
    ]
