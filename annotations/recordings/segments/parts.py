"""A segment as a plain value, and what a recording's segments may be."""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from datetime import UTC, datetime, time, timedelta
from itertools import pairwise
from typing import Any, Self

from django.utils import timezone

from annotations.core.errors import Refused
from annotations.recordings.ingest.names import YEARS
from annotations.recordings.models import Recording, Segment
from annotations.recordings.segments.starts import FASTEST, SLOWEST, Start, StartOrigin

SHORTEST_S = 0.0005
LONGEST_STATION_NAME, LONGEST_LOG_PODS, LONGEST_LOG_NOTES = 100, 500, 10_000
ANY_ZONE = timedelta(days=1)


@dataclass(frozen=True)
class Part:
    """What is known of one segment. It ends where the next begins."""

    start_s: float
    start: Start = Start()  # noqa: RUF009
    stations: tuple[str, ...] = ()
    """A name for each channel in turn. An empty or missing one is not known."""
    speed: float = 1.0
    log_pods: str = ""
    log_notes: str = ""

    @classmethod
    def of(cls, segment: Segment) -> Self:
        names = tuple(segment.station_names)
        return cls(segment.start_s, segment.start, names, segment.speed, segment.log_pods, segment.log_notes)

    def as_json(self) -> dict[str, Any]:
        origin = self.start.origin and asdict(self.start.origin)
        return {**vars(self), "start": self.start.isoformat(), "stations": list(self.stations), "origin": origin}

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        start = replace(Start.parse(stored["start"]), origin=stored["origin"] and StartOrigin(**stored["origin"]))
        rest = {name: stored[name] for name in ("speed", "log_pods", "log_notes")}
        return cls(stored["start_s"], start, tuple(stored["stations"]), **rest)


def parts_of(recording: Recording) -> list[Part]:
    """Load many recordings with `Recording.objects.with_segments()`."""
    return [Part.of(segment) for segment in recording.all_segments()]


def is_in_the_future(start: datetime) -> bool:
    """Whether a start is later than now by more than a wrong time zone can explain."""
    return start > timezone.now() + ANY_ZONE


def checked_parts(recording: Recording, parts: Sequence[Part]) -> list[Part]:
    """The parts in order and tidied, or `Refused` if they cannot be the recording's segments."""
    if not all(math.isfinite(part.start_s) for part in parts):
        raise Refused("A segment's place in the file must be a number.")
    ordered = sorted((_checked(recording, part) for part in parts), key=lambda part: part.start_s)
    if not ordered or ordered[0].start_s != 0:
        raise Refused("The first segment must begin where the file does, at 0 s.")
    for earlier, later in pairwise(ordered):
        if later.start_s > recording.duration_s - SHORTEST_S:
            raise Refused(f"{recording} ends at {recording.duration_s:g} s, before a cut at {later.start_s:g} s.")
        if later.start_s - earlier.start_s < SHORTEST_S:
            raise Refused(f"A segment begins at {later.start_s:g} s already.")
    return ordered


def _checked(recording: Recording, part: Part) -> Part:
    if not SLOWEST <= part.speed <= FASTEST:
        raise Refused(f"The speed must be a factor from {SLOWEST:g} to {FASTEST:g}, such as 1.03 for 3% too fast.")
    if (day := part.start.date) and part.start.origin is None:
        if day.year not in YEARS:
            raise Refused(f"The year must be from {YEARS[0]} to {YEARS[-1]}.")
        if is_in_the_future(datetime.combine(day, time(), UTC)):
            raise Refused(f"A segment cannot start in the future, as on {part.start}.")
    names = [" ".join(name.split()) for name in part.stations]
    if any(names[recording.channels :]):
        raise Refused(f"Give one station for each channel: {recording} has {recording.channels}.")
    texts = [(name, LONGEST_STATION_NAME, "A station's name") for name in names]
    texts += [
        (part.log_pods, LONGEST_LOG_PODS, "The log's pods"),
        (part.log_notes, LONGEST_LOG_NOTES, "The log's notes"),
    ]
    for text, most, what in texts:
        if len(text) > most or "\0" in text:
            raise Refused(f"{what} can have up to {most:,} characters, and no null among them.")
    stations = tuple([*names, *[""] * recording.channels][: recording.channels])
    return replace(part, stations=stations, log_pods=part.log_pods.strip(), log_notes=part.log_notes.strip())
