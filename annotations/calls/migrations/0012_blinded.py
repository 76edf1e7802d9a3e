from django.db import migrations, models


class Migration(migrations.Migration):
    """Renames a field in Python alone. Its column and its index stay."""

    dependencies = [("calls", "0011_drop_followed")]

    operations = [
        migrations.SeparateDatabaseAndState(
            state_operations=[
                migrations.RemoveIndex("changecounter", "sealed_recordings"),
                migrations.RenameField("changecounter", "sealed", "blinded"),
                migrations.AlterField(
                    "changecounter",
                    "blinded",
                    models.BooleanField(
                        default=False,
                        db_default=False,
                        db_column="sealed",
                        help_text="See `annotations.calls.saving.blinding`.",
                    ),
                ),
                migrations.AddIndex(
                    "changecounter",
                    models.Index(fields=["recording"], condition=models.Q(blinded=True), name="sealed_recordings"),
                ),
                migrations.AlterField(
                    "opinion",
                    "blind",
                    models.BooleanField(
                        default=False, db_default=False, help_text="Given while its recording was blinded."
                    ),
                ),
            ]
        )
    ]
