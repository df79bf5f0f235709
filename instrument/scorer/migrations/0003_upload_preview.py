from django.db import migrations, models

import instrument.scorer.models


class Migration(migrations.Migration):
    dependencies = [
        ("scorer", "0002_default_space"),
    ]

    operations = [
        migrations.AddField(
            model_name="upload",
            name="blank_is_answer",
            field=models.BooleanField(
                default=False,
                help_text="With one row a person: everybody was shown every item.",
                verbose_name="a blank is an answer",
            ),
        ),
        migrations.AddField(
            model_name="upload",
            name="is_preview",
            field=models.BooleanField(default=False, editable=False),
        ),
        migrations.AddField(
            model_name="upload",
            name="missing",
            field=models.TextField(
                blank=True,
                help_text="Besides -99 and its like, one a line: NA",
                verbose_name="missing-value codes",
            ),
        ),
        migrations.AddField(
            model_name="upload",
            name="one_row_a_word",
            field=models.BooleanField(
                default=False, help_text="Join a person's rows for an item into one answer."
            ),
        ),
        migrations.AddField(
            model_name="upload",
            name="per_person",
            field=models.BooleanField(default=False, help_text="Write one row for each person."),
        ),
        migrations.AddField(
            model_name="upload",
            name="preview",
            field=models.JSONField(editable=False, null=True),
        ),
        migrations.AddField(
            model_name="upload",
            name="recode",
            field=models.TextField(
                blank=True,
                help_text="What each code stands for, one a line: 3=brick",
                verbose_name="item codes",
            ),
        ),
        migrations.AddField(
            model_name="upload",
            name="selected_columns",
            field=models.JSONField(default=dict, editable=False),
        ),
        migrations.AddField(
            model_name="upload",
            name="where",
            field=models.TextField(
                blank=True,
                help_text="One condition a line: phase=test",
                verbose_name="only rows with",
            ),
        ),
        migrations.AlterField(
            model_name="upload",
            name="ideas",
            field=models.TextField(
                blank=True,
                help_text="With one row a person, one item a line: brick=Q1_* or rope=Q2,Q3",
                verbose_name="columns of each item",
            ),
        ),
        migrations.AlterField(
            model_name="upload",
            name="source",
            field=models.FileField(
                help_text="CSV, TSV, xlsx, JSON or SPSS.",
                max_length=255,
                upload_to=instrument.scorer.models.get_source_path,
                verbose_name="file",
            ),
        ),
    ]
