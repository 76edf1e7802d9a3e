"""Hours know their usable sound, and encounters their population and where their sound lies."""

import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("presence", "0002_runs_and_file_labels"),
        ("recordings", "0007_usable_sound"),
    ]

    operations = [
        migrations.AddField(
            model_name="bout",
            name="anchor",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="recordings.recording",
            ),
        ),
        migrations.AddField(
            model_name="bout",
            name="anchor_channel",
            field=models.PositiveSmallIntegerField(default=1),
        ),
        migrations.AddField(
            model_name="bout",
            name="anchor_s",
            field=models.FloatField(default=0, help_text="When it starts, from the start of that recording."),
        ),
        migrations.AddField(
            model_name="bout",
            name="unmatched",
            field=models.PositiveIntegerField(default=0, help_text="Clear calls that match no type of any catalog."),
        ),
        migrations.AddField(
            model_name="bout",
            name="unmatched_fit",
            field=models.FloatField(default=0, help_text="The summed confidence of their likeliest types."),
        ),
        migrations.AddField(
            model_name="encounter",
            name="anchor",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="recordings.recording",
            ),
        ),
        migrations.AddField(
            model_name="encounter",
            name="anchor_channel",
            field=models.PositiveSmallIntegerField(default=1),
        ),
        migrations.AddField(
            model_name="encounter",
            name="anchor_s",
            field=models.FloatField(default=0, help_text="When it starts, from the start of that recording."),
        ),
        migrations.AddField(
            model_name="encounter",
            name="likely_ecotype",
            field=models.CharField(
                blank=True, help_text="An expert's, or else the one that the calls make likely.", max_length=60
            ),
        ),
        migrations.AddField(
            model_name="encounter",
            name="other_whales",
            field=models.FloatField(blank=True, help_text="The chance that they are of no catalog.", null=True),
        ),
        migrations.AddField(
            model_name="encounter",
            name="unmatched",
            field=models.PositiveIntegerField(default=0, help_text="Clear calls that match no type of any catalog."),
        ),
        migrations.AddField(
            model_name="encounter",
            name="unmatched_fit",
            field=models.FloatField(default=0, help_text="The summed confidence of their likeliest types."),
        ),
        migrations.AddField(
            model_name="hour",
            name="undecided",
            field=models.BooleanField(
                default=False, help_text="It holds hidden work, or a sound that nobody has named."
            ),
        ),
        migrations.AddField(
            model_name="hour",
            name="usable_s",
            field=models.FloatField(default=0, help_text="In which a call could have been heard."),
        ),
        migrations.AddField(
            model_name="hour",
            name="usable_spans",
            field=models.JSONField(default=list, help_text="In seconds from the start of the hour."),
        ),
        migrations.AlterField(
            model_name="encounter",
            name="types",
            field=models.JSONField(
                default=dict, help_text="By `CallKind.key`: people's, the machine's, its confidence."
            ),
        ),
        migrations.AlterField(
            model_name="hour",
            name="annotated_s",
            field=models.FloatField(help_text="Usable, and fully annotated."),
        ),
        migrations.AlterField(
            model_name="hour",
            name="examined_s",
            field=models.FloatField(help_text="Usable, and scanned or fully annotated."),
        ),
    ]
