"""A scan says which detector made it."""

from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("detection", "0001_initial")]

    operations = [
        migrations.AddField(
            "scan", "detector", models.CharField(blank=True, help_text="Its name and version.", max_length=40)
        ),
    ]
