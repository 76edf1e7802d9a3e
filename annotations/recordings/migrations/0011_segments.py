import uuid

import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("recordings", "0010_pending_changes"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Segment",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("start_s", models.FloatField(default=0)),
                ("end_s", models.FloatField()),
                ("speed", models.FloatField(default=1)),
                (
                    "precision",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("second", "Second"),
                            ("day", "Day"),
                            ("month", "Month"),
                            ("year", "Year"),
                            ("", "Not known"),
                        ],
                        max_length=6,
                    ),
                ),
                ("starts_at", models.DateTimeField(blank=True, null=True)),
                (
                    "date",
                    models.DateField(
                        blank=True, help_text="Where only the day, month or year is known: its first.", null=True
                    ),
                ),
                ("start_is_local", models.BooleanField(default=False, help_text="It was stated without a time zone.")),
                (
                    "start_zone",
                    models.CharField(
                        blank=True, help_text="For a local start, if not the collection's.", max_length=64
                    ),
                ),
                (
                    "start_source",
                    models.CharField(
                        choices=[
                            ("file", "as the file states it"),
                            ("person", "set or shifted by a person"),
                            ("typed", "typed in for one segment, or read from a logbook"),
                            ("unchecked", "stored by a release that read fewer names and headers"),
                        ],
                        default="file",
                        max_length=10,
                    ),
                ),
                (
                    "drift_s",
                    models.FloatField(
                        default=0, help_text="Added to its start for clock drift. Null if a person set it.", null=True
                    ),
                ),
                (
                    "piece_offset_s",
                    models.FloatField(
                        blank=True,
                        help_text="For a later piece that the file itself times: how long after its start.",
                        null=True,
                    ),
                ),
                (
                    "log_pods",
                    models.TextField(blank=True, help_text="As the log has them. They are no expert's verdict."),
                ),
                ("log_notes", models.TextField(blank=True)),
            ],
            options={
                "ordering": ["recording_id", "start_s"],
            },
        ),
        migrations.CreateModel(
            name="SegmentChange",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("version", models.PositiveIntegerField(help_text="The recording's `segments_version` after it.")),
                ("change_id", models.UUIDField(default=uuid.uuid4, unique=True)),
                (
                    "action",
                    models.CharField(
                        choices=[
                            ("cut", "Cut"),
                            ("join", "Join"),
                            ("fill", "Fill"),
                            ("replace", "Replace"),
                            ("undo", "Undo"),
                        ],
                        max_length=10,
                    ),
                ),
                (
                    "source",
                    models.CharField(
                        blank=True, db_index=True, help_text="Such as the import that made it.", max_length=100
                    ),
                ),
                ("made_at", models.DateTimeField(auto_now_add=True)),
                ("undoes", models.UUIDField(blank=True, null=True)),
                ("before", models.JSONField()),
                ("after", models.JSONField()),
                (
                    "former_year",
                    models.PositiveSmallIntegerField(blank=True, help_text="The recording's, before it.", null=True),
                ),
            ],
        ),
        migrations.RemoveConstraint(
            model_name="channelstation",
            name="one_station_per_channel",
        ),
        migrations.AddField(
            model_name="recording",
            name="segments_version",
            field=models.PositiveIntegerField(
                db_default=0, default=0, help_text="How often its segments have been cut, joined or filled in."
            ),
        ),
        migrations.AlterField(
            model_name="recording",
            name="start_source",
            field=models.CharField(
                choices=[
                    ("file", "as the file states it"),
                    ("person", "set or shifted by a person"),
                    ("typed", "typed in for one segment, or read from a logbook"),
                    ("unchecked", "stored by a release that read fewer names and headers"),
                ],
                default="file",
                max_length=10,
            ),
        ),
        migrations.AddField(
            model_name="segment",
            name="recording",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="segments",
                to="recordings.recording",
            ),
        ),
        migrations.AddField(
            model_name="channelstation",
            name="segment",
            field=models.ForeignKey(
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="stations",
                to="recordings.segment",
            ),
        ),
        migrations.AddConstraint(
            model_name="channelstation",
            constraint=models.UniqueConstraint(fields=("segment", "channel"), name="one_station_per_segment_channel"),
        ),
        migrations.AddField(
            model_name="segmentchange",
            name="editor",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to=settings.AUTH_USER_MODEL,
            ),
        ),
        migrations.AddField(
            model_name="segmentchange",
            name="recording",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="segment_changes", to="recordings.recording"
            ),
        ),
        migrations.AddIndex(
            model_name="segment",
            index=models.Index(fields=["starts_at"], name="recordings__starts__e022d1_idx"),
        ),
        migrations.AddConstraint(
            model_name="segment",
            constraint=models.UniqueConstraint(fields=("recording", "start_s"), name="one_segment_per_start"),
        ),
        migrations.AddConstraint(
            model_name="segment",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("date", None), ("precision", "second"), ("starts_at__isnull", False)),
                    models.Q(("date__isnull", False), ("precision__in", ["day", "month", "year"]), ("starts_at", None)),
                    models.Q(("date", None), ("precision", ""), ("starts_at", None)),
                    _connector="OR",
                ),
                name="start_fits_precision",
            ),
        ),
    ]
