"""Proposals are boxes now, and scans wait in the job table."""

from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("detection", "0002_name_the_detector"), ("game", "0002_play_calls")]

    operations = [
        migrations.DeleteModel("ProposalDescription"),
        migrations.DeleteModel("Proposal"),
        migrations.RemoveIndex("scan", "detection_s_stage_de7c5f_idx"),
        migrations.RemoveField("scan", "changes"),
        migrations.RemoveField("scan", "requested_at"),
        migrations.RemoveField("scan", "turn"),
        migrations.RemoveField("scan", "typed_until"),
        migrations.RemoveField("scan", "typed_with"),
        migrations.AlterField(
            "scan",
            "stage",
            models.CharField(
                choices=[("finding", "Finding"), ("typing", "Typing"), ("done", "Done"), ("failed", "Failed")],
                db_index=True,
                default="finding",
                max_length=10,
            ),
        ),
    ]
