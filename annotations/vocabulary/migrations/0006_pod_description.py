from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("vocabulary", "0005_description"),
    ]

    operations = [
        migrations.AddField(
            model_name="pod",
            name="description",
            field=models.TextField(blank=True, db_default="", default="", help_text="Shown to everybody."),
        ),
    ]
