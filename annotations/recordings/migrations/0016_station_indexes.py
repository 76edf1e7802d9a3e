from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("recordings", "0015_unread_pieces"),
    ]

    operations = [
        migrations.AddIndex(
            model_name="channelstation",
            index=models.Index(fields=["segment", "station"], name="recordings__segment_79e479_idx"),
        ),
        migrations.AddIndex(
            model_name="channelstation",
            index=models.Index(fields=["recording", "channel"], name="recordings__recordi_dd89cf_idx"),
        ),
    ]
