"""Pending changes say what is still to follow, in place of a second count."""

from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [
        ("calls", "0010_drop_pinned"),
    ]

    operations = [
        migrations.RemoveField(
            model_name="changecounter",
            name="followed",
        ),
    ]
