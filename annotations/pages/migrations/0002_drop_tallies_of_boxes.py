"""These are derived, and workers make them again for calls."""

from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("recordings", "0002_starts_and_uploads"), ("pages", "0001_initial")]

    operations = [
        migrations.DeleteModel("AuthorTally"),
        migrations.DeleteModel("LabelTally"),
        migrations.DeleteModel("PodTally"),
        migrations.CreateModel(
            name="Breakdown",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "by",
                    models.CharField(choices=[("label", "Label"), ("author", "Author"), ("pod", "Pod")], max_length=10),
                ),
                ("key", models.BigIntegerField(help_text="The id of the label, the author or the pod.", null=True)),
                ("total", models.PositiveIntegerField()),
                ("verified", models.PositiveIntegerField()),
                ("newest", models.BigIntegerField(help_text="The id of a call to show as an example.")),
                ("newest_verified", models.BigIntegerField(null=True)),
                (
                    "recording",
                    models.ForeignKey(
                        db_index=False, on_delete=models.CASCADE, related_name="+", to="recordings.recording"
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(fields=["by", "key", "recording"], name="pages_break_by_6a73a3_idx"),
                    models.Index(fields=["recording", "by"], name="pages_break_recordi_7f5440_idx"),
                ],
            },
        ),
    ]
