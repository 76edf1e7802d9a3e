"""A worker's index of the site's references, which follows the database without ever being rebuilt."""

from collections.abc import Sequence
from functools import cache
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from analysis.matching.features import VERSION, CallFeatures
from analysis.matching.ranking import Ranking, ReferenceIndex
from annotations.matching.models import Clock, Description
from annotations.matching.scope import Scope

ROWS_AT_ONCE = 5000


def load_features(ids: Sequence[int]) -> dict[int, CallFeatures]:
    stored = Description.objects.filter(pk__in=ids, version=VERSION).values_list("pk", "features")
    return {pk: CallFeatures.from_bytes(bytes(features)) for pk, features in stored}


class SiteReferences:
    """The index's keys are annotation ids, its types are label ids and its groups are recording ids."""

    def __init__(self) -> None:
        self._index = ReferenceIndex(load_features)
        self._seen: int | None = None
        self._collection_of: NDArray[np.int64] = np.zeros(0, np.int64)

    def rank(self, query: CallFeatures, scope: Scope, without: Sequence[int] = ()) -> Ranking:
        self.catch_up()
        index = self._index
        allowed = (
            np.isin(index.types, scope.types)
            & np.isin(self._collection_of[index.groups], scope.collections)
            & ~np.isin(index.groups, scope.deleted_recordings)
            & ~np.isin(index.keys, without)
        )
        return index.rank(query, allowed=allowed)

    def catch_up(self) -> None:
        clock = Clock.read()
        if self._seen is None:
            changed = Description.objects.filter(reference_type__isnull=False)
        elif clock.references_changed > self._seen:
            changed = Description.objects.filter(sequence__gt=self._seen)
        else:
            changed = Description.objects.none()
        columns = ("annotation__recording", "annotation__recording__collection", "vector", "version")
        rows = changed.values_list("pk", "reference_type", *columns).iterator(ROWS_AT_ONCE)
        while batch := list(islice(rows, ROWS_AT_ONCE)):
            self._index.remove([row[0] for row in batch if row[1] is None or row[-1] != VERSION])
            if current := [row for row in batch if row[1] is not None and row[-1] == VERSION]:
                keys, types, recordings, collections, vectors, _ = zip(*current, strict=True)
                self._note_collections(recordings, collections)
                self._index.put(keys, np.array([np.frombuffer(v, np.float32) for v in vectors]), types, recordings)
        self._seen = clock.count

    def _note_collections(self, recordings: Sequence[int], collections: Sequence[int]) -> None:
        missing = max(max(recordings) + 1 - len(self._collection_of), 0)
        self._collection_of = np.pad(self._collection_of, (0, missing))
        self._collection_of[list(recordings)] = collections


@cache
def site_references() -> SiteReferences:
    return SiteReferences()
