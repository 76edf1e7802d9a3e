"""Annotations, now that the detector's are among them, are called boxes."""

from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("recordings", "0002_starts_and_uploads"),
        ("vocabulary", "0002_one_catalog_per_name"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
        ("calls", "0003_group_boxes"),
        ("detection", "0003_drop_proposals"),
        ("matching", "0003_drop_results_of_boxes"),
        ("review", "0002_drop_rows_of_boxes"),
        ("studies", "0002_hold_out_days"),
    ]

    operations = [
        migrations.DeleteModel("Presence"),
        migrations.RemoveField("annotation", "cursor"),
        migrations.RenameModel("Annotation", "Box"),
        migrations.AlterField(
            "box", "call", models.ForeignKey(on_delete=models.CASCADE, related_name="boxes", to="calls.call")
        ),
        migrations.AlterField(
            "box",
            "source",
            models.CharField(help_text="Shared by the boxes of one person, detector or import.", max_length=40),
        ),
        migrations.RemoveConstraint("revision", "one_revision_per_version"),
        migrations.RenameField("revision", "annotation", "box"),
        migrations.RenameField("opinion", "annotation", "box"),
        migrations.RenameField("exemplar", "annotation", "box"),
        migrations.CreateModel(
            name="MergedLabel",
            fields=[
                ("id", models.BigIntegerField(primary_key=True, serialize=False)),
                ("name", models.TextField()),
            ],
        ),
        migrations.CreateModel(
            name="Viewer",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("start_s", models.FloatField(blank=True, null=True)),
                ("end_s", models.FloatField(blank=True, null=True)),
                ("seen_at", models.DateTimeField()),
            ],
        ),
        migrations.AlterModelOptions(
            name="box",
            options={"verbose_name_plural": "boxes"},
        ),
        migrations.AlterField(
            model_name="box",
            name="author",
            field=models.ForeignKey(
                blank=True,
                db_index=False,
                null=True,
                on_delete=models.PROTECT,
                related_name="boxes",
                to=settings.AUTH_USER_MODEL,
            ),
        ),
        migrations.AlterField(
            model_name="box",
            name="label",
            field=models.ForeignKey(
                blank=True,
                db_index=False,
                null=True,
                on_delete=models.PROTECT,
                related_name="boxes",
                to="vocabulary.label",
            ),
        ),
        migrations.AlterField(
            model_name="box",
            name="pods",
            field=models.ManyToManyField(blank=True, related_name="boxes", to="vocabulary.pod"),
        ),
        migrations.AlterField(
            model_name="box",
            name="recording",
            field=models.ForeignKey(on_delete=models.PROTECT, related_name="boxes", to="recordings.recording"),
        ),
        migrations.AlterField(
            model_name="opinion",
            name="source",
            field=models.CharField(
                choices=[
                    ("typed", "Typed"),
                    ("suggestion", "accepted suggestion"),
                    ("import", "Import"),
                    ("game", "Game"),
                    ("verdict", "expert verdict"),
                    ("dismissal", "Dismissal"),
                ],
                max_length=10,
            ),
        ),
        migrations.AlterField(
            model_name="revision",
            name="action",
            field=models.CharField(
                choices=[
                    ("drawn", "Drawn"),
                    ("imported", "Imported"),
                    ("changed", "Changed"),
                    ("deleted", "Deleted"),
                    ("restored", "Restored"),
                    ("verdict", "Verdict"),
                    ("dismissed", "Dismissed"),
                    ("reopened", "Reopened"),
                    ("joined", "Joined"),
                    ("parted", "Parted"),
                ],
                max_length=10,
            ),
        ),
        migrations.AddIndex(
            model_name="box",
            index=models.Index(
                condition=models.Q(("label__isnull", False)), fields=["label", "id"], name="boxes_by_label"
            ),
        ),
        migrations.AddIndex(
            model_name="box",
            index=models.Index(
                condition=models.Q(("author__isnull", False)), fields=["author", "id"], name="boxes_by_author"
            ),
        ),
        migrations.AddIndex(
            model_name="box",
            index=models.Index(
                condition=models.Q(("deleted", False), ("score", None)),
                fields=["id", "recording", "status", "updated_at", "start_s", "end_s", "channel"],
                name="annotations_in_list_order",
            ),
        ),
        migrations.AddIndex(
            model_name="call",
            index=models.Index(fields=["recording", "start_s"], name="calls_call_recordi_203d57_idx"),
        ),
        migrations.AddIndex(
            model_name="call",
            index=models.Index(fields=["recording", "cursor"], name="calls_call_recordi_8c20d6_idx"),
        ),
        migrations.AddIndex(
            model_name="call",
            index=models.Index(
                condition=models.Q(("label__isnull", False)), fields=["label", "status", "id"], name="calls_by_label"
            ),
        ),
        migrations.AddIndex(
            model_name="call",
            index=models.Index(fields=["status", "id"], name="calls_call_status_926c6b_idx"),
        ),
        migrations.AddIndex(
            model_name="call",
            index=models.Index(
                condition=models.Q(("status__in", ("unverified", "verified", "uncertain")), ("twin_of", None)),
                fields=["-recording", "id", "label", "status"],
                name="annotated_calls",
            ),
        ),
        migrations.AddIndex(
            model_name="box",
            index=models.Index(
                condition=models.Q(("deleted", False), ("score", None)),
                fields=["recording"],
                name="annotations_by_recording",
            ),
        ),
        migrations.AddConstraint(
            model_name="revision",
            constraint=models.UniqueConstraint(fields=("box", "version"), name="one_revision_per_version"),
        ),
        migrations.AddField(
            model_name="mergedlabel",
            name="into",
            field=models.ForeignKey(on_delete=models.CASCADE, related_name="+", to="vocabulary.label"),
        ),
        migrations.AddField(
            model_name="viewer",
            name="person",
            field=models.ForeignKey(on_delete=models.CASCADE, related_name="+", to=settings.AUTH_USER_MODEL),
        ),
        migrations.AddField(
            model_name="viewer",
            name="recording",
            field=models.ForeignKey(on_delete=models.CASCADE, related_name="viewers", to="recordings.recording"),
        ),
        migrations.AddConstraint(
            model_name="viewer",
            constraint=models.UniqueConstraint(fields=("recording", "person"), name="one_view_per_person"),
        ),
    ]
