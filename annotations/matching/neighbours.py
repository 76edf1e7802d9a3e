"""Ranking some calls of one recording in the light of the calls round them, and of what is common at their site.

Neighbours come from the recording's own collection alone, so whoever sees a suggestion may see all that went into it.
A neighbour lends its verdict or else what its own sound says: never a borrowed type, nor an unverified label.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import timedelta
from functools import reduce
from operator import or_
from typing import Any, NamedTuple

from django.db.models import Case, Exists, F, OuterRef, Q, When
from django.db.models.functions import Abs

from analysis.matching.confidence import Chances
from analysis.matching.features import CallFeatures
from analysis.matching.matcher import MATCHER
from analysis.matching.neighbours import HeardCall, may_be_another_population, weighted_by_counts
from analysis.matching.ranking import RANKED_TYPES, Ranking
from annotations.calls.choices import CallStatus
from annotations.calls.models import Call
from annotations.matching.models import prediction_of
from annotations.matching.references.indexes import load_features, site_references
from annotations.matching.references.scope import Scope
from annotations.recordings.models import ChannelStation, Recording, Segment
from annotations.recordings.segments.starts import FileClock

NEARBY_S = 600
NEIGHBOURS = 24
FILES_EACH_SIDE, LONGEST_FILE = 10, timedelta(days=1)


@dataclass(frozen=True, eq=False)
class RankedCall:
    ranking: Ranking
    alone: Chances
    another_population: bool


def stored_chances(chances: Chances) -> dict[str, Any]:
    types = [[pk, round(chance, 3)] for pk, chance in chances.types.items()]
    return {"is_call": round(chances.is_call, 3), "types": types}


class NearbySound(NamedTuple):
    """A segment of a file, placed on a clock that counts the real seconds since the ranked calls' segment began."""

    recording: int
    start_s: float
    end_s: float
    clock: FileClock


def rank_calls(calls: Sequence[Call], features: Mapping[int, CallFeatures], scope: Scope) -> list[RankedCall]:
    """Rank the types for some calls of one recording. Only those of one segment were heard together."""
    recording, by_segment = calls[0].recording, defaultdict(list)
    for call in calls:
        by_segment[recording.bounds_at(call.start_s)].append(call)
    ranked: dict[Call, RankedCall] = {}
    for together in by_segment.values():
        ranked |= dict(zip(together, _rank_together(together, features, scope), strict=True))
    return [ranked[call] for call in calls]


def _rank_together(calls: Sequence[Call], features: Mapping[int, CallFeatures], scope: Scope) -> list[RankedCall]:
    recording, references = calls[0].recording, site_references()
    span = min(call.start_s for call in calls), max(call.end_s for call in calls)
    verified = list(recording.calls.references().overlapping(*span).values_list("pk", "start_s", "end_s"))
    rankings = []
    for call in calls:
        same_time = [pk for pk, start_s, end_s in verified if start_s < call.end_s and end_s > call.start_s]
        rankings.append(references.rank(features[call.pk], scope, [call.pk, *same_time], RANKED_TYPES))
    # A catalog's clips were not heard together, and without references there is nothing to lend.
    if recording.collection.clips_of_id or not any(ranking.suggestions for ranking in rankings):
        return [RankedCall(ranking, ranking.chances, False) for ranking in rankings]

    segment = recording.segment_at(span[0])
    stations = sorted({link.station_id for link in segment.links.values()})
    own = FileClock(0, segment.start_s, segment.speed)
    heard = [
        HeardCall(features[call.pk], ranking.chances, (own.at(call.start_s), own.at(call.end_s)))
        for call, ranking in zip(calls, rankings, strict=True)
    ]
    heard += _neighbours(
        _nearby_sounds(segment, stations), own.at(span[0]), own.at(span[1]), [call.pk for call in calls]
    )
    strange = may_be_another_population([each.chances for each in heard])
    counts = references.type_counts(scope, recording.collection_id, stations)
    return [
        RankedCall(ranking.revised(weighted_by_counts(chances, counts)), ranking.chances, strange)
        for ranking, chances in zip(rankings, MATCHER.together(heard), strict=False)
    ]


def _nearby_sounds(segment: Segment, stations: Sequence[int]) -> list[NearbySound]:
    """A segment and, if it has a time, those just before and after it at its stations."""
    start, placed = segment.starts_at, [(segment, 0.0)]
    if start and stations:
        there = Exists(ChannelStation.objects.filter(segment=OuterRef("pk"), station__in=stations))
        files = Recording.objects.visible_to(None).filter(collection=segment.recording.collection_id)
        series = Segment.objects.filter(there, Exists(files.filter(pk=OuterRef("recording")))).exclude(pk=segment.pk)
        end = start + timedelta(seconds=segment.length_s + NEARBY_S)
        before = series.filter(starts_at__range=(start - LONGEST_FILE, start)).order_by("-starts_at")[:FILES_EACH_SIDE]
        after = series.filter(starts_at__range=(start, end)).order_by("starts_at")[:FILES_EACH_SIDE]
        placed += [(each, (each.starts_at - start).total_seconds()) for each in (*before, *after) if each.starts_at]
    return [NearbySound(x.recording_id, x.start_s, x.end_s, FileClock(at, x.start_s, x.speed)) for x, at in placed]


def _neighbours(sounds: Sequence[NearbySound], start_s: float, end_s: float, besides: list[int]) -> list[HeardCall]:
    """The nearest calls in time that are already verified or ranked. Nobody waits for others to be described."""
    inside = [Q(recording=x.recording, start_s__gte=x.start_s, start_s__lt=x.end_s) for x in sounds]
    windows = (
        held & Q(start_s__range=(x.clock.time_s(start_s - NEARBY_S), x.clock.time_s(end_s + NEARBY_S)))
        for held, x in zip(inside, sounds, strict=True)
    )
    time_s = Case(
        *(When(held, then=F("start_s") * x.clock.speed + x.clock.at(0)) for held, x in zip(inside, sounds, strict=True))
    )
    ranked = Q(prediction__key=F("key"), prediction__alone__isnull=False)
    nearby = (
        Call.objects.visible_to(None)
        .filter(reduce(or_, windows))
        .exclude(pk__in=besides)
        .of_orcas_or_unlabelled()
        .without_twins()
    )
    nearby = nearby.filter(ranked | Q(status=CallStatus.VERIFIED), features__key=F("key"))
    nearby = nearby.select_related("label", "prediction").defer("prediction__suggestions")
    calls = list(nearby.order_by(Abs(time_s - (start_s + end_s) / 2), "pk")[:NEIGHBOURS])
    features = load_features([call.pk for call in calls])
    return [
        HeardCall(features[call.pk], chances, (clock.at(call.start_s), clock.at(call.end_s)))
        for call in calls
        for clock in [
            next(x.clock for x in sounds if x.recording == call.recording_id and x.start_s <= call.start_s < x.end_s)
        ]
        if call.pk in features and (chances := _chances_as_neighbour(call))
    ]


def _chances_as_neighbour(call: Call) -> Chances | None:
    """The chances that a call gives its neighbours: its verified type, or else what its sound alone says."""
    if call.verified_type_id:
        return Chances(1, {call.verified_type_id: 1})
    prediction = prediction_of(call)
    if not (prediction and prediction.alone):
        return None
    return Chances(prediction.alone["is_call"], dict(prediction.alone["types"]))
