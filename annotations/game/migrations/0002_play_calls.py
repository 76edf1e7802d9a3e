"""What pointed at a box or a proposal already holds the id of its call."""

from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("calls", "0003_group_boxes"), ("game", "0001_initial")]

    operations = [
        migrations.RemoveConstraint("puzzle", "puzzle_is_of_one_call"),
        migrations.RemoveField("puzzle", "proposal"),
        migrations.RenameField("puzzle", "annotation", "call"),
        migrations.AlterField(
            "puzzle", "call", models.OneToOneField(on_delete=models.CASCADE, related_name="puzzle", to="calls.call")
        ),
        migrations.AlterField(
            "lineup",
            "known",
            models.ForeignKey(blank=True, null=True, on_delete=models.CASCADE, related_name="+", to="calls.call"),
        ),
        migrations.AlterField(
            "round",
            "known",
            models.ForeignKey(blank=True, null=True, on_delete=models.SET_NULL, related_name="+", to="calls.call"),
        ),
        migrations.AlterField(
            "round",
            "left",
            models.ForeignKey(blank=True, null=True, on_delete=models.SET_NULL, related_name="+", to="calls.call"),
        ),
        migrations.AlterField(
            "round",
            "right",
            models.ForeignKey(blank=True, null=True, on_delete=models.SET_NULL, related_name="+", to="calls.call"),
        ),
    ]
