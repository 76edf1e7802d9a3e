from django.db import migrations, models

CHOICES = [("days", "Whole days, where they are known"), ("calls", "Single calls, as in the paper")]


class Migration(migrations.Migration):
    dependencies = [("studies", "0001_initial")]

    operations = [
        # The studies that exist held out single calls.
        migrations.AddField("study", "hold_out", models.CharField(choices=CHOICES, default="calls", max_length=5)),
        migrations.AlterField("study", "hold_out", models.CharField(choices=CHOICES, default="days", max_length=5)),
        migrations.AddField("studyinput", "day", models.CharField(blank=True, max_length=120)),
    ]
