from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("studies", "0003_submission_status_and_retention"),
    ]

    operations = [
        migrations.AlterField(
            model_name="study",
            name="space",
            field=models.CharField(default="associative", max_length=500),
        ),
    ]
