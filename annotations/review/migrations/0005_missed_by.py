from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("review", "0004_campaigns")]

    operations = [
        migrations.AddField(
            "listing",
            "missed_by",
            models.JSONField(db_default=[], default=list, help_text="The ids of those of them who drew no box."),
        ),
    ]
