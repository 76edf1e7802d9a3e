"""A job keeps what it has stored at its checkpoints."""

from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("jobs", "0002_priorities"),
    ]

    operations = [
        migrations.AddField(
            model_name="job",
            name="saved",
            field=models.JSONField(
                db_default={}, default=dict, help_text="What it has stored at checkpoints, to go on from."
            ),
        ),
    ]
