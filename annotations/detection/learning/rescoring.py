"""Working out the learned scores of a collection's open proposals from the answers that stand."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple
from uuid import UUID

import numpy as np
from django.db import transaction
from django.db.models import F, OuterRef, Q, Subquery
from django.db.models.functions import Coalesce

from analysis.audio.errors import UnreadableAudio
from analysis.detection.answers import Sounds, lower_scores
from annotations.calls.assignment.nearby_calls import NearbyCalls
from annotations.calls.models import Box, Call, CallQuerySet, Revision
from annotations.calls.saving.bulk import slices
from annotations.calls.saving.lock import lock_recording
from annotations.core.errors import Unavailable
from annotations.detection.learning.answers import open_proposals, standing_answers
from annotations.detection.learning.changes import queue_rescoring
from annotations.detection.models import Rescoring
from annotations.jobs.models import Job, Priority
from annotations.matching.call_analysis import METHODS, features_of
from annotations.matching.models import Features
from annotations.recordings.changes import FEW_RECORDINGS
from annotations.recordings.models import Recording, Segment

MOST_ANSWERS = 2000
"""Only a station's latest answers count, this many of each kind. That bounds the cost of a proposal."""
DESCRIBED_AT_ONCE = 20


class LearnedScore(NamedTuple):
    score: float | None = None
    lowered_by: UUID | None = None


@dataclass(frozen=True)
class DescribedCalls:
    ids: list[int]
    addresses: list[UUID]
    sounds: Sounds
    whole: bool
    """Otherwise some are left out, since their audio is away."""


class StationAnswers(NamedTuple):
    turned_down: DescribedCalls
    orcas: DescribedCalls


def rescore_collection(collection: int, job: Job) -> None:
    """Rescore the recordings that wait, the last to have changed first. An urgent job leaves most to a later one."""
    # The rows are read before the answers, so an answer that comes meanwhile leaves them due.
    due = list(Rescoring.objects.due().filter(collection_number=collection).order_by("-changed_at", "pk"))
    is_urgent = job.priority < Priority.LONG
    some, priority = (due[:FEW_RECORDINGS], Priority.FOLLOW_UP) if is_urgent else (due, Priority.LONG)
    answers: dict[int | None, StationAnswers] = {}
    for done, row in enumerate(some, 1):
        learned, whole = _learned_scores(row, answers, job)
        _store(row, learned, priority)
        # Where audio is away the row stays due, and a pause here would have the job begin with it for ever.
        if whole:
            Rescoring.objects.filter(pk=row.pk, done__lt=row.asked).update(done=row.asked)
            job.checkpoint(done / len(some))
    if len(some) < len(due):
        queue_rescoring(collection, Priority.LONG)


def _learned_scores(
    row: Rescoring, answers: dict[int | None, StationAnswers], job: Job
) -> tuple[dict[int, LearnedScore], bool]:
    """A recording's lowered scores by box, and whether all audio was there. It adds to `answers` what they lack."""
    proposals = open_proposals().filter(recording=row.pk, recording__collection=row.collection_number)
    by_station: dict[int | None, dict[int, Any]] = defaultdict(dict)
    for each in proposals.values_list("pk", "station", "box", "own_score", named=True):  # type: ignore[misc]
        by_station[each.station][each.pk] = each
    learned, whole = {}, True
    for station, here in by_station.items():
        if station not in answers:
            answers[station] = _answers_at(row.collection_number, station, job)
        turned_down, orcas = answers[station]
        whole &= turned_down.whole and orcas.whole
        if not turned_down.ids:
            continue
        calls = _described(list(here), job)
        whole &= calls.whole
        scores = [here[pk].own_score for pk in calls.ids]
        for place, lowered in lower_scores(scores, calls.sounds, turned_down.sounds, orcas.sounds).items():
            learned[here[calls.ids[place]].box] = LearnedScore(lowered.score, turned_down.addresses[lowered.answer])
    return learned, whole


def _answers_at(collection: int, station: int | None, job: Job) -> StationAnswers:
    """The latest answers of each kind at a station or, for None, on the collection's sound that has none."""
    last = Revision.objects.filter(box__call=OuterRef("pk")).order_by("-at").values("at")[:1]
    here = standing_answers().filter(Q(station=station), recording__collection=collection)
    latest = here.order_by(Coalesce(Subquery(last), "lead__updated_at").desc(), "pk").values_list("pk", flat=True)
    turned_down = sorted(latest.filter(Q(is_orca=False))[:MOST_ANSWERS])
    orcas = sorted(latest.filter(Q(is_orca=True))[:MOST_ANSWERS]) if turned_down else []
    return StationAnswers(_described(turned_down, job), _described(orcas, job))


def _described(ids: Sequence[int], job: Job) -> DescribedCalls:
    """Some calls as they are compared, with their features made where those are missing."""
    current = Q(features__key=F("key"), features__method=METHODS[Features])
    speed = Subquery(Segment.objects.holding(OuterRef("recording"), OuterRef("start_s")).values("speed")[:1])
    rows: list[Any] = []
    for some in slices(ids):
        calls = Call.objects.filter(pk__in=some).order_by("pk")
        _make_features(calls.exclude(current), job)
        found = calls.filter(current).annotate(top_hz=F("high_hz") / speed)
        rows += found.values_list("pk", "lead", "features__vector", "top_hz", named=True)
    vectors = np.frombuffer(b"".join(row.features__vector for row in rows), np.float32)
    sounds = Sounds.of(vectors, [row.top_hz or np.nan for row in rows])
    return DescribedCalls([row.pk for row in rows], [row.lead for row in rows], sounds, len(rows) == len(ids))


def _make_features(calls: CallQuerySet, job: Job) -> None:
    by_recording = defaultdict(list)
    for call in calls.with_sound():
        by_recording[call.recording_id].append(call)
    for some in by_recording.values():
        for first in range(0, len(some), DESCRIBED_AT_ONCE):
            try:
                features_of(some[first : first + DESCRIBED_AT_ONCE])
            except (Unavailable, UnreadableAudio):
                break
            job.checkpoint()


def _store(row: Rescoring, learned: dict[int, LearnedScore], priority: Priority) -> None:
    """Store the scores that differ, unless a job with later answers has been there first."""
    boxes = Box.objects.filter(recording=row.pk)
    lowered = boxes.filter(learned_score__isnull=False).values_list("pk", "learned_score", "lowered_by")
    stored = {pk: LearnedScore(score, answer) for pk, score, answer in lowered}
    for some in slices(sorted(pk for pk in stored.keys() | learned.keys() if stored.get(pk) != learned.get(pk))):
        with transaction.atomic():
            lock = lock_recording(row.pk)
            if not Rescoring.objects.filter(pk=row.pk, done__lt=row.asked).exists():
                return
            if changed := list(boxes.filter(pk__in=some)):
                near = NearbyCalls(Recording.objects.get(pk=row.pk), lock, changed)
                for box in (near.boxes[each.uuid] for each in changed):
                    box.learned_score, box.lowered_by = learned.get(box.pk, LearnedScore())
                    near.place(box)
                near.save(priority, joining=False)
