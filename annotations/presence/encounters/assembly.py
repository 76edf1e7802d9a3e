"""Which bouts make one encounter. An expert's encounters stand as they are, and grow at any end that was not fixed."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import chain

from django.conf import settings
from django.db.models import F

from annotations.core.spans import merged, within
from annotations.presence.hours.places import StationInCollection
from annotations.presence.models import Bout, Encounter, Hour
from annotations.recordings.deployments.timeline import moment

TICK_S = 0.001
"""A call that starts at an expert's end, as an instant does, lies inside it."""
LONGEST_PAUSE_S = 3600
"""While a recorder pauses, as on a duty cycle, nobody knows that the whales are silent. A longer pause ends a visit."""
MOST_PAUSED_S = 2 * LONGEST_PAUSE_S
"""So do this many seconds of pauses between two calls, or a minute's sound in each hour would join whole days."""


def usual_gap_s() -> float:
    return 60 * float(settings.ORCHIVE_ENCOUNTER_GAP_MINUTES)


@dataclass(frozen=True)
class Curated:
    """Where an expert's encounter now lies on the clock."""

    pk: int
    start: float
    end: float
    fixed_start: bool
    fixed_end: bool


def curated_at(place: StationInCollection) -> list[Curated]:
    here = Encounter.objects.filter(
        recording__collection=place.collection,
        recording__stations__station=place.station,
        recording__stations__channel=F("channel"),
        recording__starts_at__isnull=False,
    )
    rows = here.values_list("pk", "recording__starts_at", "start_s", "end_s", "fixed_start", "fixed_end")
    found = [
        Curated(pk, at.timestamp() + start_s, at.timestamp() + end_s, *fixed)
        for pk, at, start_s, end_s, *fixed in rows
        if at
    ]
    return sorted(found, key=lambda each: (each.start, each.pk))


def cuts_of(curated: Iterable[Curated]) -> list[float]:
    return sorted(chain.from_iterable((each.start - TICK_S, each.end + TICK_S) for each in curated))


class Listening:
    """The time in which a station had usable sound, which is the only time that can be silence."""

    def __init__(self, hours: Iterable[Hour]) -> None:
        spans = [(each.hour + start_s, each.hour + end_s) for each in hours for start_s, end_s in each.usable_spans]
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

    def fill(self, encounter: Encounter) -> Encounter:
        """Does not save."""
        held, bouts = self.curated, self.bouts
        start = self.start if not bouts or (held and held.fixed_start) else min(bout.start for bout in bouts)
        end = held.end if held and (held.fixed_end or not bouts) else max(bout.end for bout in bouts)
        encounter.starts_at, encounter.ends_at = moment(start), moment(end)
        encounter.calls, encounter.verified = sum(x.calls for x in bouts), sum(x.verified for x in bouts)
        encounter.unmatched = sum(bout.unmatched for bout in bouts)
        encounter.unmatched_fit = round(sum(bout.unmatched_fit for bout in bouts), 3)
        if first := min(bouts, key=lambda bout: bout.start, default=None):
            encounter.anchor_id, encounter.anchor_channel = first.anchor_id, first.anchor_channel
            encounter.anchor_s = first.anchor_s + start - first.start
        else:
            encounter.anchor_id, encounter.anchor_channel = encounter.recording_id, encounter.channel
            encounter.anchor_s = encounter.start_s
        encounter.types = {}
        for bout in bouts:
            for kind, fit in bout.fits.items():
                encounter.add_fit(kind, fit)
        return encounter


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
