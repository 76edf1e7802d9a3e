"""A job's priority now says which queue it is on."""

from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [migrations.swappable_dependency(settings.AUTH_USER_MODEL), ("jobs", "0001_initial")]

    operations = [
        migrations.RemoveIndex("job", "jobs_job_state_6a1de2_idx"),
        migrations.AddField(
            "job",
            "priority",
            models.PositiveSmallIntegerField(
                choices=[
                    (0, "a moment's work that an annotator is waiting for"),
                    (1, "the first rounds for a player who has none"),
                    (2, "a moment's work that anybody else is waiting for"),
                    (3, "what follows from a change, and mail"),
                    (4, "work of seconds that a person asked for, such as an upload"),
                    (5, "the first look at a recording that came alone, or at new references"),
                    (6, "work of minutes that a person asked for, such as a study"),
                    (7, "what nobody is waiting for"),
                    (8, "what can wait for the backlog"),
                ],
                default=7,
            ),
        ),
        migrations.RunSQL(
            "UPDATE jobs_job SET priority = "
            "CASE WHEN queue = 'interactive' THEN 0 WHEN task = 'recordings.upload' THEN 4 ELSE 6 END",
            "",
        ),
        migrations.AlterField("job", "queue", models.CharField(max_length=20, default="bulk")),
        migrations.RemoveField("job", "queue"),
        migrations.AddIndex(
            model_name="job",
            index=models.Index(fields=["state", "priority", "id"], name="jobs_job_state_bbaf0d_idx"),
        ),
    ]
