from django.db import migrations, models

import instrument.scorer.models


class Migration(migrations.Migration):
    dependencies = [
        ("scorer", "0001_initial"),
    ]

    operations = [
        migrations.AlterField(
            model_name="upload",
            name="space",
            field=models.CharField(
                choices=instrument.scorer.models.get_space_choices,
                default="associative",
                max_length=500,
            ),
        ),
    ]
