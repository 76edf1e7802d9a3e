from django.db import migrations, models


class Migration(migrations.Migration):
    """Renames a field in Python alone. Its columns stay."""

    dependencies = [("matching", "0005_neighbours")]

    operations = [
        migrations.SeparateDatabaseAndState(
            state_operations=[
                migrations.RenameField("prediction", "edition", "reference_version"),
                migrations.AlterField(
                    "prediction",
                    "reference_version",
                    models.CharField(
                        max_length=24, db_column="edition", help_text="Their version, which changes far more seldom."
                    ),
                ),
                migrations.RenameField("predictedrecording", "edition", "reference_version"),
                migrations.AlterField(
                    "predictedrecording", "reference_version", models.CharField(max_length=24, db_column="edition")
                ),
            ]
        )
    ]
