"""A scan knows how long its file was, so that one which has grown is scanned again."""

from typing import Any

from django.db import migrations, models


def note_lengths(apps: Any, schema_editor: Any) -> None:
    frames = apps.get_model("recordings.Recording").objects.filter(pk=models.OuterRef("pk")).values("frames")
    apps.get_model("detection.Scan").objects.update(frames=models.Subquery(frames))


class Migration(migrations.Migration):
    dependencies = [
        ("detection", "0006_obsolete_scans"),
    ]

    operations = [
        migrations.AddField(
            model_name="scan",
            name="frames",
            field=models.BigIntegerField(
                db_default=0, default=0, help_text="The recording's length when it was begun."
            ),
        ),
        migrations.RunPython(note_lengths, migrations.RunPython.noop),
    ]
