import uuid

from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("matching", "0003_description_standing")]

    operations = [
        migrations.AddField(
            model_name="correction",
            name="change_id",
            field=models.UUIDField(default=uuid.uuid4, help_text="Made by the sender, to store it once.", unique=True),
        ),
        migrations.AddField(
            model_name="correction",
            name="kind",
            field=models.CharField(
                choices=[("corrected", "Corrected"), ("checked", "found right as it was"), ("restored", "Restored")],
                default="corrected",
                max_length=10,
            ),
        ),
        migrations.AddField(
            model_name="correction",
            name="cuts",
            field=models.JSONField(
                default=dict, help_text="By voice, the times between subunits, where a person set them."
            ),
        ),
    ]
