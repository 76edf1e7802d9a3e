"""One row of features and one prediction for each call."""

from django.db import migrations, models
from django.utils import timezone


class Migration(migrations.Migration):
    dependencies = [("calls", "0002_add_calls"), ("matching", "0001_initial")]

    operations = [
        migrations.CreateModel(
            "Features",
            [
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
                        related_name="features",
                        serialize=False,
                        to="calls.call",
                    ),
                ),
                ("vector", models.BinaryField()),
                ("frames", models.BinaryField()),
                ("recording_number", models.BigIntegerField(default=0)),
                ("collection_number", models.BigIntegerField(default=0)),
                (
                    "reference_type",
                    models.ForeignKey(
                        blank=True, null=True, on_delete=models.SET_NULL, related_name="+", to="vocabulary.label"
                    ),
                ),
                ("search_code", models.PositiveIntegerField(blank=True, null=True)),
                (
                    "sequence",
                    models.BigIntegerField(db_index=True, default=0, help_text="The index counter at the last change."),
                ),
            ],
            options={"verbose_name_plural": "features"},
        ),
        migrations.CreateModel(
            "Prediction",
            [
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
                        related_name="prediction",
                        serialize=False,
                        to="calls.call",
                    ),
                ),
                ("scope", models.CharField(help_text="The stamp of the references that were ranked.", max_length=24)),
                ("edition", models.CharField(help_text="Their edition, which changes far more seldom.", max_length=24)),
                (
                    "call_type",
                    models.ForeignKey(
                        blank=True,
                        help_text="Empty for no good match.",
                        null=True,
                        on_delete=models.SET_NULL,
                        related_name="+",
                        to="vocabulary.label",
                    ),
                ),
                ("confidence", models.FloatField(default=0)),
                (
                    "suggestions",
                    models.JSONField(
                        default=list, help_text="Each type with its nearest reference, the likeliest first."
                    ),
                ),
            ],
        ),
    ]
