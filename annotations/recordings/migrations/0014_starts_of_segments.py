from django.db import migrations, models

MOVED = ["starts_at", "start_is_local", "start_zone", "start_source", "drift_s"]


class Migration(migrations.Migration):
    """A recording's start now lies only in its segments."""

    # That migration of presence reads the starts that are dropped here.
    dependencies = [("recordings", "0013_stations_of_segments"), ("presence", "0004_count_again")]

    operations = [
        migrations.RemoveIndex("recording", "recordings__starts__993005_idx"),
        *(migrations.RemoveField("recording", name) for name in MOVED),
        migrations.AddField(
            "recording",
            "pieces_unread",
            models.BooleanField(
                db_default=False, default=False, help_text="It was added before a recorder's own pieces were read."
            ),
        ),
        migrations.AlterField(
            "recording",
            "year",
            models.PositiveSmallIntegerField(
                blank=True,
                help_text="That it is filed under: its folder's, until one of its segments is dated.",
                null=True,
            ),
        ),
    ]
