from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("calls", "0004_boxes"),
        ("recordings", "0002_starts_and_uploads"),
        ("review", "0002_drop_rows_of_boxes"),
        ("vocabulary", "0002_one_catalog_per_name"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Reading",
            fields=[
                (
                    "box",
                    models.OneToOneField(
                        on_delete=models.CASCADE,
                        primary_key=True,
                        related_name="reading",
                        serialize=False,
                        to="calls.box",
                    ),
                ),
                ("suggestion_shown", models.BooleanField()),
                ("unit", models.BigIntegerField(help_text="The call, if another person has boxed it too.", null=True)),
                (
                    "judged",
                    models.BooleanField(help_text="Whether another person's verdict can be set beside the label."),
                ),
                (
                    "outcome",
                    models.CharField(
                        help_text="The call's verdict, or corrected, or waiting; empty if deleted.", max_length=10
                    ),
                ),
                ("at", models.DateTimeField()),
                (
                    "expert_label",
                    models.ForeignKey(
                        blank=True,
                        db_index=False,
                        help_text="Empty if rejected.",
                        null=True,
                        on_delete=models.CASCADE,
                        related_name="+",
                        to="vocabulary.label",
                    ),
                ),
                (
                    "label",
                    models.ForeignKey(
                        blank=True,
                        db_index=False,
                        null=True,
                        on_delete=models.CASCADE,
                        related_name="+",
                        to="vocabulary.label",
                    ),
                ),
                (
                    "person",
                    models.ForeignKey(
                        db_index=False, on_delete=models.CASCADE, related_name="+", to=settings.AUTH_USER_MODEL
                    ),
                ),
                ("recording", models.ForeignKey(on_delete=models.CASCADE, related_name="+", to="recordings.recording")),
            ],
            options={
                "indexes": [
                    models.Index(
                        condition=models.Q(("judged", True)),
                        fields=["person", "label", "expert_label", "suggestion_shown", "recording"],
                        name="judged_readings",
                    ),
                    models.Index(condition=models.Q(("unit__isnull", False)), fields=["unit"], name="shared_readings"),
                    models.Index(fields=["person", "-at", "-box", "outcome", "recording"], name="readings_by_person"),
                ],
            },
        ),
        migrations.CreateModel(
            name="Waiting",
            fields=[
                (
                    "call",
                    models.OneToOneField(
                        on_delete=models.CASCADE,
                        primary_key=True,
                        related_name="waiting",
                        serialize=False,
                        to="calls.call",
                    ),
                ),
                ("source", models.CharField(help_text="The basis of its label, or the detector.", max_length=10)),
                ("uncertain", models.BooleanField(help_text="An expert has looked, and could not say.")),
                ("played", models.BooleanField(help_text="The game has settled on a type.")),
                ("doubt", models.SmallIntegerField()),
                (
                    "call_type",
                    models.ForeignKey(
                        blank=True,
                        db_index=False,
                        null=True,
                        on_delete=models.SET_NULL,
                        related_name="+",
                        to="vocabulary.label",
                    ),
                ),
                (
                    "recording",
                    models.ForeignKey(
                        db_index=False, on_delete=models.CASCADE, related_name="+", to="recordings.recording"
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(fields=["uncertain", "-doubt", "call", "recording"], name="queue_all"),
                    models.Index(
                        fields=["call_type", "uncertain", "-doubt", "call", "recording", "source"], name="queue_by_type"
                    ),
                    models.Index(fields=["source", "uncertain", "-doubt", "call", "recording"], name="queue_by_source"),
                    models.Index(fields=["recording", "uncertain", "-doubt", "call"], name="queue_by_recording"),
                    models.Index(
                        condition=models.Q(("played", True)),
                        fields=["uncertain", "-doubt", "call"],
                        name="queue_played",
                    ),
                ],
            },
        ),
    ]
