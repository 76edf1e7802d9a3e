import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("recordings", "0018_coverage_days"),
        ("threads", "0002_comments_of_a_box"),
    ]

    operations = [
        migrations.AlterField(
            model_name="notice",
            name="comment",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="+",
                to="threads.comment",
            ),
        ),
        migrations.AlterField(
            model_name="notice",
            name="reason",
            field=models.CharField(
                choices=[
                    ("mention", "mentioned you"),
                    ("reply", "replied to you"),
                    ("box", "commented on a call that you boxed"),
                    ("silent", "has gone silent"),
                    ("unusable", "gives no usable sound"),
                    ("back", "is back"),
                ],
                max_length=10,
            ),
        ),
        migrations.CreateModel(
            name="Outage",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "cause",
                    models.CharField(
                        blank=True, help_text="Why its sound is unusable. Empty if none came.", max_length=200
                    ),
                ),
                ("began_at", models.DateTimeField()),
                ("ended_at", models.DateTimeField(blank=True, null=True)),
                (
                    "deployment",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="recordings.deployment"
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="notice",
            name="outage",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="+",
                to="threads.outage",
            ),
        ),
        migrations.AddConstraint(
            model_name="outage",
            constraint=models.UniqueConstraint(
                condition=models.Q(("ended_at", None)), fields=("deployment",), name="one_open_outage"
            ),
        ),
    ]
