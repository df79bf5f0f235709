import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("participants", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="browser",
            name="is_current",
            field=models.BooleanField(
                default=True, help_text="False once the browser has started the same demo again."
            ),
        ),
        migrations.AddField(
            model_name="browser",
            name="proved_at",
            field=models.DateTimeField(
                default=django.utils.timezone.now, help_text="When `proof` was set."
            ),
        ),
        migrations.AlterField(
            model_name="browser",
            name="proof",
            field=models.CharField(
                choices=[
                    ("enrolled", "They first consented in it"),
                    ("code", "They gave their code"),
                    ("recruitment_id", "It knew their recruitment id, which is no secret"),
                    ("expired", "Their sitting has ended, and someone else may be using it"),
                    ("claimed", "After it expired, its user said that they were the same person"),
                ],
                max_length=20,
            ),
        ),
    ]
