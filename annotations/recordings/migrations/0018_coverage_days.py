import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("recordings", "0017_noise_levels"),
    ]

    operations = [
        migrations.CreateModel(
            name="UnclaimedFile",
            fields=[
                (
                    "recording",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="recordings.recording",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="CoverageDay",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("day", models.IntegerField(help_text="Since 1970.")),
                (
                    "first_id",
                    models.BigIntegerField(help_text="The least id of its recordings, to find it by when one leaves."),
                ),
                ("last_id", models.BigIntegerField()),
                (
                    "files",
                    models.PositiveIntegerField(help_text="Those whose first timed sound in the deployment is here."),
                ),
                ("first_start", models.FloatField()),
                ("last_start", models.FloatField()),
                ("runs", models.JSONField(help_text="As in TimeCoverage.")),
                ("overlaps", models.JSONField()),
                ("channels", models.JSONField(help_text="Each channel's ChannelTotals.")),
                (
                    "deployment",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="recordings.deployment",
                    ),
                ),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("deployment", "day"), name="one_coverage_row_per_day")],
            },
        ),
    ]
