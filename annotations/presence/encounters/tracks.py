"""Orca calls as marks in time, on an encounter's tracks and a deployment's timeline, and some calls to hear."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, zip_longest
from typing import NamedTuple

from annotations.presence.encounters.evidence import Repertoires, TypeShare
from annotations.presence.hours.heard_calls import HeardCall, calls_in, likeliest
from annotations.presence.hours.places import HOUR_S, CountingPlace, StationInCollection
from annotations.presence.models import TICK_S, Bout, Encounter
from annotations.presence.off_timeline import place_of
from annotations.vocabulary.species import ORCA

MOST_READ = 2000
"""Past this many calls, a mark stands for a bout, and the calls to hear come from the busiest."""
LONGEST_READ_S = 6 * HOUR_S
"""On a deployment's timeline, the marks of a longer span are its bouts."""


class Tick(NamedTuple):
    at: float
    verified: bool


@dataclass(frozen=True)
class Track:
    """When an encounter's calls of one type were heard."""

    share: TypeShare
    marks: list[Tick]


@dataclass(slots=True)
class CallCluster:
    """Some calls that lie too close on a timeline to be drawn apart."""

    start: float
    end: float
    calls: int
    verified: int


def orca_calls(place: CountingPlace, start: float, end: float) -> list[HeardCall]:
    start, end = start - TICK_S, end + TICK_S
    return [call for call in calls_in(place.sounds(start, end), start, end) if call.species == ORCA]


def call_marks(place: StationInCollection, start: float, end: float, most: int) -> list[CallCluster]:
    """The orca calls of a span, gathered into about `most` marks at most."""
    if end - start <= LONGEST_READ_S:
        heard = [CallCluster(call.start, call.end, 1, int(call.verified)) for call in orca_calls(place, start, end)]
    else:
        bouts = Bout.objects.filter(**place.where, hour__range=(start - HOUR_S, end), end__gte=start)
        heard = [CallCluster(*row) for row in bouts.order_by("start").values_list("start", "end", "calls", "verified")]
    marks: dict[int, CallCluster] = {}
    for each in heard:
        mark = marks.setdefault(
            int(most * (each.start - start) / (end - start)), CallCluster(each.start, each.end, 0, 0)
        )
        mark.end = max(mark.end, each.end)
        mark.calls += each.calls
        mark.verified += each.verified
    return list(marks.values())


def tracks_of(encounter: Encounter, repertoires: Repertoires) -> tuple[list[Track], list[HeardCall]]:
    """A track for each call type of an encounter, and the calls that were read for them."""
    place = place_of(encounter)
    marks: dict[int | None, list[Tick]] = defaultdict(list)
    if encounter.calls <= MOST_READ or not encounter.is_on_timeline:
        calls = orca_calls(place, *encounter.span)
        for call in calls:
            marks[call.type_id].append(Tick(call.start, call.verified and call.confidence is None))
    else:
        bouts = list(encounter.bouts.only("encounter", "calls", "start", "end", "types"))
        busiest = max(bouts, key=lambda bout: bout.calls, default=None)
        calls = orca_calls(place, busiest.start, busiest.end) if busiest else []
        for bout in bouts:
            for kind in bout.fits:
                marks[repertoires.type_of(kind)].append(Tick((bout.start + bout.end) / 2, verified=False))
    mix = repertoires.mix(encounter)
    return [Track(x, marks[x.label.pk if x.label else None]) for x in mix], calls


def examples(calls: Sequence[HeardCall], count: int) -> list[HeardCall]:
    """The clearest of each type in turn, and then in the order in which they were heard."""
    by_type = defaultdict(list)
    for call in likeliest(calls):
        by_type[call.type_id].append(call)
    in_turn = filter(None, chain.from_iterable(zip_longest(*by_type.values())))
    return sorted(list(in_turn)[:count], key=lambda call: call.start)
