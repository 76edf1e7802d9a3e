"""A pin says which boxes an expert put together, so it outlasts a blind campaign's parting them."""

from django.apps.registry import Apps
from django.db import migrations, models
from django.db.backends.base.schema import BaseDatabaseSchemaEditor as Editor
from django.db.models import OuterRef, Subquery


def pin_boxes(apps: Apps, editor: Editor) -> None:
    lead = apps.get_model("calls.Call").objects.filter(pk=OuterRef("call")).values("lead")
    apps.get_model("calls.Box").objects.filter(pinned=True).update(pin=Subquery(lead))


def unpin_boxes(apps: Apps, editor: Editor) -> None:
    apps.get_model("calls.Box").objects.exclude(pin=None).update(pinned=True)


class Migration(migrations.Migration):
    dependencies = [("calls", "0008_opinion_blind"), ("vocabulary", "0003_species")]

    operations = [
        migrations.AddField(
            "box",
            "pin",
            models.UUIDField(
                blank=True,
                help_text="An expert's word: boxes with one pin are one call, and with two never.",
                null=True,
            ),
        ),
        migrations.AddField(
            "revision",
            "former_pins",
            models.JSONField(blank=True, help_text="Of a join or parting, by box, for its undo.", null=True),
        ),
        migrations.RunPython(pin_boxes, unpin_boxes),
    ]
