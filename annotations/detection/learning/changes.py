"""Noticing that answers or open proposals have changed, and queueing the recordings whose scores may follow."""

from collections import defaultdict
from collections.abc import Iterable

from django.db import transaction
from django.db.models import Exists, F, OuterRef, Q
from django.utils import timezone

from annotations.calls.models import Box, Call
from annotations.core.digests import digest
from annotations.detection.learning.answers import open_proposals, standing_answers
from annotations.detection.models import Rescoring
from annotations.jobs.models import Priority
from annotations.jobs.sending import enqueue
from annotations.recordings.models import ChannelStation, RecordingQuerySet

RESCORE = "detection.rescore"


def request_rescoring(recordings: RecordingQuerySet) -> None:
    """Queue the recordings whose open proposals have changed, and all those of a station whose answers have."""
    has_calls, had_calls = (Exists(each.objects.filter(recording=OuterRef("pk"))) for each in (Call, Rescoring))
    if not (ids := list(recordings.filter(has_calls | had_calls).values_list("pk", flat=True))):
        return
    stored, recordings = Rescoring.objects.in_bulk(ids), recordings.filter(has_calls | had_calls)
    changed = [now for now in _describe(recordings) if now.inputs != stored.get(now.pk, Rescoring()).inputs]
    if not changed:
        return
    stations, urgent = defaultdict(set), set()
    for now in changed:
        before = stored.get(now.pk, Rescoring())
        for place in now.answers.keys() | before.answers.keys():
            if now.answers.get(place) != before.answers.get(place):
                collection, station = map(int, place.split())
                stations[collection].add(station)
                # A recording that is seen for the first time with answers is part of a rebuild.
                urgent |= {collection} if before.pk else set()
    collections = {now.collection_number for now in changed} | stations.keys()
    with transaction.atomic():
        # Before, in case the last answer that turned a sound down has been taken back.
        learning = _learning(collections)
        fields = ["collection_number", "answers", "proposals", "turns_down", "changed_at"]
        Rescoring.objects.bulk_create(changed, 500, update_conflicts=True, unique_fields=["pk"], update_fields=fields)
        lowered = Box.objects.filter(recording__in=[now.pk for now in changed], learned_score__isnull=False)
        learning |= _learning(collections) | set(lowered.values_list("recording__collection", flat=True).distinct())
        for collection in sorted(learning):
            concerned = Q(pk__in=[now.pk for now in changed]) | _at_any(stations[collection])
            Rescoring.objects.filter(concerned, collection_number=collection).update(asked=F("asked") + 1)
            queue_rescoring(collection, Priority.SHORT if collection in urgent else Priority.BACKLOG)


def queue_rescoring(collection: int, priority: Priority) -> None:
    enqueue(RESCORE, priority, key=f"collection {collection}", collection=collection)


def resume_rescoring() -> None:
    """Queue the collections in which some recordings still wait, as after a job that failed or audio that was away."""
    for collection in Rescoring.objects.due().values_list("collection_number", flat=True).distinct():
        queue_rescoring(collection, Priority.LAST)


def _describe(recordings: RecordingQuerySet) -> list[Rescoring]:
    """An unsaved row for each of the recordings, which says how it stands now."""
    answers, proposals = defaultdict(list), defaultdict(list)
    for each in standing_answers().filter(recording__in=recordings).order_by("pk").values(*_OF_ANSWERS):
        answers[each["recording"], each["station"] or 0].append(each)
    for each in open_proposals().filter(recording__in=recordings).order_by("pk").values(*_OF_PROPOSALS):
        proposals[each["recording"]].append(each)
    rows = {
        pk: Rescoring(recording_id=pk, collection_number=collection, changed_at=timezone.now())
        for pk, collection in recordings.values_list("pk", "collection")
    }
    for (pk, station), some in answers.items():
        rows[pk].answers[f"{rows[pk].collection_number} {station}"] = digest(str(some))
        rows[pk].turns_down |= not all(each["is_orca"] for each in some)
    for pk, some in proposals.items():
        rows[pk].proposals = digest(str(some))
    return list(rows.values())


_OF_ANSWERS = ("recording", "station", "pk", "lead", "key", "is_orca")
_OF_PROPOSALS = ("recording", "station", "box", "key", "own_score")


def _learning(collections: Iterable[int]) -> set[int]:
    """Those of the collections in which somebody has turned a sound down. In the others no score can fall."""
    rows = Rescoring.objects.filter(collection_number__in=collections, turns_down=True)
    return set(rows.values_list("collection_number", flat=True).distinct())


def _at_any(stations: set[int]) -> Q:
    """The rows with open proposals that may be at one of some stations, where 0 stands for none."""
    there = Exists(ChannelStation.objects.filter(recording=OuterRef("pk"), station__in=stations))
    return ~Q(proposals="") & (Q() if 0 in stations else Q(there))
