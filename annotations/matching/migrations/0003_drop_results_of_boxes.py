"""These are derived, and workers make them again for calls. Contours, which exports hold, are copied next."""

from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("calls", "0003_group_boxes"), ("matching", "0002_features_and_predictions")]

    operations = [
        migrations.DeleteModel("Cleaning"),
        migrations.DeleteModel("Clock"),
        migrations.DeleteModel("Description"),
        migrations.DeleteModel("Ranking"),
        migrations.RenameModel("Trace", "OldTrace"),
    ]
