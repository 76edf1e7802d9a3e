"""What follows from any change to a recording's proposals: its activity, and word to whoever keeps up with them."""

from collections.abc import Iterable, Sequence

import numpy as np
from django.db.models import F

from annotations.calls.models import ChangeCounter
from annotations.detection.models import ProposalDescription, Scan
from annotations.matching.models import CHANGED
from annotations.recordings.models import Recording

ACTIVITY_PARTS = 120


def lock(recording_id: int) -> None:
    """Take the lock that editing takes, so that drawing, deciding and scanning take turns on a recording."""
    ChangeCounter.objects.select_for_update().get_or_create(recording_id=recording_id)


def announce(recording: Recording, restated: Sequence[int] = ()) -> None:
    """Call it under the lock. `restated` are the proposals whose state has changed."""
    spans = list(recording.proposals.calls().order_by("start_s").values_list("start_s", "end_s"))
    activity = _activity(spans, recording.duration_s)
    Scan.objects.filter(recording=recording).update(calls=len(spans), activity=activity, changes=F("changes") + 1)
    if restated:
        ProposalDescription.objects.filter(pk__in=restated).update(sequence=CHANGED)


def _activity(spans: Iterable[tuple[float, float]], duration_s: float) -> bytes:
    """The share of each part in which a call sounds on any channel. The least call makes it 1 of 255."""
    times_s, sounded_s = [0.0], [0.0]
    for start_s, end_s in spans:
        if end_s > (start_s := max(start_s, times_s[-1])):
            times_s += [start_s, end_s]
            sounded_s += [sounded_s[-1], sounded_s[-1] + end_s - start_s]
    by_part_s = np.diff(np.interp(np.linspace(0, duration_s, ACTIVITY_PARTS + 1), times_s, sounded_s))
    return bytes(np.ceil(255 * by_part_s * ACTIVITY_PARTS / duration_s - 1e-6).clip(0, 255).astype(np.uint8))
