"""How the workers' indexes list each call: as a reference of some type, and for a search."""

from enum import IntFlag
from typing import Any

from django.db import transaction

from annotations.calls.choices import LABELLED_BY_PEOPLE, CallStatus
from annotations.calls.models import Call, CallQuerySet
from annotations.matching.models import Features, IndexCounter

BATCH = 500
CHANNEL_SHIFT = 5
_INDEXED = ("recording_number", "collection_number", "reference_type_id", "search_code")


class Findable(IntFlag):
    """The low bits of a search code. The rest are the channel."""

    PROPOSED = 1
    UNLABELLED = 2
    LABELLED = 4
    VERIFIED = 8
    TWIN = 16


def _search_code(call: Call) -> int | None:
    if call.is_proposed:
        findable = Findable.PROPOSED
    elif call.status not in LABELLED_BY_PEOPLE:
        return None
    elif call.status == CallStatus.VERIFIED:
        findable = Findable.VERIFIED
    else:
        findable = Findable.LABELLED if call.label_id else Findable.UNLABELLED
    return call.channel << CHANNEL_SHIFT | findable | (Findable.TWIN if call.twin_of else 0)


def _indexed_values(call: Call, key: str) -> tuple[Any, ...]:
    """A call's values for the `_INDEXED` fields. Features from before its bounds changed list it in no index."""
    listed = (call.reference_type_id, _search_code(call)) if key == call.key else (None, None)
    return call.recording_id, call.recording.collection_id, *listed


def update_index_entries(calls: CallQuerySet) -> None:
    """Update these calls' index entries, and count the change so that workers load it.

    New features, whose sequence is 0, are always counted.
    """
    ids = list(calls.filter(features__isnull=False).values_list("pk", flat=True))
    for first in range(0, len(ids), BATCH):
        with transaction.atomic():
            # Counts become visible in order under this lock, which only workers take.
            counter, _ = IndexCounter.objects.select_for_update().get_or_create(pk=1)
            stored = Features.objects.filter(pk__in=ids[first : first + BATCH]).defer("vector", "frames")
            changed = []
            for features in stored.select_related("call__recording", "call__label"):
                old, new = (
                    tuple(getattr(features, name) for name in _INDEXED),
                    _indexed_values(features.call, features.key),
                )
                if (old[:3] != new[:3] or not features.sequence) and (old[2] or new[2]):
                    counter.references_changed = counter.count + 1
                if old != new or not features.sequence:
                    changed.append(features)
                    vars(features).update(zip(_INDEXED, new, strict=True), sequence=counter.count + 1)
            if changed:
                Features.objects.bulk_update(changed, [*_INDEXED, "sequence"], 100)
                counter.count += 1
                counter.save()
