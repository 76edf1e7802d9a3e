from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("recordings", "0012_one_segment_each")]

    operations = [
        migrations.AlterField(
            model_name="channelstation",
            name="segment",
            field=models.ForeignKey(
                db_index=False, on_delete=models.CASCADE, related_name="stations", to="recordings.segment"
            ),
        ),
    ]
