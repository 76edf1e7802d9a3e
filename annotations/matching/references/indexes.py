"""A worker's indexes of the site's calls, which load the database's changes and are never rebuilt."""

from collections.abc import Hashable, Sequence
from functools import cache, lru_cache
from itertools import islice
from typing import Any

import numpy as np
from django.db.models import Count, Exists, OuterRef

from analysis.matching.features import CallFeatures
from analysis.matching.matcher import MATCHER
from analysis.matching.ranking import Ranking
from annotations.calls.assignment.box_comparison import same_sound
from annotations.calls.models import Call
from annotations.matching.models import Features, IndexCounter
from annotations.matching.references.index_entries import CHANNEL_SHIFT, Findable
from annotations.matching.references.scope import Scope
from annotations.recordings.models import ChannelStation, RecordingQuerySet
from annotations.recordings.segments.years import YearFilter

ROWS_AT_ONCE = 10_000
RESULTS = 48
REMEMBERED_COUNTS = 200
STATUSES = {
    "unlabelled": Findable.UNLABELLED | Findable.PROPOSED,
    "proposed": Findable.PROPOSED,
    "labelled": Findable.LABELLED | Findable.VERIFIED,
    "verified": Findable.VERIFIED,
}


# Every ranking loads its references again. This many take about 10 MB.
_unpacked = lru_cache(maxsize=700)(MATCHER.from_bytes)


def load_features(ids: Sequence[int]) -> dict[int, CallFeatures]:
    rows = Features.objects.filter(pk__in=ids, method=str(MATCHER)).values_list("pk", "frames")
    return {pk: _unpacked(bytes(frames)) for pk, frames in rows}


class CallIndex:
    """An index of calls' features in a worker's memory.

    Keys are call ids, groups are recording ids, and types are one column of the features, where that is not null.
    """

    def __init__(self, type_column: str, counter_column: str) -> None:
        self.index = MATCHER.index(load_features)
        self.collection_of = np.zeros(1, np.int64)
        self._type_column, self._counter_column, self._seen = type_column, counter_column, 0

    def load_changes(self) -> None:
        counter = IndexCounter.read()
        if getattr(counter, self._counter_column) <= self._seen:
            return
        changed = Features.objects.filter(sequence__gt=self._seen)
        if not self._seen:
            changed = changed.filter(**{f"{self._type_column}__isnull": False})
        columns = ("pk", self._type_column, "recording_number", "collection_number", "vector", "method")
        rows = changed.values_list(*columns).iterator(ROWS_AT_ONCE)
        while batch := list(islice(rows, ROWS_AT_ONCE)):
            gone = {row[0] for row in batch if row[1] is None or row[-1] != str(MATCHER)}
            self.index.remove(list(gone))
            if listed := [row for row in batch if row[0] not in gone]:
                keys, types, recordings, collections, vectors, _ = zip(*listed, strict=True)
                self.index.put(keys, np.frombuffer(b"".join(vectors), np.float32), types, recordings)
                self.collection_of = np.pad(
                    self.collection_of, (0, max(max(recordings) + 1 - len(self.collection_of), 0))
                )
                self.collection_of[list(recordings)] = collections
        self._seen = counter.count


class SiteReferences(CallIndex):
    """The index of the verified calls that others are ranked against."""

    def __init__(self) -> None:
        super().__init__("reference_type", "references_changed")
        self._counts: dict[Hashable, dict[int, int]] = {}

    def rank(self, query: CallFeatures, scope: Scope, without: Sequence[int] = (), count: int = 5) -> Ranking:
        self.load_changes()
        index = self.index
        allowed = (
            np.isin(index.types, scope.types)
            & np.isin(self.collection_of[index.groups], scope.collections)
            & ~np.isin(index.groups, scope.deleted_recordings)
            & ~np.isin(index.keys, without)
        )
        return index.rank(query, allowed=allowed, count=count)

    def type_counts(self, scope: Scope, collection_id: int, stations: Sequence[int]) -> dict[int, int]:
        """The verified calls of each type at these stations or, where they have none, in the collection.

        They are counted again only once the references have grown or shrunk by a twentieth.
        """
        site = (collection_id, tuple(stations), tuple(scope.collections), tuple(scope.deleted_recordings))
        key = (*site, int(20 * np.log1p(len(self.index))))
        if key not in self._counts:
            if len(self._counts) > REMEMBERED_COUNTS:
                self._counts.clear()
            references = Features.objects.filter(reference_type__isnull=False, collection_number__in=scope.collections)
            counts = references.exclude(recording_number__in=scope.deleted_recordings).values_list("reference_type")
            counts = counts.annotate(Count("pk"))
            here = ChannelStation.objects.filter(station__in=stations).values("recording")
            found = counts.filter(recording_number__in=here) or counts.filter(collection_number=collection_id)
            self._counts[key] = {row[0]: row[-1] for row in found}
        return self._counts[key]


class SearchIndex(CallIndex):
    """The index of all calls that a search by sound can find."""

    def __init__(self) -> None:
        super().__init__("search_code", "count")

    def nearest(
        self,
        query: CallFeatures,
        recordings: RecordingQuerySet,
        source: Call | None,
        year: int | None = None,
        station: str = "",
        status: str = "",
    ) -> list[dict[str, Any]]:
        """The ids and scores of the calls in `recordings` that sound most like a query.

        Twins are found once: as the one that counts or, at a station, as that station heard them.
        """
        self.load_changes()
        index = self.index
        of_year = YearFilter(year) if year else None
        recordings = recordings.filter(of_year.recordings) if of_year else recordings
        allowed = np.isin(index.groups, list(recordings.values_list("pk", flat=True)))
        if of_year:
            of_other_years = Call.objects.filter(recording__in=of_year.mixed_recordings).exclude(of_year.calls)
            allowed &= ~np.isin(index.keys, list(of_other_years.values_list("pk", flat=True)))
        if status:
            allowed &= index.types & STATUSES[status] > 0
        if station:
            links = ChannelStation.objects.filter(station__name=station)
            heard_at = index.groups << 16 | index.types >> CHANNEL_SHIFT
            allowed &= np.isin(
                heard_at, [pk << 16 | channel for pk, channel in links.values_list("recording", "channel")]
            )
            on_cut_files = Call.objects.filter(
                recording__in=links.filter(recording__segments_version__gt=0).values("recording")
            )
            there = links.holding(OuterRef("recording"), OuterRef("channel"), OuterRef("start_s"))
            allowed &= ~np.isin(index.keys, list(on_cut_files.filter(~Exists(there)).values_list("pk", flat=True)))
        else:
            allowed &= index.types & Findable.TWIN == 0
        if source:
            allowed &= ~np.isin(index.keys, _calls_of_same_sound(source))
        found = index.nearest(query, allowed, RESULTS)
        return [{"call": neighbour.key, "score": round(neighbour.score, 2)} for neighbour in found]


def _calls_of_same_sound(source: Call) -> list[int]:
    """The call itself, its twins, and whatever else spans its middle."""
    middle_s = (source.start_s + source.end_s) / 2
    same_time = source.recording.calls.overlapping(source.start_s, source.end_s)
    return [call.pk for call in same_time if call.start_s < middle_s < call.end_s or same_sound(call, source)]


@cache
def site_references() -> SiteReferences:
    return SiteReferences()


@cache
def search_index() -> SearchIndex:
    return SearchIndex()
