from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("pages", "0004_year_shares"),
    ]

    operations = [
        migrations.CreateModel(
            name="Lab",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(blank=True, max_length=60)),
                ("about", models.TextField(blank=True, max_length=1000)),
                ("logo", models.BinaryField(default=bytes, help_text="A PNG.")),
                (
                    "logo_hash",
                    models.CharField(blank=True, help_text="Part of its address; empty with no logo.", max_length=16),
                ),
            ],
        ),
    ]
