"""The changes that the pipeline has still to follow."""

import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("jobs", "0003_checkpoints"),
        ("recordings", "0009_doubtful_starts"),
    ]

    operations = [
        migrations.CreateModel(
            name="PendingChange",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "change",
                    models.CharField(
                        choices=[
                            ("new", "it was added, or its file has grown"),
                            ("calls", "a call has changed, or more is known of one or of the recording"),
                            (
                                "clock",
                                "its start, stations, collection, deletion, usable sound or examined time has changed",
                            ),
                            ("rebuild", "all that is derived from its calls is to be made again"),
                        ],
                        max_length=10,
                    ),
                ),
                (
                    "cursor",
                    models.BigIntegerField(default=0, help_text="The calls with at least this cursor have changed."),
                ),
                ("after_call", models.BigIntegerField(default=0, help_text="Those up to this id are done already.")),
                (
                    "priority",
                    models.PositiveSmallIntegerField(
                        choices=[
                            (0, "a moment's work that an annotator is waiting for"),
                            (1, "the first rounds for a player who has none"),
                            (2, "a moment's work that anybody else is waiting for"),
                            (3, "what follows from a change, and mail"),
                            (4, "work of seconds that a person asked for, such as an upload"),
                            (5, "the first look at a recording that came alone, or at new references"),
                            (6, "work of minutes that a person asked for, such as a study"),
                            (7, "what nobody is waiting for"),
                            (8, "what can wait for the backlog"),
                        ]
                    ),
                ),
                ("failed_step", models.CharField(blank=True, max_length=60)),
                (
                    "job",
                    models.ForeignKey(
                        blank=True,
                        help_text="The one that took it last.",
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="jobs.job",
                    ),
                ),
                (
                    "recording",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="pending_changes",
                        to="recordings.recording",
                    ),
                ),
            ],
            options={
                "indexes": [models.Index(fields=["priority", "id"], name="recordings__priorit_776111_idx")],
            },
        ),
    ]
