from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("recordings", "0019_sound_prints"),
    ]

    operations = [
        migrations.AlterField(
            model_name="pendingchange",
            name="change",
            field=models.CharField(
                choices=[
                    ("new", "it was added, or its file has grown"),
                    ("calls", "a call has changed, or more is known of one or of the recording"),
                    ("clock", "its start, stations, collection, deletion, usable sound or examined time has changed"),
                    ("text", "a comment on it was made or removed"),
                    ("rebuild", "all that is derived from its calls is to be made again"),
                ],
                max_length=10,
            ),
        ),
    ]
