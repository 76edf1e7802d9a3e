from typing import Any

from django.db import migrations, models


def pass_over_the_confirmed(apps: Any, schema_editor: Any) -> None:
    """Those that are confirmed already are no news."""
    confirmed = apps.get_model("presence.Encounter").objects.filter(models.Q(verified__gt=0) | ~models.Q(pods=""))
    confirmed.update(confirmation_announced_at=models.F("found_at"))


class Migration(migrations.Migration):
    dependencies = [
        ("presence", "0007_noise_hours"),
    ]

    operations = [
        migrations.AddField(
            model_name="encounter",
            name="confirmation_announced_at",
            field=models.DateTimeField(blank=True, null=True),
        ),
        migrations.AddField(
            model_name="subscription",
            name="confirmed_only",
            field=models.BooleanField(db_default=False, default=False, help_text="Told when one is confirmed."),
        ),
        migrations.RunPython(pass_over_the_confirmed, migrations.RunPython.noop),
    ]
