"""Room for calls, and for the detector's boxes among people's."""

from django.conf import settings
from django.db import migrations, models
from django.utils import timezone


class Migration(migrations.Migration):
    dependencies = [("calls", "0001_initial"), ("recordings", "0002_starts_and_uploads")]

    operations = [
        migrations.RemoveIndex("annotation", "calls_annot_recordi_bcb661_idx"),
        migrations.RemoveIndex("annotation", "calls_annot_label_i_58a789_idx"),
        migrations.RemoveIndex("annotation", "calls_annot_author__916e20_idx"),
        migrations.RemoveIndex("annotation", "calls_annot_status_28f4ba_idx"),
        migrations.RemoveIndex("annotation", "annotations_in_list_order"),
        migrations.CreateModel(
            "Call",
            [
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("channel", models.PositiveSmallIntegerField(default=1)),
                ("start_s", models.FloatField()),
                ("end_s", models.FloatField()),
                ("low_hz", models.FloatField(blank=True, null=True)),
                ("high_hz", models.FloatField(blank=True, null=True)),
                (
                    "recording",
                    models.ForeignKey(
                        db_index=False, on_delete=models.CASCADE, related_name="calls", to="recordings.recording"
                    ),
                ),
                (
                    "lead",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        help_text="The box whose bounds and label stand. Its id is the call's address.",
                        on_delete=models.DO_NOTHING,
                        related_name="+",
                        to="calls.annotation",
                        to_field="uuid",
                    ),
                ),
                (
                    "label",
                    models.ForeignKey(
                        blank=True,
                        db_index=False,
                        null=True,
                        on_delete=models.PROTECT,
                        related_name="calls",
                        to="vocabulary.label",
                    ),
                ),
                ("unsure", models.BooleanField(default=False)),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("unverified", "Unverified"),
                            ("verified", "Verified"),
                            ("uncertain", "Uncertain"),
                            ("rejected", "Rejected"),
                            ("proposed", "Proposed"),
                            ("dismissed", "Dismissed"),
                            ("covered", "inside a person's longer box"),
                            ("gone", "no box is left"),
                        ],
                        default="gone",
                        max_length=10,
                    ),
                ),
                ("score", models.FloatField(blank=True, help_text="The best that a detector gave it.", null=True)),
                (
                    "twin_of",
                    models.UUIDField(
                        blank=True, help_text="The address of the same sound on another channel.", null=True
                    ),
                ),
                ("key", models.CharField(help_text="The sound_key of its bounds.", max_length=24)),
                (
                    "cursor",
                    models.BigIntegerField(default=0, help_text="The recording's count of changes at this one's last."),
                ),
            ],
        ),
        migrations.AddField(
            "annotation", "call", models.ForeignKey("calls.call", models.CASCADE, null=True, related_name="boxes")
        ),
        migrations.AddField("annotation", "source", models.CharField(max_length=40, null=True)),
        migrations.AddField(
            "annotation",
            "kind",
            models.CharField(
                choices=[
                    ("drawn", "Drawn"),
                    ("accepted", "drawn by accepting a proposal"),
                    ("imported", "Imported"),
                    ("detected", "Detected"),
                ],
                default="drawn",
                max_length=10,
            ),
        ),
        migrations.AddField(
            "annotation",
            "pinned",
            models.BooleanField(default=False, help_text="An expert has said which call it belongs to."),
        ),
        migrations.AddField("annotation", "judged_at", models.DateTimeField(blank=True, null=True)),
        migrations.AddField(
            "annotation",
            "score",
            models.FloatField(blank=True, help_text="From 0 to 1. Only a detector's box has one.", null=True),
        ),
        migrations.AddField(
            "annotation",
            "scored_by",
            models.BigIntegerField(blank=True, help_text="The trained model, if it was one.", null=True),
        ),
        migrations.AddField(
            "opinion", "withdrawn", models.BooleanField(default=False, help_text="A dismissal that was taken back.")
        ),
        migrations.AddField(
            "exemplar",
            "label",
            models.ForeignKey(
                help_text="What it was chosen as.",
                null=True,
                on_delete=models.SET_NULL,
                related_name="+",
                to="vocabulary.label",
            ),
        ),
        migrations.AddField(
            "exemplar",
            "chosen_by",
            models.ForeignKey(
                blank=True, null=True, on_delete=models.PROTECT, related_name="+", to=settings.AUTH_USER_MODEL
            ),
        ),
        migrations.AddField("exemplar", "chosen_at", models.DateTimeField(default=timezone.now)),
        migrations.AddField(
            "changecounter",
            "followed",
            models.BigIntegerField(default=0, help_text="The count up to which derived rows have caught up."),
        ),
    ]
