import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("trials", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="FeedbackShown",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("meter", "Live meter"),
                            ("scores", "Scores, through the API"),
                            ("dashboard", "Dashboard"),
                            ("summary", "Closing summary"),
                        ],
                        max_length=10,
                    ),
                ),
                ("content", models.JSONField()),
                ("shown_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "trial",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="feedback_shown",
                        to="trials.trial",
                    ),
                ),
            ],
        ),
    ]
