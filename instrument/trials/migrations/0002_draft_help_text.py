from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("trials", "0001_initial"),
    ]

    operations = [
        migrations.AlterField(
            model_name="trial",
            name="draft",
            field=models.JSONField(
                default=dict, help_text="The latest response payload, until it is submitted."
            ),
        ),
    ]
