import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("calls", "0010_drop_pinned"),
        ("exchange", "0004_runs_and_file_labels"),
        ("presence", "0004_count_again"),
    ]

    operations = [
        migrations.AddField(
            model_name="origin",
            name="version",
            field=models.PositiveIntegerField(db_default=1, default=1, help_text="Its box's, as imports have left it."),
        ),
        migrations.CreateModel(
            name="Repeat",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "batch",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="repeats", to="exchange.batch"
                    ),
                ),
                (
                    "box",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="calls.box",
                    ),
                ),
                (
                    "file_label",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="presence.filelabel",
                    ),
                ),
            ],
        ),
    ]
