"""Reading all the boxes that a change can affect, and few more.

A tangle is a set of boxes whose calls depend on each other and on no other box: they share a call or a pin, could
be one call or twins, or one could hold another back. A change has effects only within its tangles.

On a crowded tape one tangle can run from end to end, and then only the part round the change is read. That is exact as
long as no call at its edge gains or loses a box: two calls that the rule keeps apart stay apart whatever else is there.
"""

import math
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from operator import attrgetter
from typing import Any, NamedTuple

from django.db.models import Exists, F, Lookup, OuterRef, Q, QuerySet, Subquery

from analysis.clip import Span
from annotations.calls.assignment.box_assignment import fits
from annotations.calls.assignment.box_comparison import INSTANT_S, overlapping_pairs, same_sound, span_of
from annotations.calls.assignment.call_summary import may_cover
from annotations.calls.choices import LONGEST_CALL_S, Basis
from annotations.calls.models import Box, Call, Opinion
from annotations.core.prepared import prepared
from annotations.core.spans import merged
from annotations.recordings.models import Recording
from annotations.vocabulary.models import Label

MARGIN_S = 5.0
"""Nearly every tangle lies within this of any of its boxes, and so is read at the first try."""
LONGEST_FIT = 4
"""A box is round the same sound as one of at most this many times its length."""
CALLS_AT_ONCE = 2000
CROWD = 100
"""A tangle of more boxes than this is not followed to its ends."""


class NearbyBoxes(NamedTuple):
    tangles: list[list[Box]]
    inner: list[Span] | None = None
    """If a tangle was cut, the spans in which every box has all its neighbours."""

    def is_at_edge(self, box: Box) -> bool:
        return self.inner is not None and not _lies_within(span_of(box), self.inner)


def standing_dismissals() -> QuerySet[Opinion]:
    return Opinion.objects.filter(source=Basis.DISMISSAL, withdrawn=False)


def tangles(boxes: Sequence[Box]) -> list[list[Box]]:
    """Share boxes out into tangles."""
    parents = list(range(len(boxes)))

    def root(place: int) -> int:
        while parents[place] != place:
            parents[place] = place = parents[parents[place]]
        return place

    first: dict[Any, int] = {}
    for place, box in enumerate(boxes):
        for shared in filter(None, (box.call_id, box.pin)):
            parents[root(place)] = root(first.setdefault(shared, place))
    for one, other in overlapping_pairs(boxes):
        if root(one) != root(other) and _bear_on_each_other(boxes[one], boxes[other]):
            parents[root(one)] = root(other)
    found: dict[int, list[Box]] = {}
    for place, box in enumerate(boxes):
        found.setdefault(root(place), []).append(box)
    return list(found.values())


def _bear_on_each_other(one: Box, other: Box) -> bool:
    if one.deleted or other.deleted:
        return False
    if one.channel != other.channel:
        return same_sound(one, other)
    return one.source != other.source and (fits(one, other) or may_cover(one, other) or may_cover(other, one))


def boxes_round(recording: Recording, places: Sequence[Any], *, whole: bool = False) -> NearbyBoxes:
    """Read the tangles near some places. Those that a box there can be part of are whole, unless they are a crowd."""
    own = {place.call_id for place in places if getattr(place, "call_id", None)}
    spans = _at_most_two(map(span_of, places))
    longest_s = max(LONGEST_CALL_S, *(LONGEST_FIT * (place.end_s - place.start_s) for place in places))

    def matters(box: Box) -> bool:
        start_s, end_s = span_of(box)
        is_there = any(start_s <= last_s and end_s >= first_s for first_s, last_s in spans)
        return box.call_id in own or (is_there and box.duration_s <= longest_s)

    margin_s, needed = MARGIN_S, spans
    while True:
        read = _at_most_two((start_s - margin_s, end_s + margin_s) for start_s, end_s in needed)
        found = tangles(list(_boxes_within(recording, read, own)))
        reached = [span_of(box) for tangle in found if any(map(matters, tangle)) for box in tangle if not box.deleted]
        if all(_lies_within(span, read) for span in reached):
            return NearbyBoxes(found)
        is_first = needed is spans
        if not (whole or is_first) and len(reached) > CROWD:
            return NearbyBoxes(found, needed)
        # A chain of boxes has no limit. Widening by more each time keeps the queries few.
        margin_s, needed = margin_s if is_first else 3 * margin_s, _at_most_two([*spans, *reached])


def _lies_within(span: Span, spans: Iterable[Span]) -> bool:
    return any(first <= span[0] and span[1] <= last for first, last in spans)


def _at_most_two(spans: Iterable[Span]) -> list[Span]:
    """At most two spans that hold all of these."""
    joined = merged(spans)
    return joined if len(joined) <= 2 else [(joined[0][0], joined[-1][1])]


class _Window(NamedTuple):
    """Where boxes are looked for, and where the calls that they are on may start."""

    start_s: float
    end_s: float
    first_call_s: float
    last_call_s: float


def _boxes_within(recording: Recording, spans: list[Span], own: set[int]) -> Iterable[Box]:
    """All the boxes of the `own` calls, and of each call that has a box in one of the spans."""
    windows = []
    for start_s, end_s in spans:
        # Only calls are indexed by time, and a call's boxes lie this near to the one that stands for it.
        reach_s = 2 * LONGEST_CALL_S + LONGEST_FIT * min(end_s - start_s, recording.duration_s)
        windows.append(_Window(start_s - 1.0, end_s + 1.0, start_s - reach_s, end_s + reach_s))
    return _boxes_in(recording.pk, tuple(windows), list(own))


class _AmongFew(Lookup[bool]):
    """`IN`, with a subquery that is run first. Given a plain one, PostgreSQL may read every box of the archive."""

    prepare_rhs = False

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, Any]:
        (column, _), (rows, parameters) = compiler.compile(self.lhs), compiler.compile(self.rhs)
        form = "{} = ANY(ARRAY{})" if connection.vendor == "postgresql" else "{} IN {}"
        return form.format(column, rows), parameters


@prepared
def _boxes_in(recording_id: int, windows: tuple[_Window, ...], own: list[int]) -> QuerySet[Box]:
    calls, others = Call.objects.filter(recording=recording_id).without_staged(), []
    for window in windows:
        there = Box.objects.filter(call=OuterRef("pk"), start_s__lte=window.end_s, end_s__gte=window.start_s)
        near = calls.filter(Exists(there), start_s__range=(window.first_call_s, window.last_call_s))
        others.append(near.values("pk"))
    wanted = Call.objects.filter(pk__in=own).values("pk").union(*others, all=True)
    return _boxes_with(_AmongFew(F("call"), Subquery(wanted))).select_related("call__label", "label").order_by("pk")


def _boxes_with(condition: Any) -> QuerySet[Box]:
    dismissed = Exists(standing_dismissals().filter(box=OuterRef("pk")))
    return Box.objects.filter(condition).annotate(is_dismissed=dismissed).select_related("call")


def _boxes_on(calls: set[int]) -> list[Box]:
    """Some calls' boxes, in order of id. They are read in parts, since a database takes only so many parameters."""
    ids = sorted(calls)
    parts = (_boxes_with(Q(call__in=ids[at : at + CALLS_AT_ONCE])) for at in range(0, len(ids), CALLS_AT_ONCE))
    return sorted(chain.from_iterable(parts), key=attrgetter("pk"))


def boxes_round_many(places: Mapping[int, Sequence[Any]]) -> dict[int, NearbyBoxes]:
    """Read, in a few queries, the whole tangles of stored boxes that are given by their recording's id.

    Only boxes that overlap can bear on each other, so it loads just each unbroken run of boxes that holds a place. A
    recording where that is not enough, as when a call is pinned to a box far off, is left out for `boxes_round`.
    """
    spans = [span_of(place) for some in places.values() for place in some]
    window = min(start_s for start_s, _ in spans) - LONGEST_CALL_S, max(end_s for _, end_s in spans) + LONGEST_CALL_S
    there = Box.objects.present().filter(recording__in=list(places))
    there = there.filter(start_s__lte=window[1] + INSTANT_S, end_s__gte=window[0] - INSTANT_S)
    outlines = defaultdict(list)
    for outline in there.values_list("recording", "call_id", "start_s", "end_s", named=True):
        outlines[outline.recording].append((span_of(outline), outline.call_id))
    runs, calls = {}, set[int]()
    for pk, some in places.items():
        every, own = merged(span for span, _ in outlines[pk]), {place.call_id for place in some}
        held = [(bisect_right(every, (span[0], math.inf)) - 1, call) for span, call in outlines[pk]]
        wanted = {run for run, call in held if call in own}
        if all(_lies_within(every[run], [window]) for run in wanted):
            runs[pk] = sorted(every[run] for run in wanted)
            calls |= own | {call for run, call in held if run in wanted}
    loaded, boxes = _boxes_on(calls), defaultdict(list)
    labels = Label.objects.in_bulk({row.label_id for box in loaded for row in (box, box.call) if row.label_id})
    for box in loaded:
        box.label, box.call.label = labels.get(box.label_id), labels.get(box.call.label_id)
        boxes[box.recording_id].append(box)

    def is_in_a_run(box: Box) -> bool:
        place = bisect_right(within := runs[box.recording_id], (span_of(box)[0], math.inf))
        return _lies_within(span_of(box), within[place - 1 : place])

    whole = (pk for pk in runs if all(box.deleted or is_in_a_run(box) for box in boxes[pk]))
    return {pk: NearbyBoxes(tangles(boxes[pk])) for pk in whole}
