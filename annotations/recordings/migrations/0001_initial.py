import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("vocabulary", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Station",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=100, unique=True)),
            ],
            options={
                "ordering": ["name"],
            },
        ),
        migrations.CreateModel(
            name="StorageFolder",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=200, unique=True)),
                ("location", models.TextField(help_text="Absolute, or relative to the site's home folder.")),
            ],
        ),
        migrations.CreateModel(
            name="Collection",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=120, unique=True)),
                ("description", models.TextField(blank=True)),
                ("credit", models.TextField(blank=True)),
                ("licence", models.CharField(blank=True, max_length=200)),
                ("time_zone", models.CharField(default="UTC", max_length=64)),
                ("private", models.BooleanField(default=False)),
                ("simulated", models.BooleanField(default=False)),
                (
                    "station_names",
                    models.JSONField(blank=True, default=list, help_text="By channel, for new recordings."),
                ),
                ("catalogs", models.ManyToManyField(blank=True, related_name="collections", to="vocabulary.catalog")),
                (
                    "clips_of",
                    models.OneToOneField(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="clips",
                        to="vocabulary.catalog",
                    ),
                ),
                (
                    "members",
                    models.ManyToManyField(blank=True, related_name="collections", to=settings.AUTH_USER_MODEL),
                ),
            ],
            options={
                "ordering": ["name"],
            },
        ),
        migrations.CreateModel(
            name="Recording",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=255)),
                ("path", models.TextField()),
                ("sha256", models.CharField(db_index=True, max_length=64)),
                ("frames", models.BigIntegerField()),
                ("rate", models.PositiveIntegerField()),
                ("channels", models.PositiveSmallIntegerField()),
                ("duration_s", models.FloatField()),
                ("damage", models.TextField(blank=True)),
                (
                    "decoded",
                    models.BooleanField(
                        default=False, help_text="Read from a working copy, as the file cannot be sought."
                    ),
                ),
                ("starts_at", models.DateTimeField(blank=True, null=True)),
                (
                    "start_is_local",
                    models.BooleanField(default=False, help_text="The start was read in the collection's time zone."),
                ),
                ("year", models.PositiveSmallIntegerField(blank=True, null=True)),
                ("tape", models.CharField(blank=True, max_length=20)),
                ("side", models.CharField(blank=True, max_length=1)),
                (
                    "place",
                    models.CharField(
                        blank=True, help_text="Sorts the files of a series into their order.", max_length=500
                    ),
                ),
                ("added_at", models.DateTimeField(auto_now_add=True)),
                ("deleted", models.BooleanField(default=False)),
                (
                    "collection",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="recordings",
                        to="recordings.collection",
                    ),
                ),
                (
                    "storage",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="recordings",
                        to="recordings.storagefolder",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="ChannelStation",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("channel", models.PositiveSmallIntegerField()),
                (
                    "recording",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="stations", to="recordings.recording"
                    ),
                ),
                (
                    "station",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="channels", to="recordings.station"
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("recording", "channel"), name="one_station_per_channel")
                ],
            },
        ),
        migrations.AddIndex(
            model_name="recording",
            index=models.Index(fields=["collection", "place", "id"], name="recordings__collect_b80e50_idx"),
        ),
        migrations.AddIndex(
            model_name="recording",
            index=models.Index(fields=["starts_at"], name="recordings__starts__993005_idx"),
        ),
    ]
