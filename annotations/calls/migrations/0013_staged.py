from typing import Any

from django.db import migrations, models


def name_staged_rows(apps: Any, schema_editor: Any) -> None:
    """Give the named state to the rows of an import that was under way, so that they stay unseen until cleared away."""
    apps.get_model("calls", "Box").objects.filter(version=0).update(kind="staged", version=1)
    apps.get_model("calls", "Call").objects.filter(cursor__lt=0).update(status="staged", cursor=0)


def unname_staged_rows(apps: Any, schema_editor: Any) -> None:
    staged = apps.get_model("calls", "Box").objects.filter(kind="staged")
    staged.filter(score=None).update(kind="imported", version=0)
    staged.update(kind="detected", version=0)
    apps.get_model("calls", "Call").objects.filter(status="staged").update(status="gone", cursor=-1)


class Migration(migrations.Migration):
    dependencies = [
        ("calls", "0012_blinded"),
    ]

    operations = [
        migrations.AlterField(
            model_name="box",
            name="kind",
            field=models.CharField(
                choices=[
                    ("drawn", "Drawn"),
                    ("accepted", "drawn by accepting a proposal"),
                    ("imported", "Imported"),
                    ("detected", "Detected"),
                    ("staged", "stored by an import that has not finished"),
                ],
                default="drawn",
                max_length=10,
            ),
        ),
        migrations.AlterField(
            model_name="call",
            name="status",
            field=models.CharField(
                choices=[
                    ("unverified", "Unverified"),
                    ("verified", "Verified"),
                    ("uncertain", "Uncertain"),
                    ("rejected", "Rejected"),
                    ("proposed", "Proposed"),
                    ("dismissed", "Dismissed"),
                    ("covered", "inside a person's longer box"),
                    ("sealed", "people's work that a blind campaign hides from everybody else"),
                    ("gone", "no box is left"),
                    ("staged", "stored by an import that has not finished"),
                ],
                default="gone",
                max_length=10,
            ),
        ),
        migrations.RunPython(name_staged_rows, unname_staged_rows),
    ]
