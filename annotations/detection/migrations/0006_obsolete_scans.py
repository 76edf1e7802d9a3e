"""The scans of release 0.1.0, which took any tone for an orca, count for nothing until they are renewed."""

from typing import Any

from django.db import migrations, models


def mark_obsolete(apps: Any, schema_editor: Any) -> None:
    apps.get_model("detection.Scan").objects.filter(detector="ridges 1").update(obsolete=True)


class Migration(migrations.Migration):
    dependencies = [("detection", "0005_partial_coverage")]

    operations = [
        migrations.AddField(
            "scan",
            "obsolete",
            models.BooleanField(
                db_default=False,
                default=False,
                help_text="Its boxes are from a detector that took any tone for an orca.",
            ),
        ),
        migrations.RunPython(mark_obsolete, migrations.RunPython.noop),
    ]
