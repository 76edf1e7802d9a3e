import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("presence", "0004_count_again"),
        ("recordings", "0014_starts_of_segments"),
    ]

    operations = [
        migrations.AddField(
            model_name="bout",
            name="from_s",
            field=models.IntegerField(
                blank=True, help_text="With no hour: where it begins in that recording.", null=True
            ),
        ),
        migrations.AddField(
            model_name="bout",
            name="period",
            field=models.CharField(
                blank=True, help_text="With no hour: the day or the month, in ISO form.", max_length=10
            ),
        ),
        migrations.AddField(
            model_name="bout",
            name="recording",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="+",
                to="recordings.recording",
            ),
        ),
        migrations.AddField(
            model_name="count",
            name="from_s",
            field=models.IntegerField(
                blank=True, help_text="With no hour: where it begins in that recording.", null=True
            ),
        ),
        migrations.AddField(
            model_name="count",
            name="period",
            field=models.CharField(
                blank=True, help_text="With no hour: the day or the month, in ISO form.", max_length=10
            ),
        ),
        migrations.AddField(
            model_name="count",
            name="recording",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="+",
                to="recordings.recording",
            ),
        ),
        migrations.AddField(
            model_name="encounter",
            name="anchor_call_s",
            field=models.FloatField(blank=True, help_text="Its first call's start, in the anchor.", null=True),
        ),
        migrations.AddField(
            model_name="encounter",
            name="date",
            field=models.DateField(blank=True, null=True),
        ),
        migrations.AddField(
            model_name="encounter",
            name="first_s",
            field=models.FloatField(blank=True, help_text="Its bounds in the anchor.", null=True),
        ),
        migrations.AddField(
            model_name="encounter",
            name="gap_s",
            field=models.FloatField(blank=True, help_text="The silence that ended one when it was made.", null=True),
        ),
        migrations.AddField(
            model_name="encounter",
            name="held_s",
            field=models.FloatField(
                blank=True, help_text="A time in the segment whose clock those two follow.", null=True
            ),
        ),
        migrations.AddField(
            model_name="encounter",
            name="last_s",
            field=models.FloatField(blank=True, null=True),
        ),
        migrations.AddField(
            model_name="encounter",
            name="precision",
            field=models.CharField(
                blank=True,
                choices=[("second", "Second"), ("day", "Day"), ("month", "Month"), ("year", "Year"), ("", "Not known")],
                max_length=6,
            ),
        ),
        migrations.AddField(
            model_name="encounter",
            name="speed",
            field=models.FloatField(default=1),
        ),
        migrations.AddField(
            model_name="hour",
            name="from_s",
            field=models.IntegerField(
                blank=True, help_text="With no hour: where it begins in that recording.", null=True
            ),
        ),
        migrations.AddField(
            model_name="hour",
            name="period",
            field=models.CharField(
                blank=True, help_text="With no hour: the day or the month, in ISO form.", max_length=10
            ),
        ),
        migrations.AddField(
            model_name="hour",
            name="recording",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="+",
                to="recordings.recording",
            ),
        ),
        migrations.AlterField(
            model_name="bout",
            name="hour",
            field=models.BigIntegerField(blank=True, null=True),
        ),
        migrations.AlterField(
            model_name="count",
            name="hour",
            field=models.BigIntegerField(blank=True, null=True),
        ),
        migrations.AlterField(
            model_name="encounter",
            name="ends_at",
            field=models.DateTimeField(blank=True, null=True),
        ),
        migrations.AlterField(
            model_name="encounter",
            name="starts_at",
            field=models.DateTimeField(blank=True, null=True),
        ),
        migrations.AlterField(
            model_name="encounter",
            name="station",
            field=models.ForeignKey(
                blank=True,
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="+",
                to="recordings.station",
            ),
        ),
        migrations.AlterField(
            model_name="hour",
            name="hour",
            field=models.BigIntegerField(blank=True, null=True),
        ),
    ]
