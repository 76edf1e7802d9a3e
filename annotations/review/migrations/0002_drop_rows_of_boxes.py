"""These are derived, and workers make them again for calls."""

from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("calls", "0003_group_boxes"), ("review", "0001_initial")]

    operations = [
        migrations.DeleteModel("Guess"),
        migrations.DeleteModel("Outcome"),
        migrations.DeleteModel("Reading"),
        migrations.DeleteModel("Waiting"),
    ]
