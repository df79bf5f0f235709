import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("studies", "0002_scoring_task_names"),
    ]

    operations = [
        migrations.AddField(
            model_name="enrolment",
            name="submission_status",
            field=models.CharField(
                blank=True,
                choices=[
                    ("returned", "Returned"),
                    ("timed_out", "Timed out"),
                    ("rejected", "Rejected"),
                    ("screened_out", "Screened out"),
                ],
                max_length=20,
            ),
        ),
        migrations.AddField(
            model_name="enrolment",
            name="submission_wave",
            field=models.PositiveSmallIntegerField(null=True),
        ),
        migrations.AddField(
            model_name="payment",
            name="submission_status",
            field=models.CharField(
                blank=True,
                choices=[
                    ("returned", "Returned"),
                    ("timed_out", "Timed out"),
                    ("rejected", "Rejected"),
                    ("screened_out", "Screened out"),
                ],
                max_length=20,
            ),
        ),
        migrations.AddField(
            model_name="study",
            name="deleted_at",
            field=models.DateTimeField(editable=False, null=True),
        ),
        migrations.AddField(
            model_name="study",
            name="ids_forgotten_at",
            field=models.DateTimeField(editable=False, null=True),
        ),
        migrations.AlterField(
            model_name="auditentry",
            name="study",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="audit_entries",
                to="studies.study",
            ),
        ),
        migrations.AlterField(
            model_name="study",
            name="quota",
            field=models.PositiveIntegerField(
                blank=True,
                help_text="Empty for no limit; 0 admits no newcomer. With an open link, how many may enrol. Prolific and SONA limit their own places and refill them, so there it counts only those who finished the first wave.",
                null=True,
            ),
        ),
        migrations.AlterField(
            model_name="wave",
            name="stopped_code",
            field=models.CharField(
                blank=True,
                help_text="For those who stop early. On Prolific, add a second completion code whose submissions you review manually.",
                max_length=50,
            ),
        ),
    ]
