"""What the front page shows a person who is signed in: the work that waits for them, and what is new."""

from collections import Counter
from typing import Any, NamedTuple

from django.db.models import Exists, OuterRef, QuerySet
from django.urls import reverse

from annotations.calls.models import Call
from annotations.campaigns.progress import standings
from annotations.core.prepared import prepared
from annotations.matching.groups.models import Group, Member
from annotations.people.models import Level, RightsRequest, User
from annotations.presence.encounters.subscriptions import headline
from annotations.presence.hours.doubtful import doubtful_hours
from annotations.presence.models import Encounter
from annotations.recordings.models import Collection, Recording
from annotations.review.desk.queue import MOST_COUNTED, review_queue
from annotations.review.models import DETECTOR
from annotations.threads.models import Notice

SHOWN = 5


class Task(NamedTuple):
    """Some work that waits for an expert. `size` stops at `MOST_COUNTED`, and `url` is where to begin."""

    kind: str
    size: int
    url: str


def desk_of(me: User) -> dict[str, Any]:
    return {
        "standings": standings(me) if me.level >= Level.ANNOTATOR else [],
        "notices": _newest_notices(me),
        "tasks": _tasks_of(me) if me.level >= Level.EXPERT else [],
        "askers": RightsRequest.objects.count() if me.level >= Level.ADMIN else 0,
        "most_counted": MOST_COUNTED,
        "new_files": _newest_files(me),
        "encounters": [(each, headline(each)) for each in _newest_encounters(me)],
    }


def _tasks_of(me: User) -> list[Task]:
    """An expert's work, in the order that pays: an answer settles an hour, then a group, then one call."""
    task = _hours_task(me, lowered=False) or _hours_task(me, lowered=True)
    tasks = [task] if task else []
    for kind, find in (("groups", _unnamed_groups), ("sorting", _unsorted_collections)):
        if collections := find(me):
            tasks.append(Task(kind, len(collections), reverse("groups", query={"collection": collections[0]})))
            break
    if calls := _waiting_for_review(me):
        tasks.append(Task("calls", len(calls), reverse("review")))
    return tasks


def _hours_task(me: User, *, lowered: bool) -> Task | None:
    """The hours to confirm, beginning with real sound, and then with the station that has the most."""
    if not (hours := _doubtful_hours(me, lowered)):
        return None
    places = Counter((simulated, station) for simulated, station, _ in hours)
    simulated, station = min(places, key=lambda place: (place[0], -places[place]))
    query: dict[str, Any] = {"station": station}
    if simulated:
        query["collection"] = _simulated_at(me, station, lowered)
    if lowered:
        query["lowered"] = "true"
    return Task("lowered" if lowered else "hours", len(hours), reverse("confirm-hours", query=query))


@prepared
def _doubtful_hours(me: User, lowered: bool) -> QuerySet[Any, tuple[bool, int, int]]:
    rows = doubtful_hours(Collection.objects.visible_to(me), lowered=lowered)
    return rows.values_list("collection__simulated", "station", "hour").distinct()[:MOST_COUNTED]


@prepared
def _simulated_at(me: User, station: int, lowered: bool) -> QuerySet[Any, int]:
    """A simulated collection with such an hour at a station. Unasked, a page shows the station's real sound."""
    rows = doubtful_hours(Collection.objects.visible_to(me), lowered=lowered)
    return rows.filter(station=station, collection__simulated=True).values_list("collection", flat=True)[:1]


@prepared
def _unnamed_groups(me: User) -> QuerySet[Group, int]:
    """The collection of each group that has calls and no name. Leftovers are not one sound, so they need none."""
    members = Member.objects.filter(group=OuterRef("pk"), recording__collection=OuterRef("clustering"), dropped=False)
    groups = Group.objects.filter(Exists(members.listed_for(me)), label=None, no_call=False, loose=False)
    real_first = groups.order_by("clustering__collection__simulated", "pk")
    return real_first.values_list("clustering", flat=True)[:MOST_COUNTED]


@prepared
def _unsorted_collections(me: User) -> QuerySet[Collection, int]:
    """Those that have never been sorted, and in which proposals of orca calls wait."""
    waiting = Call.objects.visible_to(me).filter(recording__collection=OuterRef("pk"), queue_item__source=DETECTOR)
    sortable = waiting.not_blinded().proposed().of_orcas_or_unlabelled().analysable()
    collections = Collection.objects.visible_to(me).in_archive().filter(Exists(sortable), clustering=None)
    return collections.order_by("simulated", "pk").values_list("pk", flat=True)[:MOST_COUNTED]


@prepared
def _newest_notices(me: User) -> QuerySet[Notice]:
    return Notice.objects.inbox_of(me).for_display()[:SHOWN]


@prepared
def _waiting_for_review(me: User) -> QuerySet[Any, int]:
    return review_queue(me).values_list("pk", flat=True)[:MOST_COUNTED]


@prepared
def _newest_files(me: User) -> QuerySet[Recording]:
    return Recording.objects.visible_to(me).in_archive().select_related("collection").order_by("-pk")[:SHOWN]


@prepared
def _newest_encounters(me: User) -> QuerySet[Encounter]:
    return Encounter.objects.visible_to(me).present().for_display().by_start(newest_first=True)[:SHOWN]
