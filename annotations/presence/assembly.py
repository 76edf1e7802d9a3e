"""Which bouts make one encounter. An expert's encounters stand as they are, and grow at any end that was not fixed."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import chain

from django.conf import settings
from django.db.models import F

from annotations.presence.counting import add_types
from annotations.presence.models import Bout, Encounter
from annotations.presence.places import Place
from annotations.recordings.timeline import moment

TICK_S = 0.001
"""A call that starts at an expert's end, as an instant does, lies inside it."""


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


def curated_at(place: Place) -> list[Curated]:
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


@dataclass
class Draft:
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
        encounter.types = {}
        for bout in bouts:
            add_types(encounter.types, bout.types)
        return encounter


def assemble(bouts: Iterable[Bout], curated: Sequence[Curated], gap_s: float) -> list[Draft]:
    parts = [Draft(each.start - TICK_S, each.end, each) for each in curated]
    parts += [Draft(bout.start, bout.end, None, [bout]) for bout in bouts]
    drafts: list[Draft] = []
    for part in sorted(parts, key=lambda part: (part.start, part.curated is None)):
        if drafts and _joins(drafts[-1], part, gap_s):
            last = drafts[-1]
            last.end, last.curated = max(last.end, part.end), last.curated or part.curated
            last.bouts += part.bouts
        else:
            drafts.append(part)
            part.start = part.curated.start if part.curated else part.start
    return drafts


def _joins(last: Draft, part: Draft, gap_s: float) -> bool:
    if part.curated and (last.curated or part.curated.fixed_start):
        return False
    if last.curated and part.start < last.curated.end + TICK_S:
        return True
    return not (last.curated and last.curated.fixed_end) and part.start - last.end < gap_s
