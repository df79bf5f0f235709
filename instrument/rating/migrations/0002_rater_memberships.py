import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


def record_existing_raters(apps, schema_editor):
    pairs = {
        *apps.get_model("rating", "Panel").objects.values_list("study", "raters"),
        *apps.get_model("rating", "Seat").objects.values_list("panel__study", "user"),
    }
    membership = apps.get_model("rating", "RaterMembership")
    membership.objects.bulk_create(
        membership(study_id=study_id, user_id=user_id) for study_id, user_id in pairs if user_id
    )


class Migration(migrations.Migration):
    dependencies = [
        ("rating", "0001_initial"),
        ("studies", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="RaterMembership",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="studies.study",
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "default_permissions": (),
                "constraints": [
                    models.UniqueConstraint(fields=("study", "user"), name="one_membership_a_study")
                ],
            },
        ),
        migrations.RunPython(record_existing_raters, migrations.RunPython.noop),
    ]
