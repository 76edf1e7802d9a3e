"""Annotations are called boxes."""

from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("calls", "0004_boxes"), ("exchange", "0001_initial")]

    operations = [
        migrations.RenameField("origin", "annotation", "box"),
    ]
