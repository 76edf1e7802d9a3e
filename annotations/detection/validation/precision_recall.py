"""Drawing a sample of a run's boxes, and what the answers and the fully annotated stretches then say of the run."""

import random
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from typing import Any

from django.db import transaction
from django.db.models import Count, F, OuterRef, Q, QuerySet, Subquery
from django.db.models.functions import Floor

from analysis.detection.precision import Band, Share, precision
from annotations.calls.assignment.box_comparison import holds
from annotations.calls.bounded import BOUNDS, bounds_of
from annotations.calls.models import Box, Call, Stretch, blinded_recordings
from annotations.core.errors import Refused
from annotations.detection.models import Judgement, Run, Validation, name_of
from annotations.detection.runs import covered, orca_boxes
from annotations.people.models import User
from annotations.recordings.models import ChannelStation, Collection, Recording, Segment
from annotations.recordings.segments.starts import FileClock
from annotations.vocabulary.models import Label

BANDS = 10
THRESHOLDS = [band / BANDS for band in range(BANDS)]


def band_of(score: float) -> int:
    return sum(score >= threshold for threshold in THRESHOLDS) - 1


def unblinded_recordings(collection: Collection) -> QuerySet[Recording]:
    """A collection's recordings that are neither deleted nor blinded."""
    return collection.recordings.filter(deleted=False).exclude(pk__in=blinded_recordings())


def draw_sample(collection: Collection, run: Run | None, each: int, author: User) -> Validation:
    """Store a validation with up to `each` random boxes from each band of scores, by reservoir sampling."""
    sizes, drawn = [0] * BANDS, defaultdict[int, list[int]](list)
    boxes = orca_boxes(run).filter(recording__in=unblinded_recordings(collection))
    for pk, score in boxes.values_list("pk", "score").iterator(10_000):
        band = band_of(score or 0)
        sizes[band] += 1
        if sizes[band] <= each:
            drawn[band].append(pk)
        elif (place := random.randrange(sizes[band])) < each:
            drawn[band][place] = pk
    if not drawn:
        raise Refused(f"{name_of(run)} has no box for an orca in {collection}.")
    bands = {pk: band for band, ids in drawn.items() for pk in ids}
    sample = list(Box.objects.filter(pk__in=bands))
    # They are judged in the order of their ids, which must tell nothing of their scores.
    random.shuffle(sample)
    with transaction.atomic():
        validation = Validation.objects.create(collection=collection, run=run, sizes=sizes, author=author)
        Judgement.objects.bulk_create(
            Judgement(validation=validation, recording_id=box.recording_id, score_band=bands[box.pk], **bounds_of(box))
            for box in sample
        )
    return validation


@dataclass(frozen=True)
class CurvePoint:
    """A threshold, the band just above it, and the figures for all that lies above it."""

    threshold: float
    band: Band
    precision: Share | None
    recall: Share | None


@dataclass(frozen=True)
class Curve:
    name: str
    points: list[CurvePoint]
    known_calls: int
    """People's orca calls in fully annotated stretches, on which recall rests."""


def curve(run: Run | None, validation: Validation | None, recordings: QuerySet[Recording]) -> Curve:
    bands = [Band(0, 0, 0)] * BANDS
    if validation:
        answered = validation.judgements.exclude(answer=None).values_list("score_band")
        counts = {x[0]: x[1:] for x in answered.annotate(Count("pk"), right=Count("pk", filter=Q(answer=True)))}
        bands = [Band(size, *counts.get(band, (0, 0))) for band, size in enumerate(validation.sizes)]
    best = list(_best_scores(run, covered(run, recordings)))
    recalls = [Share.of(sum(score >= least for score in best), len(best)) if best else None for least in THRESHOLDS]
    points = [CurvePoint(THRESHOLDS[n], bands[n], precision(bands[n:]), recalls[n]) for n in range(BANDS)]
    return Curve(name_of(run), points, len(best))


def _best_scores(run: Run | None, recordings: QuerySet[Recording]) -> Iterator[float]:
    """For each known call, the run's best score on it, or -1. One window may find several calls."""
    stretches = defaultdict(list)
    for stretch in Stretch.objects.filter(recording__in=recordings, deleted=False):
        stretches[stretch.recording_id].append(stretch)
    for pk, marked in stretches.items():
        seconds: dict[tuple[int, int], list[Any]] = defaultdict(list)
        for box in orca_boxes(run).filter(recording=pk).values_list(*BOUNDS, "score", named=True):
            for second in range(int(box.start_s), int(box.end_s) + 1):
                seconds[box.channel, second].append(box)
        # Only people's labels, or a detector would be judged by its own word.
        known = Call.objects.visible_to(None).annotated().filter(recording=pk, label__in=Label.objects.of_orcas())
        for call in known.values_list(*BOUNDS, named=True):
            if any(each.channel == call.channel and holds(each, call) for each in marked):
                near = (x for at in range(int(call.start_s), int(call.end_s) + 1) for x in seconds[call.channel, at])
                yield max((box.score for box in near if holds(box, call) or holds(call, box)), default=-1)


def hours_found(runs: list[tuple[Run | None, float]], recordings: QuerySet[Recording]) -> Counter[tuple[bool, ...]]:
    """The recordings' hours, by which of the runs has a box in them at its threshold."""
    segments = Segment.objects.filter(recording__in=recordings)
    station = ChannelStation.objects.filter(segment=OuterRef("pk")).order_by("channel").values("station")[:1]
    places, hours = defaultdict[int, list[tuple[Hashable, FileClock]]](list), set[tuple[Hashable, float]]()
    for segment in segments.annotate(station=Subquery(station)).iterator():
        # A segment with no time or no station has hours of its own.
        heard_at = vars(segment)["station"]
        place = ("station", heard_at) if segment.starts_at and heard_at else ("segment", segment.pk)
        clock = segment.clock or FileClock(0, segment.start_s, segment.speed)
        places[segment.recording_id].append((place, clock))
        first, last = int(clock.start // 3600), int((clock.at(segment.end_s) - 1e-3) // 3600)
        hours |= {(place, hour) for hour in range(first, last + 1)}

    def hour_of(pk: int, second: float) -> tuple[Hashable, float]:
        place, clock = places[pk][bisect_left(places[pk], second + 1, key=lambda each: each[1].start_s) - 1]
        return place, clock.at(max(second, clock.start_s)) // 3600

    found = []
    for run, threshold in runs:
        passing = orca_boxes(run).filter(recording__in=recordings, score__gte=threshold)
        moments = passing.annotate(second=Floor(F("start_s"))).values_list("recording", "second").distinct()
        found.append({hour_of(pk, second) for pk, second in moments.iterator()})
    return Counter(tuple(hour in each for each in found) for hour in hours)
