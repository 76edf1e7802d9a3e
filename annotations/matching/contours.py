"""A call's contour as it stands: a person's latest correction, or else the tracker's. Safe in the web process."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, TypeAlias

from django.db.models import F, QuerySet

from analysis.voices.voices import VOICES, Voices
from annotations.calls.bounded import Bounded
from annotations.calls.models import Box, Call, CallQuerySet
from annotations.matching.models import Correction, CorrectionKind, Trace
from annotations.recordings.media.unbroken import load_segments
from annotations.recordings.models import ChannelStation

Points: TypeAlias = list[list[float]]

SLACK_S = 1e-4
VOICE_MEASUREMENTS = ("start_hz", "end_hz", "lowest_hz", "highest_hz")
SOUND_MEASUREMENTS = ("peak_hz", "time_5_s", "time_95_s", "frequency_5_hz", "frequency_95_hz", "snr_db")
LEVELS = ("rms", "peak")
MEASUREMENTS = (
    "call_duration_s",
    *(f"{voice}_voice_{name}" for voice in VOICES for name in VOICE_MEASUREMENTS),
    *SOUND_MEASUREMENTS,
    *(f"{level}_{unit}" for unit in ("dbfs", "db_re_1upa") for level in LEVELS),
)


@dataclass(frozen=True)
class CallContour:
    """A call's two voices, in the file's seconds and hertz, with its measurements and any correction."""

    low: Points
    high: Points
    correction: Correction | None
    sound: dict[str, float]
    checked: bool = False
    """Whether a person has answered for all of it, which they have not once the box has grown."""
    start_s: float = 0
    speed: float = 1
    """The tape speed at the call's `start_s`. The measurements are corrected for it, and the points are not."""

    def corrected(self) -> "CallContour":
        """The contour as the whale made it, from the same start."""
        if self.speed == 1:
            return self
        low, high = (
            [[self._true_s(at_s), round(hz / self.speed, 1)] for at_s, hz in each] for each in (self.low, self.high)
        )
        cuts = {voice: list(map(self._true_s, times_s)) for voice, times_s in self.cuts.items()}
        return replace(self, low=low, high=high, correction=self.correction and Correction(cuts=cuts), speed=1)

    def _true_s(self, time_s: float) -> float:
        return round(self.start_s + (time_s - self.start_s) * self.speed, 4)

    @property
    def voices(self) -> Voices:
        return Voices.from_points(self.low, self.high)

    @property
    def cuts(self) -> dict[str, list[float]]:
        return self.correction.cuts if self.correction else {}

    @property
    def measurements(self) -> dict[str, Any]:
        """A value, or None, for each of MEASUREMENTS."""
        from analysis.measurements import measure_contours  # It loads SciPy, which the site can start without.

        measured = asdict(measure_contours(self.corrected().voices))
        values = {f"{voice}_voice_{name}": hz for voice in VOICES for name, hz in (measured[voice] or {}).items()}
        values |= {"call_duration_s": measured["duration_s"], **self.sound}
        return {name: values.get(name) for name in MEASUREMENTS}


def within(call: Bounded, points: Points) -> Points:
    """The points in a call's box. Their times are rounded, so its ends have a little slack."""
    return [point for point in points if call.start_s - SLACK_S <= point[0] <= call.end_s + SLACK_S]


def unmeasured(calls: CallQuerySet) -> CallQuerySet:
    """The calls that could have a contour and measurements, and lack them for their present bounds."""
    return calls.analysable().exclude(trace__key=F("key"))


def corrections_of(call_ids: Iterable[int]) -> QuerySet[Correction]:
    """The corrections of these calls' contours, oldest first."""
    return Correction.objects.filter(box__call__in=list(call_ids)).select_related("author", "box").order_by("at", "pk")


def contours_of(calls: Sequence[Call]) -> dict[int, CallContour]:
    """The contour of each call that has one, by id. The calls' recordings should be loaded."""
    by_id = {call.pk: call for call in calls}
    load_segments(call.recording for call in calls)
    traces = {trace.pk: trace for trace in Trace.objects.filter(pk__in=by_id) if trace.key == by_id[trace.pk].key}
    _calibrate(traces, by_id)
    found = {pk: CallContour(trace.low, trace.high, None, trace.sound) for pk, trace in traces.items()}
    corrections = list(corrections_of(by_id))
    redrawn = {(each.box.call_id, each.channel) for each in corrections if each.kind != CorrectionKind.CHECKED}
    for pk, latest in {correction.box.call_id: correction for correction in corrections}.items():
        call, traced = by_id[pk], traces.get(pk) or Trace()
        # A correction is of the sound, so it outlives a change of the box, within which it is shown.
        low, high = (within(call, voice) for voice in latest.voices)
        low, high = ([point for point in voice if point[0] <= call.unbroken.end_s] for voice in (low, high))
        if latest.channel != call.channel or (any(latest.voices) and not (low or high)):
            continue
        seen = _box_seen(latest)
        is_longer = call.start_s < seen.start_s - SLACK_S or call.end_s > seen.end_s + SLACK_S
        # A mere check was of the tracker's work on one box. With more sound to go on, the tracker starts afresh.
        if (pk, call.channel) not in redrawn and (is_longer or _has_more_band(call, seen)):
            continue
        if is_longer:
            low, high = (
                sorted(own + [point for point in rest if not within(seen, [point])])
                for own, rest in ((low, traced.low), (high, traced.high))
            )
        found[pk] = CallContour(low, high, latest, traced.sound, checked=not is_longer)
    return {pk: replace(each, start_s=by_id[pk].start_s, speed=by_id[pk].unbroken.speed) for pk, each in found.items()}


def _calibrate(traces: dict[int, Trace], calls: dict[int, Call]) -> None:
    """Add levels in dB re 1 µPa to the traces whose deployment has a sensitivity.

    Only dBFS is stored, so that no level is stale when a sensitivity changes.
    """
    links = ChannelStation.objects.filter(recording__in={calls[pk].recording_id for pk in traces})
    fields = ("recording", "channel", "segment__start_s", "segment__end_s", "deployment__sensitivity_db")
    sensitivities = defaultdict(list)
    for recording, channel, *known in links.filter(deployment__sensitivity_db__isnull=False).values_list(*fields):
        sensitivities[recording, channel].append(known)
    for pk, trace in traces.items():
        call = calls[pk]
        here = (
            db
            for start_s, end_s, db in sensitivities[call.recording_id, call.channel]
            if start_s <= call.start_s < end_s
        )
        if "rms_dbfs" in trace.sound and (db := next(here, None)):
            trace.sound |= {f"{level}_db_re_1upa": round(trace.sound[f"{level}_dbfs"] + db, 1) for level in LEVELS}


def _box_seen(correction: Correction) -> Box:
    """The call's bounds when the correction was made."""
    box = correction.box
    earlier = box.revisions.filter(at__lte=correction.at).order_by("version")
    then = earlier.last() if box.updated_at > correction.at else None
    return Box(**{name: then.state[name] for name in ("start_s", "end_s", "low_hz", "high_hz")}) if then else box


def _has_more_band(call: Call, seen: Box) -> bool:
    (low_hz, high_hz), (seen_low_hz, seen_high_hz) = (box.band or (0, call.recording.rate / 2) for box in (call, seen))
    return low_hz < seen_low_hz or high_hz > seen_high_hz
