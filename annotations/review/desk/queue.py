"""The order in which an expert is shown calls: the most doubtful first, and the detector's last."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from typing import Any, NamedTuple
from uuid import UUID

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils.text import get_text_list

from annotations.calls.assignment.box_comparison import overlap, shared_s
from annotations.calls.choices import LONGEST_CALL_S, Basis, CallStatus
from annotations.calls.filters import CallFilter
from annotations.calls.models import Box, Call, Revision
from annotations.people.models import User
from annotations.recordings.models import ChannelStation, Collection, Segment
from annotations.review.desk.doubt import DoubtReason, likely_label, reasons
from annotations.review.desk.evidence import gather
from annotations.review.models import DETECTOR, CampaignCall, ReviewQueueItem, ReviewQueueQuerySet
from annotations.vocabulary.models import Label

PAGE_SIZE = 12
MOST_COUNTED = 1000
MOST_OVERLAPPING = 4
SOURCES = {
    Basis.TYPED: "Typed by a person",
    Basis.SUGGESTION: "Accepted suggestion",
    Basis.IMPORT: "Imported",
    Basis.GAME: "Settled by the game",
    DETECTOR: "Proposed by the detector",
}


@dataclass(frozen=True)
class QueueFilter:
    """Which calls to review."""

    type: Label | None = None
    person: User | None = None
    recording: int | None = None
    source: str = ""
    uncertain: bool = False
    call: UUID | None = None
    campaign: int | None = None
    disputed: bool = False
    collection: int | None = None
    station: int | None = None
    first: date | None = None
    last: date | None = None
    least_score: float | None = None
    most_score: float | None = None


class QueueCursor(NamedTuple):
    """The last call handed out. Verdicts take calls off the queue, so an offset would skip some."""

    doubt: int
    pk: int


class Item(NamedTuple):
    call: Call
    label: Label | None
    reasons: list[DoubtReason]
    source: str
    others: list[Box]
    comments: list[Revision]
    overlapping: list[Call]


class Page(NamedTuple):
    items: list[Item]
    next: QueueCursor | None
    remaining: int
    """With these items, and at most `MOST_COUNTED`."""


def review_queue(user: User, uncertain: bool = False) -> ReviewQueueQuerySet:
    return ReviewQueueItem.objects.in_queue(uncertain).visible_to(user)


def has_waiting(user: User, choice: QueueFilter) -> bool:
    """Whether the queue holds any call with these filters. A page asks before it links to that queue."""
    return _chosen(user, choice).exists()


def next_page(user: User, choice: QueueFilter, after: QueueCursor | None = None) -> Page:
    if choice.call:
        # One call is read as it now is, whether or not the queue has caught up with it.
        items = _items(
            list(
                Call.objects.visible_to(user).not_blinded().filter(boxes__uuid=choice.call).values_list("pk", flat=True)
            ),
            user,
            choice,
        )
        return Page(items, None, len(items))
    rows, places = _chosen(user, choice).order_by("-doubt", "pk").values_list("doubt", "pk"), list[QueueCursor]()
    # Two seeks in the index. As one condition, it would be walked from its start.
    for part in [Q(doubt=after.doubt, pk__gt=after.pk), Q(doubt__lt=after.doubt)] if after else [Q()]:
        places += map(QueueCursor._make, rows.filter(part)[: MOST_COUNTED - len(places)])
    following = places[PAGE_SIZE - 1] if len(places) > PAGE_SIZE else None
    items = _items([place.pk for place in places[:PAGE_SIZE]], user, choice)
    return Page(items, following, len(places) - len(places[:PAGE_SIZE]) + len(items))


def _chosen(user: User, choice: QueueFilter) -> ReviewQueueQuerySet:
    conditions = {
        "recording": choice.recording,
        "call__in": choice.person and _boxed_by(choice.person),
        "call_type": choice.type,
        "recording__collection": choice.collection,
        "call__score__gte": choice.least_score,
        "call__score__lte": choice.most_score,
        **({"played": True} if choice.source == Basis.GAME else {"source": choice.source or None}),
    }
    given = {lookup: value for lookup, value in conditions.items() if value is not None}
    chosen = review_queue(user, choice.uncertain).filter(**given)
    if choice.campaign or choice.disputed:
        listed = CampaignCall.objects.filter(disputed=True) if choice.disputed else CampaignCall.objects.all()
        chosen = chosen.filter(
            call__in=(listed.filter(campaign=choice.campaign) if choice.campaign else listed).values("call")
        )
    if choice.station:
        links = ChannelStation.objects.holding(
            OuterRef("recording"), OuterRef("call__channel"), OuterRef("call__start_s")
        )
        chosen = chosen.filter(Exists(links.filter(station=choice.station)))
    if choice.first or choice.last:
        begun = Segment.objects.within_days(choice.first, choice.last, Collection.objects.visible_to(user))
        chosen = chosen.filter(Exists(begun.holding(OuterRef("recording"), OuterRef("call__start_s"))))
    return chosen


def _boxed_by(person: User) -> QuerySet[Any]:
    """The ids of the calls that hold a box of theirs. The queue lists twins apart, so each stands for itself."""
    return CallFilter({"author": person.username}).pick(Box.objects.present()).values("call")


def _items(ids: Sequence[int], user: User, choice: QueueFilter) -> list[Item]:
    """What the queue shows of these calls, less those that were judged a moment ago."""
    statuses = [CallStatus.UNCERTAIN] if choice.uncertain else [CallStatus.UNVERIFIED, CallStatus.PROPOSED]
    comments = defaultdict(list)
    said = Revision.objects.filter(box__call__in=ids).exclude(comment="").select_related("editor", "box")
    for revision in said.order_by("pk"):
        comments[revision.box.call_id].append(revision)
    items = {}
    evidence = gather(Call.objects.filter(pk__in=ids, status__in=statuses).for_display())
    overlapping, missed = _overlapping([each.call for each in evidence]), _missed(ids)
    for found in evidence:
        each = replace(found, prediction=None) if user.preferences.get("suggestions") is False else found
        pk, said_of_it = each.call.pk, [*reasons(each), *missed.get(each.call.pk, [])]
        items[pk] = Item(
            each.call, likely_label(each), said_of_it, each.source, each.others, comments[pk], overlapping[pk]
        )
    return [items[pk] for pk in ids if pk in items]


def _overlapping(calls: list[Call]) -> dict[int, list[Call]]:
    """By call, the others on its channel that share time with it, those that share most first. Bouts are left out."""
    near = Q(pk__in=[])
    for call in calls:
        begun = (call.start_s - LONGEST_CALL_S, call.end_s)
        near |= Q(recording=call.recording_id, channel=call.channel, start_s__range=begun, end_s__gte=call.start_s)
    others = [
        x
        for x in Call.objects.filter(near).counted().select_related("label", "lead__author")
        if x.duration_s <= LONGEST_CALL_S
    ]
    found = {}
    for call in calls:
        here = (x for x in others if x != call and (x.recording_id, x.channel) == (call.recording_id, call.channel))
        sharing = sorted((-shared_s(call, x), x.pk, x) for x in here if overlap(call, x))
        found[call.pk] = [other for *_, other in sharing[:MOST_OVERLAPPING]]
    return found


def _missed(ids: Sequence[int]) -> dict[int, list[DoubtReason]]:
    """By call, a line that names those who finished its piece of a campaign and drew no box round it."""
    people = defaultdict(set)
    for call, missed_by in CampaignCall.objects.filter(call__in=ids).values_list("call", "missed_by"):
        people[call].update(missed_by)
    names = dict(User.objects.filter(pk__in=set().union(*people.values())).values_list("pk", "username"))
    named = {call: sorted(names[pk] for pk in who if pk in names) for call, who in people.items()}
    return {
        call: [DoubtReason("missed", f"Missed in a campaign by {get_text_list(list(who), 'and')}")]
        for call, who in named.items()
        if who
    }
