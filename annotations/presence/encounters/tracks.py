"""An encounter in time: a track of marks for each call type, and some calls to hear."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, zip_longest

from annotations.presence.encounters.assembly import TICK_S
from annotations.presence.encounters.evidence import Repertoires, TypeShare
from annotations.presence.hours.heard_calls import HeardCall, calls_in, likeliest
from annotations.presence.hours.places import StationInCollection
from annotations.presence.models import Encounter
from annotations.vocabulary.species import ORCA

MOST_READ = 2000
"""Past this many calls, a mark stands for a bout, and the calls to hear come from the busiest."""


@dataclass(frozen=True)
class Track:
    share: TypeShare
    marks: list[tuple[float, bool]]
    """Each time, and whether it is verified."""


def orca_calls(place: StationInCollection, start: float, end: float) -> list[HeardCall]:
    start, end = start - TICK_S, end + TICK_S
    return [call for call in calls_in(place.sounds(start, end), start, end) if call.species == ORCA]


def tracks_of(encounter: Encounter, repertoires: Repertoires) -> tuple[list[Track], list[HeardCall]]:
    """With the calls that were read for them."""
    place = StationInCollection(encounter.station, encounter.collection)
    marks: dict[int | None, list[tuple[float, bool]]] = defaultdict(list)
    if encounter.calls <= MOST_READ:
        calls = orca_calls(place, *encounter.span)
        for call in calls:
            marks[call.type_id].append((call.start, call.verified and call.confidence is None))
    else:
        bouts = list(encounter.bouts.values_list("calls", "start", "end", "types"))
        calls = orca_calls(place, *max(bouts, key=lambda bout: bout[0])[1:3]) if bouts else []
        for _, start, end, types in bouts:
            for kind in types:
                marks[repertoires.type_of(kind)].append(((start + end) / 2, False))
    mix = repertoires.mix(encounter.types)
    return [Track(x, marks[x.label.pk if x.label else None]) for x in mix], calls


def examples(calls: Sequence[HeardCall], count: int) -> list[HeardCall]:
    """The clearest of each type in turn, and then in the order in which they were heard."""
    by_type = defaultdict(list)
    for call in likeliest(calls):
        by_type[call.type_id].append(call)
    in_turn = filter(None, chain.from_iterable(zip_longest(*by_type.values())))
    return sorted(list(in_turn)[:count], key=lambda call: call.start)
