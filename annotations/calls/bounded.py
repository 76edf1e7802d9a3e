"""What calls and boxes have in common: their place in a recording."""

from typing import TYPE_CHECKING, Any
from urllib.parse import urlencode

from django.db import models

from annotations.calls.choices import LONGEST_CALL_S, SHORTEST_CALL_S
from annotations.core.addresses import address_of
from annotations.core.digests import digest
from annotations.recordings.deployments.timeline import following
from annotations.recordings.media.unbroken import Unbroken, unbroken_at
from annotations.recordings.models import Recording

BOUNDS = ("channel", "start_s", "end_s", "low_hz", "high_hz")
PICTURE_TOP_HZ = 11_000
"""Calls are pictured on one scale, which holds both voices, unless their box reaches higher."""
SHORTEST_SHOWN_S = 0.5
LONGEST_SHOWN_S = 30
CONTEXT_S = 1.0
"""What is heard on each side of a call when it is analysed, to show what the noise is."""


def bounds_of(place: Any) -> dict[str, Any]:
    return {name: getattr(place, name) for name in BOUNDS}


def sound_key(place: Any, sha256: str) -> str:
    """Names the sound within some bounds, so that a result for another sound is never shown.

    The sound changes when the bounds move, and with a tape's speed, or a cut in the call or its context.
    """
    edges = (place.start_s, place.end_s, *(() if place.low_hz is None else (place.low_hz, place.high_hz)))
    recording = getattr(place, "recording", None)
    runs_on = isinstance(recording, Recording) and place.end_s > recording.duration_s
    if runs_on and (after := following(place.recording, place.channel)):
        sha256 += after.sha256 + unbroken_at(after, 0).key((0, place.end_s - place.recording.duration_s + CONTEXT_S))
    if isinstance(recording, Recording):
        sha256 += unbroken_at(recording, place.start_s).key((place.start_s - CONTEXT_S, place.end_s + CONTEXT_S))
    return digest(sha256, place.channel, *(f"{edge + 0.0:.6f}" for edge in edges))


class Bounded(models.Model):
    """A part of one channel of a recording, which can be shown as a picture that plays."""

    if TYPE_CHECKING:
        recording: "models.ForeignKey[Recording, Recording]"
        recording_id: int

    channel = models.PositiveSmallIntegerField(default=1)
    start_s = models.FloatField()
    end_s = models.FloatField()
    low_hz = models.FloatField(null=True, blank=True)
    high_hz = models.FloatField(null=True, blank=True)

    class Meta:
        abstract = True

    @property
    def duration_s(self) -> float:
        return self.end_s - self.start_s

    @property
    def band(self) -> tuple[float, float] | None:
        return None if self.low_hz is None or self.high_hz is None else (self.low_hz, self.high_hz)

    @property
    def unbroken(self) -> Unbroken:
        """The unbroken part of the file in which it starts."""
        return unbroken_at(self.recording, self.start_s)

    @property
    def true_duration_s(self) -> float:
        """Its duration, corrected for tape speed."""
        return self.duration_s * self.unbroken.speed

    @property
    def true_band(self) -> tuple[float, float] | None:
        """Its band, corrected for tape speed."""
        return self.band if self.unbroken.speed == 1 else self.unbroken.corrected_band(self.band, self.recording.rate)

    @property
    def why_not_analysable(self) -> str:
        if self.duration_s < SHORTEST_CALL_S:
            return f"This box is too short to analyse: a call lasts at least {SHORTEST_CALL_S * 1000:.0f} ms."
        if self.duration_s > LONGEST_CALL_S:
            return f"This box is too long to analyse. For suggestions, box one call of up to {LONGEST_CALL_S} s."
        return ""

    @property
    def picture_url(self) -> str:
        top_hz = min(max(PICTURE_TOP_HZ * self.unbroken.speed, self.high_hz or 0), self.recording.rate / 2)
        return self._media_url("recording-spectrogram", width=360, height=240, high_hz=round(top_hz))

    @property
    def sound_url(self) -> str:
        # The speed is there only so that a browser does not play what it kept from before that was set.
        return self._media_url("recording-audio", **({} if self.unbroken.speed == 1 else {"tape": self.unbroken.speed}))

    def _media_url(self, name: str, **more: Any) -> str:
        margin_s = max(SHORTEST_SHOWN_S - self.duration_s, 0) / 2
        start_s = max(self.start_s - margin_s, 0)
        end_s = min(self.end_s + margin_s, start_s + LONGEST_SHOWN_S, max(self.recording.duration_s, self.end_s))
        start_s, end_s = self.unbroken.confine((round(start_s, 4), int(end_s * 1e4) / 1e4))
        query = {"channel": self.channel, "start": start_s, "end": end_s, **more}
        return f"{address_of(name, self.recording_id)}?{urlencode(query)}"
