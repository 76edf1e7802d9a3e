"""The calls round a change, read under the recording's lock and written back in a fixed number of queries."""

from collections.abc import Iterable
from functools import partial
from typing import Any

from django.db.models import Exists, OuterRef, Subquery, Value
from django.db.models.functions import Coalesce, Greatest, Least

from annotations.calls.bounded import BOUNDS
from annotations.calls.choices import LONGEST_CALL_S, Basis
from annotations.calls.counter import Turn, request_catch_up
from annotations.calls.grouping import INSTANT_S, Grouping
from annotations.calls.models import Box, Call, Opinion
from annotations.jobs.models import Priority
from annotations.recordings.models import Recording

BATCH = 500
_STANDING = ["lead", *BOUNDS, "label", "unsure", "status", "score", "twin_of", "key", "cursor"]
_CHANGEABLE = [
    *(*BOUNDS, "call", "pinned", "label", "unsure", "note", "status", "judged_at"),
    *("score", "scored_by", "field_values", "deleted", "version", "updated_at"),
]


def standing_dismissals() -> Any:
    return Opinion.objects.filter(source=Basis.DISMISSAL, withdrawn=False)


class Neighbourhood(Grouping):
    """`cursor` comes from `count_change`. `places` are all that will be placed, where they were and where they go."""

    def __init__(self, recording: Recording, cursor: Turn, places: Iterable[Any]) -> None:
        self.recording, self._cursor = recording, cursor
        self.boxes = {box.uuid: box for box in _boxes_round(recording, list(places))}
        self._placed: dict[Any, Box] = {}
        for box in self.boxes.values():
            box.recording = box.call.recording = recording
        super().__init__(recording.sha256, partial(Call, recording=recording), self.boxes.values())
        self.dismissed = {box.uuid for box in self.boxes.values() if box.is_dismissed}
        self.sealed = cursor.sealed

    def put(self, box: Box, group: Any) -> None:
        self._placed[box.uuid] = box
        super().put(box, group)

    def save(self, priority: Priority = Priority.FOLLOW_UP) -> None:
        """Store every box that was placed and every call that changed, and leave the rest to a worker."""
        calls = self.settle()
        for call in calls:
            call.cursor = self._cursor
        _write(Call, calls, _STANDING)
        _write(Box, list(self._placed.values()), _CHANGEABLE)
        request_catch_up(self.recording.pk, priority)


def _write(model: Any, rows: list[Any], fields: list[str]) -> None:
    new, old = [row for row in rows if not row.pk], [row for row in rows if row.pk]
    model.objects.bulk_create(new, BATCH)
    model.objects.bulk_create(old, BATCH, update_conflicts=True, update_fields=fields, unique_fields=["id"])


def _boxes_round(recording: Recording, places: list[Any]) -> list[Any]:
    """Any box of a changing call may come to stand for it, so one that lies further off is a place too."""
    boxes = list(_boxes_near(recording, places))
    changing = {place.call_id: place for place in places if getattr(place, "call_id", None)}
    further = [
        box
        for box in boxes
        if (place := changing.get(box.call_id))
        and not box.deleted
        and max(place.start_s - box.start_s, box.end_s - place.end_s) > INSTANT_S
    ]
    return list(_boxes_near(recording, [*places, *further])) if further else boxes


def _boxes_near(recording: Recording, places: list[Any]) -> Iterable[Any]:
    """Those of the calls that a change can disturb, and of the calls that decide what then becomes of these."""
    spans = [(place.start_s - INSTANT_S, place.end_s + INSTANT_S) for place in places]
    reach_s = max(LONGEST_CALL_S, *(4 * (place.end_s - place.start_s) for place in places))
    if len(spans) > 2 or max(start for start, _ in spans) <= min(end for _, end in spans):
        spans = [(min(start for start, _ in spans), max(end for _, end in spans))]
    calls = Call.objects.filter(recording=recording).exclude(cursor__lt=0)
    own = Call.objects.filter(pk__in=[place.call_id for place in places if getattr(place, "call_id", None)])
    others = []
    for start_s, end_s in spans:
        touched = calls.filter(start_s__range=(start_s - reach_s, end_s), end_s__gte=start_s)
        first_s = Least(Coalesce(Subquery(touched.order_by("start_s").values("start_s")[:1]), start_s), Value(start_s))
        last_s = Greatest(Coalesce(Subquery(touched.order_by("-end_s").values("end_s")[:1]), end_s), Value(end_s))
        others.append(calls.filter(start_s__range=(first_s - reach_s, last_s), end_s__gte=first_s).values("pk"))
    dismissed = Exists(standing_dismissals().filter(box=OuterRef("pk")))
    # Given these as alternatives and not as a union, PostgreSQL reads every box of the archive.
    near = Box.objects.filter(call__in=own.values("pk").union(*others, all=True))
    return near.select_related("call__label", "label").annotate(is_dismissed=dismissed).order_by("pk")
