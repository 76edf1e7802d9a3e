"""Which bouts make one encounter. An expert's encounters stand as they are, and grow at any end that was not fixed."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import chain

from django.conf import settings
from django.db.models import F, Q
from django.db.models.functions import Coalesce

from annotations.core.spans import merged, within
from annotations.presence.hours.places import SegmentOffTimeline, StationInCollection
from annotations.presence.models import TICK_S, Bout, Encounter, Hour
from annotations.recordings.deployments.timeline import moment
from annotations.recordings.models import Segment
from annotations.recordings.models.segments import holds
from annotations.recordings.segments.starts import FileClock

LONGEST_PAUSE_S = 3600
"""While a recorder pauses, as on a duty cycle, nobody knows that the whales are silent. A longer pause ends a visit."""
MOST_PAUSED_S = 2 * LONGEST_PAUSE_S
"""So do this many seconds of pauses between two calls, or a minute's sound in each hour would join whole days."""


def usual_gap_s() -> float:
    return 60 * float(settings.ORCHIVE_ENCOUNTER_GAP_MINUTES)


@dataclass(frozen=True)
class Curated:
    """Where an expert's encounter now lies on its place's clock."""

    pk: int
    start: float
    end: float
    fixed_start: bool
    fixed_end: bool


def curated_in(place: SegmentOffTimeline) -> list[Curated]:
    """The experts' encounters in a segment, as far as its cuts."""
    segment = place.segment
    held = Encounter.objects.filter(recording=segment.recording_id, channel__in=place.channels)
    return [
        Curated(x.pk, max(x.start_s, segment.start_s), min(x.end_s, segment.end_s), x.fixed_start, x.fixed_end)
        for x in held.order_by("start_s", "pk")
        if segment.recording.segment_at(x.start_s if x.held_s is None else x.held_s) == segment
    ]


def curated_at(place: StationInCollection) -> list[Curated]:
    path = "recording__stations__segment__"
    here = Encounter.objects.alias(inside_s=Coalesce("held_s", "start_s")).filter(
        holds(F("inside_s"), path) & Q((f"{path}starts_at__isnull", False)),
        recording__collection=place.collection,
        recording__stations__station=place.station,
        recording__stations__channel=F("channel"),
    )
    of_clock = (path + name for name in ("starts_at", "start_s", "speed"))
    rows = here.values_list("pk", *of_clock, "start_s", "end_s", "fixed_start", "fixed_end")
    found = [
        Curated(pk, clock.at(start_s), clock.at(end_s), *fixed)
        for pk, at, from_s, speed, start_s, end_s, *fixed in rows
        for clock in [FileClock(at.timestamp(), from_s, speed)]
    ]
    return sorted(found, key=lambda each: (each.start, each.pk))


def cuts_of(curated: Iterable[Curated]) -> list[float]:
    return sorted(chain.from_iterable((each.start - TICK_S, each.end + TICK_S) for each in curated))


class Listening:
    """The time in which a station had usable sound, which is the only time that can be silence."""

    def __init__(self, hours: Iterable[Hour]) -> None:
        spans = [(at + first, at + last) for x in hours if (at := x.hour) is not None for first, last in x.usable_spans]
        self._spans = merged(spans)
        self._ends = [end for _, end in self._spans]

    def is_break(self, start: float, end: float, gap_s: float) -> bool:
        """Whether the time between two calls ends an encounter."""
        if not gap_s <= end - start < gap_s + MOST_PAUSED_S:
            return end - start >= gap_s
        near = self._spans[bisect_right(self._ends, start) : bisect_right(self._ends, end) + 1]
        edges = [start, *chain.from_iterable(within(near, (start, end))), end]
        pauses = [after - before for before, after in zip(edges[::2], edges[1::2], strict=True)]
        return end - start - sum(pauses) >= gap_s or max(pauses) > LONGEST_PAUSE_S or sum(pauses) > MOST_PAUSED_S


@dataclass
class EncounterDraft:
    start: float
    end: float
    curated: Curated | None = None
    bouts: list[Bout] = field(default_factory=list)

    def fill(self, encounter: Encounter, segment: Segment | None = None) -> Encounter:
        """Give an encounter these calls, without saving. Off the timeline, `segment` is the one that it lies in."""
        held, bouts = self.curated, self.bouts
        start = self.start if not bouts or (held and held.fixed_start) else min(bout.start for bout in bouts)
        end = held.end if held and (held.fixed_end or not bouts) else max(bout.end for bout in bouts)
        _set_bounds(encounter, start, end, segment)
        encounter.calls, encounter.verified = sum(x.calls for x in bouts), sum(x.verified for x in bouts)
        encounter.unmatched = sum(bout.unmatched for bout in bouts)
        if first := min(bouts, key=lambda bout: bout.start, default=None):
            encounter.anchor_id, encounter.anchor_channel = first.anchor_id, first.anchor_channel
            encounter.anchor_s, encounter.anchor_call_s = first.anchor_s + start - first.start, first.anchor_s
        else:
            encounter.anchor_id, encounter.anchor_channel = encounter.recording_id, encounter.channel
            encounter.anchor_s, encounter.anchor_call_s = encounter.start_s, encounter.held_s
        encounter.types = {}
        for bout in bouts:
            for kind, fit in bout.fits.items():
                encounter.add_fit(kind, fit)
        return encounter


def _set_bounds(encounter: Encounter, start: float, end: float, segment: Segment | None) -> None:
    if segment is None:
        encounter.starts_at, encounter.ends_at = moment(start), moment(end)
        encounter.first_s = encounter.last_s = encounter.date = None
        encounter.speed, encounter.precision = 1, ""
    else:
        encounter.starts_at, encounter.ends_at = segment.moment_at(start), segment.moment_at(end)
        encounter.first_s, encounter.last_s, encounter.speed = start, end, segment.speed
        encounter.date, encounter.precision = segment.start_at(start).date, segment.precision


def assemble(
    bouts: Iterable[Bout], curated: Sequence[Curated], listening: Listening, gap_s: float
) -> list[EncounterDraft]:
    parts = [EncounterDraft(each.start - TICK_S, each.end, each) for each in curated]
    parts += [EncounterDraft(bout.start, bout.end, None, [bout]) for bout in bouts]
    drafts: list[EncounterDraft] = []
    for part in sorted(parts, key=lambda part: (part.start, part.curated is None)):
        if drafts and _joins(drafts[-1], part, listening, gap_s):
            last = drafts[-1]
            last.end, last.curated = max(last.end, part.end), last.curated or part.curated
            last.bouts += part.bouts
        else:
            drafts.append(part)
            part.start = part.curated.start if part.curated else part.start
    return drafts


def _joins(last: EncounterDraft, part: EncounterDraft, listening: Listening, gap_s: float) -> bool:
    if part.curated and (last.curated or part.curated.fixed_start):
        return False
    if last.curated and part.start < last.curated.end + TICK_S:
        return True
    return not (last.curated and last.curated.fixed_end) and not listening.is_break(last.end, part.start, gap_s)
