"""Annotations are called boxes."""

from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("calls", "0004_boxes"), ("studies", "0002_hold_out_days")]

    operations = [
        migrations.RemoveConstraint("studyinput", "one_input_per_call"),
        migrations.RenameField("studyinput", "annotation", "box"),
        migrations.AddConstraint(
            model_name="studyinput",
            constraint=models.UniqueConstraint(fields=("study", "box"), name="one_input_per_call"),
        ),
    ]
