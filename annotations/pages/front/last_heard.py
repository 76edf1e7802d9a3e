"""The latest encounters, and the best stretch of sound among them."""

from dataclasses import dataclass
from datetime import date, timedelta

from django.db.models import DateTimeField, Q, QuerySet
from django.db.models.functions import Cast, Coalesce

from annotations.calls.models import Call
from annotations.core.prepared import prepared
from annotations.people.models import Visitor
from annotations.presence.encounters.tracks import orca_calls
from annotations.presence.hours.heard_calls import HeardCall
from annotations.presence.models import Encounter
from annotations.presence.off_timeline import place_of
from annotations.recordings.models import Collection

RECENT = 8
SAME_SEASON = timedelta(days=30)
"""How long before the latest encounter a better one may be, to be played in its place."""
FEWEST_UNCONFIRMED_CALLS = 3
"""A detection or two that no expert has heard is too often a mistake to lead with."""
SEARCHED_S = 600
"""How much of an encounter's busiest hour is read for its best stretch."""
STRETCH_S, MARGIN_S = 15, 0.4


@dataclass(frozen=True)
class Highlight:
    encounter: Encounter
    stretch: Call
    """An unsaved call that spans several, for its picture and its sound."""


def recent_encounters(visitor: Visitor, collections: list[Collection]) -> list[Encounter]:
    """The latest encounters that have a date and are more than a stray detection, the last to end first."""
    return _recent(visitor, [each.pk for each in collections])


@prepared
def _recent(visitor: Visitor, collections: list[int]) -> QuerySet[Encounter]:
    seen = Encounter.objects.visible_to(visitor).filter(collection__in=collections, calls__gt=0)
    believed = seen.confirmed() | seen.filter(calls__gte=FEWEST_UNCONFIRMED_CALLS)
    dated = believed.filter(Q(starts_at__isnull=False) | Q(date__isnull=False))
    return dated.for_display().order_by(Coalesce("ends_at", Cast("date", DateTimeField())).desc(), "pk")[:RECENT]


def highlight_among(visitor: Visitor, encounters: list[Encounter]) -> Highlight | None:
    """The stretch that is richest in calls, from the late encounter with the most. Confirmed ones come first."""
    if not encounters:
        return None
    late = (each for each in encounters if _day(encounters[0]) - _day(each) <= SAME_SEASON)
    best = max(late, key=lambda each: (each.is_confirmed, each.calls))
    start, end = best.span
    if best.is_on_timeline and (bout := best.bouts.only("encounter", "start", "end").order_by("-calls").first()):
        start, end = bout.start, bout.end
    run = _richest_run(orca_calls(place_of(best), start, min(end, start + SEARCHED_S)))
    seen = Call.objects.visible_to(visitor).filter(pk__in=[call.pk for call in run])
    calls = list(seen.select_related("recording__collection").order_by("start_s"))
    if not calls:
        return None
    first, last_s = calls[0], max(call.end_s for call in calls)
    start_s, end_s = first.unbroken.confine((max(first.start_s - MARGIN_S, 0), last_s + MARGIN_S))
    return Highlight(best, Call(recording=first.recording, channel=first.channel, start_s=start_s, end_s=end_s))


def _day(encounter: Encounter) -> date:
    return encounter.ends_at.date() if encounter.ends_at else encounter.date or date.min


def _richest_run(calls: list[HeardCall]) -> list[HeardCall]:
    """The calls of one channel of one file that fit one picture, and are together the most and the surest."""

    def run_from(first: HeardCall) -> list[HeardCall]:
        last = first.start + STRETCH_S
        beside = (call for call in calls if (call.recording, call.channel) == (first.recording, first.channel))
        return [call for call in beside if call is first or (first.start <= call.start and call.end <= last)]

    def worth(run: list[HeardCall]) -> float:
        return sum(2 if call.verified else 1 if call.by_people else call.score for call in run)

    return max(map(run_from, calls), key=worth, default=[])
