"""A sheet of one type's calls, the least alike first."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from analysis.strays import likeness
from annotations.calls.models import Annotation, Status
from annotations.matching.models import Description, sound_key
from annotations.people.models import User
from annotations.review.models import Waiting, hidden_recordings
from annotations.vocabulary.models import Label

SHEET_SIZE = 200
MOST_REFERENCES = 200


class Tile(NamedTuple):
    call: Annotation
    likeness: float | None
    """None until the call has been described."""

    @property
    def exemplar(self) -> bool:
        return self.call.reference_type_id is not None and hasattr(self.call, "exemplar") and self.call.exemplar.shown


class Sheet(NamedTuple):
    tiles: list[Tile]
    next: int | None


def sheet(user: User, call_type: Label, verified: bool = False, after: int = 0) -> Sheet:
    """The next calls by id that are waiting or, to look for strays among the references, that are verified."""
    visible = Annotation.objects.present().exclude(recording__in=hidden_recordings(user))
    confirmed = visible.labelled(call_type).filter(status=Status.VERIFIED)
    rows = confirmed if verified else Waiting.objects.visible_to(user).in_queue().filter(call_type=call_type)
    ids = list(rows.filter(pk__gt=after).order_by("pk").values_list("pk", flat=True)[: SHEET_SIZE + 1])
    calls = list(visible.filter(pk__in=ids[:SHEET_SIZE]).for_display().select_related("exemplar").order_by("pk"))
    references = confirmed.filter(unsure=False).exclude(pk__in=ids[:SHEET_SIZE]).order_by("pk")
    scores = _likeness(calls, list(references.values_list("pk", flat=True)[:MOST_REFERENCES]))
    tiles = [Tile(call, scores.get(call.pk)) for call in calls]
    tiles.sort(key=lambda tile: np.inf if tile.likeness is None else tile.likeness)
    return Sheet(tiles, ids[SHEET_SIZE - 1] if len(ids) > SHEET_SIZE else None)


def _likeness(calls: Sequence[Annotation], references: Sequence[int]) -> dict[int, float]:
    keys = {call.pk: sound_key(call) for call in calls}
    rows = list(Description.objects.filter(pk__in=[*keys, *references]).values_list("pk", "key", "version", "vector"))
    newest = max((version for _, _, version, _ in rows), default=0)
    vectors = {
        pk: np.frombuffer(vector, np.float32)
        for pk, key, version, vector in rows
        if version == newest and keys.get(pk, key) == key
    }
    described = [pk for pk in keys if pk in vectors]
    if not described:
        return {}
    table = np.array([vectors[pk] for pk in (*described, *references) if pk in vectors])
    return dict(zip(described, likeness(*np.split(table, [len(described)])).tolist(), strict=True))
