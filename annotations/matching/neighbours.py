"""Ranking some calls of one recording in the light of the calls round them, and of what is common at their site.

Neighbours come from the recording's own collection alone, so whoever sees a suggestion may see all that went into it.
A neighbour lends its verdict or else what its own sound says: never a borrowed type, nor an unverified label.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import timedelta
from functools import reduce
from operator import or_
from typing import Any

from django.db.models import Case, F, Q, When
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
from annotations.recordings.models import Recording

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


def rank_calls(calls: Sequence[Call], features: Mapping[int, CallFeatures], scope: Scope) -> list[RankedCall]:
    """Rank the types for some calls of one recording."""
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

    stations = sorted(set(recording.stations.values_list("station", flat=True)))
    heard = [
        HeardCall(features[call.pk], ranking.chances, (call.start_s, call.end_s))
        for call, ranking in zip(calls, rankings, strict=True)
    ]
    heard += _neighbours(_offsets_s(recording, stations), *span, [call.pk for call in calls])
    strange = may_be_another_population([each.chances for each in heard])
    counts = references.type_counts(scope, recording.collection_id, stations)
    return [
        RankedCall(ranking.revised(weighted_by_counts(chances, counts)), ranking.chances, strange)
        for ranking, chances in zip(rankings, MATCHER.together(heard), strict=False)
    ]


def _offsets_s(recording: Recording, stations: Sequence[int]) -> dict[int, float]:
    """When this recording and those just before and after it at its stations start, on its own clock."""
    start = recording.starts_at
    if not (start and stations):
        return {recording.pk: 0.0}
    series = Recording.objects.visible_to(None).filter(
        collection=recording.collection_id, stations__station__in=stations
    )
    starts = series.exclude(pk=recording.pk).values_list("pk", "starts_at").distinct()
    end = start + timedelta(seconds=recording.duration_s + NEARBY_S)
    before = starts.filter(starts_at__range=(start - LONGEST_FILE, start)).order_by("-starts_at")[:FILES_EACH_SIDE]
    after = starts.filter(starts_at__range=(start, end)).order_by("starts_at")[:FILES_EACH_SIDE]
    return {recording.pk: 0.0} | {pk: (at - start).total_seconds() for pk, at in (*before, *after) if at}


def _neighbours(offsets_s: Mapping[int, float], start_s: float, end_s: float, besides: list[int]) -> list[HeardCall]:
    """The nearest calls in time that are already verified or ranked. Nobody waits for others to be described."""
    windows = (
        Q(recording=pk, start_s__range=(start_s - NEARBY_S - offset_s, end_s + NEARBY_S - offset_s))
        for pk, offset_s in offsets_s.items()
    )
    time_s = F("start_s") + Case(*(When(recording=pk, then=offset_s) for pk, offset_s in offsets_s.items()))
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
        HeardCall(features[call.pk], chances, (call.start_s + offset_s, call.end_s + offset_s))
        for call in calls
        for offset_s in [offsets_s[call.recording_id]]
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
