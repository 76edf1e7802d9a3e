"""Forget what was concluded under the former rules, and tie each encounter to its sound."""

from typing import Any

from django.db import migrations, models


def forget_conclusions(apps: Any, schema_editor: Any) -> None:
    """Until the workers have been round, every hour is unexamined and no pod is guessed."""
    for name in ("Count", "Bout"):
        apps.get_model("presence", name).objects.all().delete()
    apps.get_model("presence.Hour").objects.update(usable_s=models.F("recorded_s"), examined_s=0, annotated_s=0)
    apps.get_model("presence.Encounter").objects.update(
        guesses=[], likely_pods=models.F("pods"), likely_ecotype=models.F("ecotype")
    )


def anchor_encounters(apps: Any, schema_editor: Any) -> None:
    """Each to the file that holds its start, if that is still there."""
    encounters = apps.get_model("presence.Encounter").objects
    links = apps.get_model("recordings.ChannelStation").objects.filter(recording__deleted=False)
    for pk, station, collection, start in list(encounters.values_list("pk", "station", "collection", "starts_at")):
        here = links.filter(station=station, recording__collection=collection, recording__starts_at__lte=start)
        if link := here.select_related("recording").order_by("-recording__starts_at", "channel").first():
            offset_s = (start - link.recording.starts_at).total_seconds()
            if offset_s <= link.recording.duration_s:
                encounters.filter(pk=pk).update(anchor=link.recording, anchor_channel=link.channel, anchor_s=offset_s)


class Migration(migrations.Migration):
    dependencies = [("calls", "0008_opinion_blind"), ("presence", "0003_evidence")]

    operations = [
        migrations.RunPython(forget_conclusions, migrations.RunPython.noop),
        migrations.RunPython(anchor_encounters, migrations.RunPython.noop),
    ]
