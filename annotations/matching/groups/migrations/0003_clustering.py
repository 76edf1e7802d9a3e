from django.db import migrations, models


class Migration(migrations.Migration):
    """Renames a model in Python alone. Its table and the column that names it stay."""

    dependencies = [("groups", "0002_own_labels_and_offers")]

    operations = [
        migrations.SeparateDatabaseAndState(
            state_operations=[
                migrations.AlterModelTable("sorting", "groups_sorting"),
                migrations.RenameModel("Sorting", "Clustering"),
                migrations.RenameField("group", "sorting", "clustering"),
                migrations.AlterField(
                    "group",
                    "clustering",
                    models.ForeignKey(
                        "groups.clustering", models.CASCADE, related_name="groups", db_column="sorting_id"
                    ),
                ),
                migrations.AlterField(
                    "clustering",
                    "collection",
                    models.OneToOneField(
                        "recordings.collection",
                        models.CASCADE,
                        primary_key=True,
                        serialize=False,
                        related_name="clustering",
                    ),
                ),
            ]
        )
    ]
