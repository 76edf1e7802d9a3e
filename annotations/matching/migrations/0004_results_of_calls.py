"""Corrections are of boxes, and all that is derived is of calls."""

from django.conf import settings
from django.db import migrations, models
from django.utils import timezone


class Migration(migrations.Migration):
    dependencies = [
        ("recordings", "0002_starts_and_uploads"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
        ("calls", "0004_boxes"),
        ("matching", "0003_drop_results_of_boxes"),
    ]

    operations = [
        migrations.RemoveConstraint("correction", "one_correction_per_number"),
        migrations.RenameField("correction", "annotation", "box"),
        migrations.CreateModel(
            name="Cleaning",
            fields=[
                (
                    "key",
                    models.CharField(
                        help_text="The call's when this was computed. If they differ, it has moved.", max_length=24
                    ),
                ),
                ("method", models.CharField(help_text="The algorithm's name and version.", max_length=40)),
                ("made_at", models.DateTimeField(default=timezone.now)),
                (
                    "call",
                    models.OneToOneField(
                        on_delete=models.CASCADE,
                        primary_key=True,
                        related_name="cleaning",
                        serialize=False,
                        to="calls.call",
                    ),
                ),
                ("snap", models.JSONField(blank=True, null=True)),
                ("gain", models.FloatField(help_text="What the original is multiplied by to match `flac`.")),
                ("flac", models.BinaryField()),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Comparison",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "key",
                    models.CharField(
                        help_text="The call's when this was computed. If they differ, it has moved.", max_length=24
                    ),
                ),
                ("method", models.CharField(help_text="The algorithm's name and version.", max_length=40)),
                ("made_at", models.DateTimeField(default=timezone.now)),
                ("pod", models.CharField(blank=True, max_length=20)),
                ("scope", models.CharField(help_text="The stamp of the references that were ranked.", max_length=24)),
                ("match", models.BooleanField()),
                ("suggestions", models.JSONField()),
            ],
        ),
        migrations.CreateModel(
            name="IndexCounter",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("count", models.BigIntegerField(default=0)),
                (
                    "references_changed",
                    models.BigIntegerField(default=0, help_text="The count at the last change to a reference."),
                ),
            ],
        ),
        migrations.CreateModel(
            name="PredictedRecording",
            fields=[
                (
                    "recording",
                    models.OneToOneField(
                        on_delete=models.CASCADE,
                        primary_key=True,
                        related_name="predicted",
                        serialize=False,
                        to="recordings.recording",
                    ),
                ),
                ("edition", models.CharField(max_length=24)),
            ],
        ),
        migrations.CreateModel(
            name="Trace",
            fields=[
                (
                    "key",
                    models.CharField(
                        help_text="The call's when this was computed. If they differ, it has moved.", max_length=24
                    ),
                ),
                ("method", models.CharField(help_text="The algorithm's name and version.", max_length=40)),
                ("made_at", models.DateTimeField(default=timezone.now)),
                (
                    "call",
                    models.OneToOneField(
                        on_delete=models.CASCADE,
                        primary_key=True,
                        related_name="trace",
                        serialize=False,
                        to="calls.call",
                    ),
                ),
                ("low", models.JSONField(default=list)),
                ("high", models.JSONField(default=list)),
                ("sound", models.JSONField(default=dict, help_text="Measurements of the original audio.")),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.RunSQL(
            "INSERT INTO matching_trace (call_id, key, method, made_at, low, high, sound) "
            "SELECT c.id, c.key, 'voices ' || old.version, old.made_at, old.low, old.high, old.sound "
            "FROM matching_oldtrace old JOIN calls_box box ON box.id = old.annotation_id "
            "JOIN calls_call c ON c.id = box.call_id WHERE old.key = c.key ON CONFLICT DO NOTHING",
            "",
        ),
        migrations.DeleteModel("OldTrace"),
        migrations.AddConstraint(
            model_name="correction",
            constraint=models.UniqueConstraint(fields=("box", "number"), name="one_correction_per_number"),
        ),
        migrations.AddField(
            model_name="comparison",
            name="call",
            field=models.ForeignKey(
                db_index=False, on_delete=models.CASCADE, related_name="comparisons", to="calls.call"
            ),
        ),
        migrations.AddConstraint(
            model_name="comparison",
            constraint=models.UniqueConstraint(fields=("call", "pod"), name="one_comparison_per_pod"),
        ),
    ]
