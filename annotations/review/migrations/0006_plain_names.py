from django.db import migrations, models


class Migration(migrations.Migration):
    """Renames three models in Python alone. Their tables stay."""

    dependencies = [("review", "0005_missed_by")]

    operations = [
        migrations.SeparateDatabaseAndState(
            state_operations=[
                migrations.AlterModelTable("waiting", "review_waiting"),
                migrations.RenameModel("Waiting", "ReviewQueueItem"),
                migrations.AlterModelTable("listing", "review_listing"),
                migrations.RenameModel("Listing", "CampaignCall"),
                migrations.AlterModelTable("reading", "review_reading"),
                migrations.RenameModel("Reading", "LabelOutcome"),
                migrations.AlterField(
                    "reviewqueueitem",
                    "call",
                    models.OneToOneField(
                        "calls.call", models.CASCADE, primary_key=True, serialize=False, related_name="queue_item"
                    ),
                ),
                migrations.AlterField(
                    "campaigncall", "call", models.ForeignKey("calls.call", models.CASCADE, related_name="in_campaigns")
                ),
                migrations.AlterField(
                    "labeloutcome",
                    "box",
                    models.OneToOneField(
                        "calls.box", models.CASCADE, primary_key=True, serialize=False, related_name="label_outcome"
                    ),
                ),
            ]
        )
    ]
