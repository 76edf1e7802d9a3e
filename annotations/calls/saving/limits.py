"""What a box may be: begun inside its recording, and labelled from a catalog that applies."""

import math

from django.db.models import QuerySet

from annotations.calls.models import Box, MergedLabel
from annotations.core.errors import Refused
from annotations.core.prepared import first, prepared
from annotations.recordings.deployments.timeline import following, reach_s
from annotations.recordings.media.unbroken import unbroken_at
from annotations.recordings.models import Collection, Recording
from annotations.vocabulary.models import Label

ROUNDING_S = 0.002
"""A time that was rounded to milliseconds may lie this far past the end."""


def checked_times(
    recording: Recording, channel: int, start_s: float, end_s: float, *, runs_on: bool = True, held_end_s: float = 0
) -> tuple[float, float]:
    """The start and end to store for a box. Times that do not lie in its recording are refused.

    A box may run on into the file that follows. If that file has gone, it may keep `held_end_s`, the end that it had.
    """
    if not 1 <= channel <= recording.channels:
        raise Refused(f"There is no channel {channel}: the recording has {recording.channels}, counted from 1.")
    if not (math.isfinite(start_s) and math.isfinite(end_s)):
        raise Refused("The start and the end must be numbers.")
    if start_s < 0:
        raise Refused(f"The box starts at {start_s:g} s, before the recording does.")
    if end_s < start_s:
        raise Refused(f"The box ends at {end_s:g} s, before it starts at {start_s:g} s.")
    last_s = recording.duration_s
    if runs_on and start_s < last_s < end_s - ROUNDING_S:
        last_s = held_end_s if end_s <= held_end_s else reach_s(recording, channel)
    if end_s > last_s + ROUNDING_S:
        what = "recording" if last_s == recording.duration_s else "file that follows"
        raise Refused(f"The box ends at {end_s:g} s, after the {what} ends at {last_s:.3f} s.")
    return min(start_s, last_s), min(end_s, last_s)


def check_band(recording: Recording, low_hz: float | None, high_hz: float | None) -> None:
    if low_hz is None and high_hz is None:
        return
    if low_hz is None or high_hz is None:
        raise Refused("Give both the low and the high frequency, or neither.")
    if not 0 <= low_hz <= high_hz:
        raise Refused(f"The band from {low_hz:g} to {high_hz:g} Hz must run upwards from 0 Hz or more.")
    if high_hz > math.ceil(recording.rate / 2):
        raise Refused(f"The box reaches {high_hz:g} Hz, above the recording's highest, {recording.rate / 2:g} Hz.")


def check_bounds(box: Box, held_end_s: float = 0) -> None:
    box.start_s, box.end_s = checked_times(box.recording, box.channel, box.start_s, box.end_s, held_end_s=held_end_s)
    check_band(box.recording, box.low_hz, box.high_hz)


def check_unbroken(recording: Recording, channel: int, start_s: float, end_s: float) -> None:
    """Refuse a box across a cut: its two ends were not recorded together."""
    cut_s, seam_s = unbroken_at(recording, start_s).end_s, recording.duration_s
    if cut_s > end_s > seam_s and (after := following(recording, channel)):
        cut_s = seam_s + unbroken_at(after, 0).end_s
    if end_s > cut_s + ROUNDING_S:
        raise Refused(f"The box runs across the cut at {cut_s:g} s. Keep it to one side.")


@prepared
def _usable(pk: int, collection: Collection) -> QuerySet[Label]:
    return Label.objects.usable_with(collection.applicable_catalogs()).filter(pk=pk)


def usable_label(pk: int | None, collection: Collection) -> Label | None:
    if pk is None:
        return None
    if label := first(_usable(pk, collection)):
        return label
    if label := Label.objects.filter(pk=pk).first():
        raise Refused(f"{label} is from a catalog that does not apply to the collection {collection}.")
    if merged := MergedLabel.objects.filter(pk=pk).first():
        raise Refused(f"{merged} meanwhile. Label the call {merged.into} instead.")
    raise Refused("There is no such label. If it has just been deleted, reload the page and choose another.")
