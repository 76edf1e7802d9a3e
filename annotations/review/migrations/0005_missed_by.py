from django.apps.registry import Apps
from django.db import migrations, models
from django.db.backends.base.schema import BaseDatabaseSchemaEditor as Editor


def have_listings_made_again(apps: Apps, editor: Editor) -> None:
    listed = apps.get_model("review.Listing").objects.values("call__recording")
    apps.get_model("calls.ChangeCounter").objects.filter(recording__in=listed).update(followed=0)


class Migration(migrations.Migration):
    dependencies = [("review", "0004_campaigns")]

    operations = [
        migrations.AddField(
            "listing",
            "missed_by",
            models.JSONField(db_default=[], default=list, help_text="The ids of those of them who drew no box."),
        ),
        migrations.RunPython(have_listings_made_again, migrations.RunPython.noop),
    ]
