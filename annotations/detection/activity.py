"""Where in a recording the detector hears orcas, less what people have said is none."""

from collections.abc import Iterable

import numpy as np

from annotations.calls.choices import DEFAULT_THRESHOLD, CallStatus
from annotations.detection.models import Scan
from annotations.recordings.models import Recording

ACTIVITY_PARTS = 120


def recount_activity(recording: Recording) -> None:
    """Store how many of a recording's orca calls a detector finds likely, and where they lie."""
    calls = recording.calls.once().of_orcas().filter(score__gte=DEFAULT_THRESHOLD)
    # Those that a person's longer orca box holds back are still calls that the detector hears.
    calls |= recording.calls.filter(status=CallStatus.COVERED, pk__in=recording.boxes.likely_orcas().values("call"))
    spans = list(calls.order_by("start_s").values_list("start_s", "end_s"))
    Scan.objects.filter(recording=recording).update(calls=len(spans), activity=_activity(spans, recording.duration_s))


def _activity(spans: Iterable[tuple[float, float]], duration_s: float) -> bytes:
    """The share of each part in which a call sounds on any channel. The least call makes it 1 of 255."""
    times_s, sounded_s = [0.0], [0.0]
    for start_s, end_s in spans:
        if end_s > (start_s := max(start_s, times_s[-1])):
            times_s += [start_s, end_s]
            sounded_s += [sounded_s[-1], sounded_s[-1] + end_s - start_s]
    by_part_s = np.diff(np.interp(np.linspace(0, duration_s, ACTIVITY_PARTS + 1), times_s, sounded_s))
    return bytes(np.ceil(255 * by_part_s * ACTIVITY_PARTS / duration_s - 1e-6).clip(0, 255).astype(np.uint8))
