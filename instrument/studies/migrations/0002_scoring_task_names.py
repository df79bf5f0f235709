"""Store each study's task names on its scorings, and widen the scorer label."""

from django.db import migrations, models


def populate_task_names(apps, schema_editor):
    for study in apps.get_model("studies", "Study").objects.only("purpose"):
        names = ["bridge"] if study.purpose == "play" else []
        for block in study.blocks.select_related("item_set"):
            if block.kind == "task" and (block.pool or block.item_set):
                names.append(block.pool["task"] if block.pool else block.item_set.task)
            elif block.kind == "example" and isinstance(block.example, dict):
                names.append(block.example.get("task"))
        study.scorings.update(task_names=sorted({name for name in names if isinstance(name, str)}))


class Migration(migrations.Migration):
    dependencies = [("studies", "0001_initial")]

    operations = [
        migrations.AlterField("scoring", "scorer", models.CharField(max_length=200)),
        migrations.AddField(
            "scoring", "task_names", models.JSONField(default=list, editable=False)
        ),
        migrations.RunPython(populate_task_names, migrations.RunPython.noop),
    ]
