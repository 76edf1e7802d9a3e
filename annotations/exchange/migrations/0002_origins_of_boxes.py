"""Annotations are called boxes, and an import takes many transactions."""

from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("calls", "0004_boxes"), ("exchange", "0001_initial")]

    operations = [
        migrations.RenameField("origin", "annotation", "box"),
        migrations.AddField(
            "batch",
            "unfinished",
            models.BooleanField(default=False, help_text="It may have rows that are staged, or not yet grouped."),
        ),
    ]
