from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("pages", "0002_drop_tallies_of_boxes")]

    operations = [
        migrations.RenameField("RecordingTally", "stamp", "checksum"),
        migrations.AlterField(
            "RecordingTally",
            "checksum",
            models.BigIntegerField(default=0, help_text="Of the recording's Breakdown rows."),
        ),
    ]
