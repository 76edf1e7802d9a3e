"""A call's contour as it stands: a person's latest correction, or else the tracker's. Safe in the web process."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any, TypeAlias

from analysis.voices.voices import VOICES, Voices
from annotations.calls.models import Annotation
from annotations.matching.models import Correction, Trace, sound_key

Points: TypeAlias = list[list[float]]

VOICE_MEASUREMENTS = ("start_hz", "end_hz", "lowest_hz", "highest_hz")
SOUND_MEASUREMENTS = ("peak_hz", "time_5_s", "time_95_s", "frequency_5_hz", "frequency_95_hz", "snr_db")
MEASUREMENTS = (
    "call_duration_s",
    *(f"{voice}_voice_{name}" for voice in VOICES for name in VOICE_MEASUREMENTS),
    *SOUND_MEASUREMENTS,
)


@dataclass(frozen=True)
class CallContour:
    """Times are the recording's."""

    low: Points
    high: Points
    correction: Correction | None
    sound: dict[str, float]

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

        measured = asdict(measure_contours(self.voices))
        values = {f"{voice}_voice_{name}": hz for voice in VOICES for name, hz in (measured[voice] or {}).items()}
        values |= {"call_duration_s": measured["duration_s"], **self.sound}
        return {name: values.get(name) for name in MEASUREMENTS}


def within(call: Annotation, points: Points) -> Points:
    """The points in a call's box. Their times are rounded, so its ends have a little slack."""
    return [point for point in points if call.start_s - 1e-4 <= point[0] <= call.end_s + 1e-4]


def contours_of(calls: Sequence[Annotation]) -> dict[int, CallContour]:
    """By id, for the calls that have one. Their recordings should be loaded."""
    by_id = {call.pk: call for call in calls}
    traces = {
        trace.pk: trace for trace in Trace.objects.filter(pk__in=by_id) if trace.key == sound_key(by_id[trace.pk])
    }
    found = {pk: CallContour(trace.low, trace.high, None, trace.sound) for pk, trace in traces.items()}
    corrections = Correction.objects.filter(annotation__in=by_id).select_related("author").order_by("number")
    for pk, latest in {correction.annotation_id: correction for correction in corrections}.items():
        call = by_id[pk]
        # A correction is of the sound, so it outlives a change of the box, within which it is shown.
        low, high = (within(call, voice) for voice in latest.voices)
        if latest.channel == call.channel and (low or high or not any(latest.voices)):
            found[pk] = CallContour(low, high, latest, traces[pk].sound if pk in traces else {})
    return found
