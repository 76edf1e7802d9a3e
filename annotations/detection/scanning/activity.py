"""Where in a recording the detector hears orcas, less what people have said is none."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np
from django.db.models import Exists, OuterRef

from annotations.calls.choices import DEFAULT_THRESHOLD, CallStatus
from annotations.calls.models import Box, Call
from annotations.detection.models import Scan
from annotations.recordings.models import RecordingQuerySet

ACTIVITY_PARTS = 120


def count_activity(recordings: RecordingQuerySet) -> None:
    """Store how many of each scanned recording's orca calls a detector finds likely, and where they lie."""
    here = Call.objects.filter(recording__in=recordings)
    calls = here.without_twins().of_orcas().filter(score__gte=DEFAULT_THRESHOLD)
    # Those that a person's longer orca box holds back are still calls that the detector hears.
    calls |= here.filter(Exists(Box.objects.likely_orcas().filter(call=OuterRef("pk"))), status=CallStatus.COVERED)
    spans = defaultdict(list)
    for pk, start_s, end_s in calls.order_by("start_s").values_list("recording", "start_s", "end_s"):
        spans[pk].append((start_s, end_s))
    scans = Scan.objects.filter(recording__in=recordings)
    for pk, duration_s, count, stored in scans.values_list("pk", "recording__duration_s", "calls", "activity"):
        activity = _activity(spans[pk], duration_s) if spans[pk] else b""
        if (count, bytes(stored)) != (len(spans[pk]), activity):
            Scan.objects.filter(pk=pk).update(calls=len(spans[pk]), activity=activity)


def _activity(spans: Iterable[tuple[float, float]], duration_s: float) -> bytes:
    """The share of each part in which a call sounds on any channel. The least call makes it 1 of 255."""
    times_s, sounded_s = [0.0], [0.0]
    for start_s, end_s in spans:
        if end_s > (start_s := max(start_s, times_s[-1])):
            times_s += [start_s, end_s]
            sounded_s += [sounded_s[-1], sounded_s[-1] + end_s - start_s]
    by_part_s = np.diff(np.interp(np.linspace(0, duration_s, ACTIVITY_PARTS + 1), times_s, sounded_s))
    return bytes(np.ceil(255 * by_part_s * ACTIVITY_PARTS / duration_s - 1e-6).clip(0, 255).astype(np.uint8))
