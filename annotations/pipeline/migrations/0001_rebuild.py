"""All that is derived is made again under this release's rules, which stands in for the jobs that were following it."""

from typing import Any

from django.db import migrations

from annotations.pipeline.migrations._rebuild import queue_rebuild

FOLLOWING = ["calls.catch_up", "presence.place", "presence.refresh", "presence.merge"]


def rebuild_everything(apps: Any, schema_editor: Any) -> None:
    jobs = apps.get_model("jobs.Job").objects
    jobs.filter(task__in=FOLLOWING).delete()
    jobs.filter(task="detection.type").update(task="matching.predict")
    queue_rebuild(apps, schema_editor)


class Migration(migrations.Migration):
    dependencies = [
        ("calls", "0011_drop_followed"),
        ("detection", "0007_scanned_length"),
        ("jobs", "0003_checkpoints"),
        ("presence", "0004_count_again"),
        ("recordings", "0010_pending_changes"),
    ]

    operations = [migrations.RunPython(rebuild_everything, migrations.RunPython.noop)]
