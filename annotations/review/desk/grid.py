"""A sheet of one type's calls, the least alike first."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from analysis.strays import likeness
from annotations.calls.choices import CallStatus
from annotations.calls.models import Call, Exemplar
from annotations.matching.models import Features
from annotations.people.models import User
from annotations.review.desk.queue import SOURCES, review_queue
from annotations.review.models import DETECTOR
from annotations.vocabulary.models import Label

SHEET_SIZE = 200
MOST_REFERENCES = 200


class Tile(NamedTuple):
    call: Call
    likeness: float | None
    """None until the call has been described."""
    exemplar: bool


class Sheet(NamedTuple):
    tiles: list[Tile]
    next: int | None


def sheet(user: User, call_type: Label, verified: bool = False, after: int = 0) -> Sheet:
    """The next calls by id that are waiting or, to look for strays among the references, that are verified."""
    visible = Call.objects.visible_to(user)
    confirmed = visible.verified().labelled(call_type)
    rows = (
        confirmed
        if verified
        else review_queue(user).filter(call_type=call_type, source__in=SOURCES.keys() - {DETECTOR})
    )
    ids = list(rows.filter(pk__gt=after).order_by("pk").values_list("pk", flat=True)[: SHEET_SIZE + 1])
    shown = visible.filter(pk__in=ids[:SHEET_SIZE], status=CallStatus.VERIFIED if verified else CallStatus.UNVERIFIED)
    calls = list(shown.for_display().order_by("pk"))
    references = confirmed.filter(unsure=False).exclude(pk__in=ids[:SHEET_SIZE]).order_by("pk")
    scores = _likeness(calls, list(references.values_list("pk", flat=True)[:MOST_REFERENCES]))
    exemplars = set(Exemplar.objects.on_show().filter(box__call__in=ids).values_list("box__call", flat=True))
    tiles = [Tile(call, scores.get(call.pk), call.pk in exemplars) for call in calls]
    tiles.sort(key=lambda tile: np.inf if tile.likeness is None else tile.likeness)
    return Sheet(tiles, ids[SHEET_SIZE - 1] if len(ids) > SHEET_SIZE else None)


def _likeness(calls: Sequence[Call], references: Sequence[int]) -> dict[int, float]:
    keys = {call.pk: call.key for call in calls}
    rows = list(
        Features.objects.filter(pk__in=[*keys, *references])
        .order_by("made_at")
        .values_list("pk", "key", "method", "vector")
    )
    newest = rows[-1][2] if rows else ""
    vectors = {
        pk: np.frombuffer(vector, np.float32)
        for pk, key, method, vector in rows
        if method == newest and keys.get(pk, key) == key
    }
    described = [pk for pk in keys if pk in vectors]
    if not described:
        return {}
    table = np.array([vectors[pk] for pk in (*described, *references) if pk in vectors])
    return dict(zip(described, likeness(*np.split(table, [len(described)])).tolist(), strict=True))
