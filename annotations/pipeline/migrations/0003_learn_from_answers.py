from typing import Any

from django.db import migrations

from annotations.pipeline.migrations._rebuild import queue_rebuild


def drop_training_jobs(apps: Any, schema_editor: Any) -> None:
    """Remove the jobs of a task that no worker has any more."""
    apps.get_model("jobs", "Job").objects.filter(task="detection.train").delete()


class Migration(migrations.Migration):
    dependencies = [
        ("pipeline", "0002_index_texts"),
        ("calls", "0015_learned_scores"),
        ("detection", "0008_learned_scores"),
    ]

    operations = [
        migrations.RunPython(drop_training_jobs, migrations.RunPython.noop),
        migrations.RunPython(queue_rebuild, migrations.RunPython.noop),
    ]
