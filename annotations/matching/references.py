"""A worker's indexes of the site's calls, which follow the database without ever being rebuilt."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from analysis.matching.features import VERSION, CallFeatures
from analysis.matching.ranking import Ranking, ReferenceIndex
from annotations.matching.models import Clock, Description
from annotations.matching.scope import Scope

ROWS_AT_ONCE = 10_000


class Entry(NamedTuple):
    key: int
    type: int | None
    """None takes the entry out."""
    recording: int
    vector: bytes
    version: int


def load_features(ids: Sequence[int], stored: Any = Description.objects) -> dict[int, CallFeatures]:
    rows = stored.filter(pk__in=ids, version=VERSION).values_list("pk", "features")
    return {pk: CallFeatures.from_bytes(bytes(features)) for pk, features in rows}


class FollowingIndex:
    """An index whose groups are recording ids. A subclass says what has changed since a count of the clock."""

    def __init__(self, load: Callable[[Sequence[int]], Mapping[int, CallFeatures]]) -> None:
        self.index = ReferenceIndex(load)
        self._seen: int | None = None

    def changes(self, since: int | None, clock: Clock) -> Iterable[Entry]:
        raise NotImplementedError

    def catch_up(self) -> None:
        clock = Clock.read()
        entries = iter(self.changes(self._seen, clock))
        while batch := list(islice(entries, ROWS_AT_ONCE)):
            gone = {entry.key for entry in batch if entry.type is None or entry.version != VERSION}
            self.index.remove(list(gone))
            if current := [entry for entry in batch if entry.key not in gone]:
                keys, types, recordings, vectors, _ = zip(*current, strict=True)
                self.index.put(keys, np.frombuffer(b"".join(vectors), np.float32), types, recordings)
        self._seen = clock.count


class SiteReferences(FollowingIndex):
    """Keys are annotation ids, and types are label ids."""

    def __init__(self) -> None:
        super().__init__(load_features)
        self._collection_of: NDArray[np.int64] = np.zeros(1, np.int64)

    def rank(self, query: CallFeatures, scope: Scope, without: Sequence[int] = (), count: int = 5) -> Ranking:
        self.catch_up()
        index = self.index
        allowed = (
            np.isin(index.types, scope.types)
            & np.isin(self._collection_of[index.groups], scope.collections)
            & ~np.isin(index.groups, scope.deleted_recordings)
            & ~np.isin(index.keys, without)
        )
        return index.rank(query, allowed=allowed, count=count)

    def changes(self, since: int | None, clock: Clock) -> Iterator[Entry]:
        if since is not None and clock.references_changed <= since:
            return
        changed = Description.objects.filter(
            **{"reference_type__isnull": False} if since is None else {"sequence__gt": since}
        )
        columns = ("annotation__recording", "vector", "version", "annotation__recording__collection")
        for *fields, collection in changed.values_list("pk", "reference_type", *columns).iterator(ROWS_AT_ONCE):
            entry = Entry._make(fields)
            if entry.recording >= len(self._collection_of):
                self._collection_of = np.pad(self._collection_of, (0, entry.recording))
            self._collection_of[entry.recording] = collection
            yield entry


@cache
def site_references() -> SiteReferences:
    return SiteReferences()
