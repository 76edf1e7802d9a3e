"""Rank call types, or single calls, by how well their references match a query."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from analysis.clip import Clip, Span
from analysis.matching.alignment import explain
from analysis.matching.features import CallFeatures, describe
from analysis.matching.vectors import VectorTable

SHORTLIST = 200


@dataclass(frozen=True)
class Suggestion:
    type: int
    key: int
    confidence: float
    score: float
    span: Span


@dataclass(frozen=True)
class Neighbour:
    key: int
    score: float
    span: Span


@dataclass(frozen=True, eq=False)
class Ranking:
    match: bool
    suggestions: list[Suggestion]
    compared: NDArray[np.int64]


class ReferenceIndex(VectorTable):
    def __init__(self, load: Callable[[Sequence[int]], Mapping[int, CallFeatures]]) -> None:
        super().__init__()
        self._load = load

    def nearest(
        self, query: CallFeatures, allowed: NDArray[np.bool_] | None = None, count: int = 10
    ) -> list[Neighbour]:
        rows = np.arange(len(self)) if allowed is None else np.flatnonzero(allowed)
        rows = rows[np.argsort(-self.similarities(query.vector)[rows])[:SHORTLIST]]
        found = []
        for key, reference in self._load(self.keys[rows].tolist()).items():
            alignment = explain(query, reference)
            if len(alignment.path):
                start_s, end_s = alignment.query_times_s[alignment.path[[0, -1], 1]].tolist()
                found.append(
                    Neighbour(key, 1 - float(alignment.cost[tuple(alignment.path.T)].mean()), (start_s, end_s))
                )
        return sorted(found, key=lambda neighbour: -neighbour.score)[:count]

    def rank(
        self,
        query: CallFeatures,
        *,
        allowed: NDArray[np.bool_] | None = None,
        exclude_group: int | None = None,
        count: int = 5,
    ) -> Ranking:
        allowed = (self.groups != exclude_group) & (True if allowed is None else allowed)
        found = self.nearest(query, allowed, SHORTLIST)
        types = dict(zip(self.keys.tolist(), self.types.tolist(), strict=True))
        best: dict[int, Neighbour] = {}
        for neighbour in found:
            best.setdefault(types[neighbour.key], neighbour)
        total = np.exp(20 * 0.2) + sum(np.exp(20 * n.score) for n in best.values())
        suggestions = [
            Suggestion(t, n.key, float(np.exp(20 * n.score) / total), n.score, n.span) for t, n in best.items()
        ]
        match = bool(found) and found[0].score > 0.2
        return Ranking(match, suggestions[:count], np.array([n.key for n in found], np.int64))


def warm_up() -> None:
    """Compile the matcher, so that the first person to draw a box does not wait for it."""
    features = describe(Clip(np.sin(np.arange(8000, dtype=np.float32)), 16_000))
    index = ReferenceIndex(lambda keys: dict.fromkeys(keys, features))
    index.put([0], [features.vector], [0], [0])
    index.rank(features)
