from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("detection", "0004_runs_and_file_labels"),
    ]

    operations = [
        migrations.AddField(
            model_name="coverage",
            name="whole",
            field=models.BooleanField(
                default=True, help_text="Otherwise rows are missing, so its silence shows nothing."
            ),
        ),
    ]
