"""Take off the timeline the starts that lie in the future or come from a clock that was reset."""

from datetime import UTC, datetime, timedelta
from typing import Any
from zoneinfo import ZoneInfo

from django.db import migrations
from django.utils import timezone

# The rule of recordings.doubts, as it was when this was written.
RESETS = {1970: 365, 1980: 31, 2000: 31}
DAY = timedelta(days=1)


def doubt_starts(apps: Any, editor: Any) -> None:
    recordings = apps.get_model("recordings.Recording").objects.select_related("collection")
    doubts = dict.fromkeys(recordings.filter(starts_at__gt=timezone.now() + DAY), "it lies in the future")
    latest: dict[int, Any] = {}
    for each in recordings.filter(starts_at__lt=datetime(2003, 1, 1, tzinfo=UTC)).order_by("starts_at").iterator():
        before, latest[each.collection_id] = latest.get(each.collection_id), each
        if before and each.starts_at - before.starts_at <= 2 * DAY:
            is_reset = before in doubts
        else:
            since = {year: each.starts_at - datetime(year, 1, 1, tzinfo=UTC) for year in RESETS}
            is_reset = any(-DAY < since[year] < days * DAY for year, days in RESETS.items())
        if is_reset and each.start_source != "person":
            doubts[each] = "it looks like a clock that was reset"
    for each, doubt in doubts.items():
        stated = each.starts_at - timedelta(seconds=each.drift_s or 0)
        if each.start_is_local:
            stated = stated.astimezone(ZoneInfo(each.start_zone or each.collection.time_zone)).replace(tzinfo=None)
        held_back = {"offered_start": stated.isoformat(), "start_doubt": doubt, "start_source": "file"}
        recordings.filter(pk=each.pk).update(starts_at=None, year=None, start_is_local=False, drift_s=0, **held_back)


class Migration(migrations.Migration):
    dependencies = [("recordings", "0008_marks_doubts_and_positions")]

    operations = [migrations.RunPython(doubt_starts, migrations.RunPython.noop)]
