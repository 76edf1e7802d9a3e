"""Rank call types, or single calls, by how well their references match a query."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from analysis.clip import Clip, Span
from analysis.encoder.levels import Frames
from analysis.encoder.network import FRAME_S
from analysis.matching.alignment import explain, matched_spans
from analysis.matching.cohort import Cohort
from analysis.matching.confidence import CALIBRATION, Chances, Values, matched_length_s
from analysis.matching.features import CallFeatures, describe
from analysis.matching.rivals import RIVALS, PairScores, credit_of
from analysis.matching.vectors import Integers, VectorTable, best_first, places_within
from analysis.matching.warping import match_scores

Rows: TypeAlias = NDArray[np.int64]

# How many references are aligned for a suggestion, and for a search.
SHORTLIST, SEARCH_SHORTLIST = 600, 2000
# A type is judged by its POOLED best references. The temperature, in score units, is how far below the best one a
# reference still counts.
POOLED, POOLING_TEMPERATURE = 6, 0.9
CREDIT_WEIGHT = 1.3
"""What a type's credit among its rivals counts for, beside its pooled score."""
RANKED_TYPES = 32
# A large index meets new references with every query, each of which must be scored against the whole cohort.
SMALL_INDEX, SMALL_INDEX_COHORT, LARGE_INDEX_COHORT = 256, 128, 48
SEARCH_FINALISTS = 100
# Types compete for a stretch of the box if one's match covers this share of the sound in the other's.
RIVAL_OVERLAP = 0.5
# The share of its gap to the leader that is made up to the best type of another stretch.
OTHER_CALL_SHARE = 0.8


@dataclass(frozen=True)
class Suggestion:
    type: int
    key: int
    """The type's best reference."""
    confidence: float
    score: float
    """The type's score, in deviations above what calls of other types score."""
    span: Span
    """The stretch that matched, from the start of the query's box."""


@dataclass(frozen=True)
class Neighbour:
    key: int
    score: float
    span: Span


@dataclass(frozen=True, eq=False)
class Ranking:
    chances: Chances
    suggestions: list[Suggestion]
    compared: NDArray[np.int64]
    """The keys of the references that were aligned with the query, best first."""

    @property
    def match(self) -> bool:
        return self.chances.match

    def revised(self, chances: Chances) -> "Ranking":
        """The same suggestions, in the order of other chances."""
        suggestions = [replace(each, confidence=chances.confidence(each.type)) for each in self.suggestions]
        return Ranking(chances, sorted(suggestions, key=lambda each: -each.confidence), self.compared)


@dataclass(frozen=True, eq=False)
class _Candidates:
    """Rows of the index, with their features and scores, best first."""

    rows: Rows
    features: list[CallFeatures]
    scores: Frames

    def only(self, places: Rows) -> "_Candidates":
        return _Candidates(self.rows[places], [self.features[place] for place in places], self.scores[places])


class ReferenceIndex(VectorTable):
    """The references, ready to rank. Short vectors pick a shortlist, whose frames are fetched with `load` and aligned.

    `load` may leave out keys that have since been deleted. One thread at a time may use an index.
    """

    def __init__(self, load: Callable[[Sequence[int]], Mapping[int, CallFeatures]]) -> None:
        super().__init__()
        self._load = load
        self._cohort, self._pairs = Cohort(), PairScores()
        self._cohort_rows: Rows | None = None

    def remove(self, keys: Integers) -> None:
        super().remove(keys)
        if len(keys):
            self._cohort.forget(np.asarray(keys).tolist())
            self._pairs.forget(np.asarray(keys).tolist())
            self._cohort_rows = None

    def rank(
        self,
        query: CallFeatures,
        *,
        allowed: NDArray[np.bool_] | None = None,
        exclude_group: int | None = None,
        count: int = 5,
        shortlist: int = SHORTLIST,
    ) -> Ranking:
        """The likeliest types, judged only by the references that are `allowed` and not of `exclude_group`."""
        allowed = (self.groups != exclude_group) & (True if allowed is None else allowed)
        aligned = self._aligned(query, self._shortlist_by_type(query, np.flatnonzero(allowed), shortlist))
        if not len(aligned.rows):
            return Ranking(Chances(0, {}), [], np.empty(0, np.int64))
        # In a large index only those that might be pooled are worth discounting.
        places = np.arange(len(aligned.rows))
        if len(places) > SMALL_INDEX:
            places = _best_of_leading_types(self.types[aligned.rows], POOLED)
        finalists = self._normalised(aligned.only(places), allowed, own_type_counts=False)

        types = self.types[finalists.rows]
        leaders = np.flatnonzero(places_within(types) == 0)[:RANKED_TYPES]
        spans = matched_spans(query, [finalists.features[leader] for leader in leaders])
        pooled = np.array([_pooled(finalists.scores[types == types[leader]]) for leader in leaders])
        scores = pooled + CREDIT_WEIGHT * self._credits(finalists, allowed, types[leaders])
        # The credit orders the types, but says nothing of how good the best match is.
        scores = _with_other_calls_lifted(scores - scores.max() + pooled.max(), spans, query)
        best = int(scores.argmax())
        matched_s = matched_length_s(spans[best], finalists.features[leaders[best]])
        chances = CALIBRATION.judge(query, types[leaders].tolist(), scores, matched_s)
        keys = self.keys
        suggestions = [
            Suggestion(call_type, int(keys[row]), chances.confidence(call_type), float(score), span)
            for row, call_type, score, span in zip(finalists.rows[leaders], chances.types, scores, spans, strict=True)
        ]
        suggestions.sort(key=lambda suggestion: -suggestion.score)
        compared = keys[np.append(finalists.rows, np.delete(aligned.rows, places))]
        return Ranking(chances, suggestions[:count], compared)

    def nearest(
        self,
        query: CallFeatures,
        allowed: NDArray[np.bool_] | None = None,
        count: int = 10,
        *,
        shortlist: int = SEARCH_SHORTLIST,
    ) -> list[Neighbour]:
        """The calls that are most like the query, whatever their types."""
        rows = np.arange(len(self)) if allowed is None else np.flatnonzero(allowed)
        aligned = self._aligned(query, rows[best_first(self.similarities(query.vector)[rows], max(shortlist, count))])
        if not len(aligned.rows):
            return []
        finalists = aligned.only(np.arange(len(aligned.rows))[: max(SEARCH_FINALISTS, count)])
        found = self._normalised(finalists, np.ones(len(self), bool), own_type_counts=True)
        return [
            Neighbour(key, score, explain(query, reference).span)
            for key, score, reference in zip(
                self.keys[found.rows[:count]].tolist(), found.scores.tolist(), found.features, strict=False
            )
        ]

    def _shortlist_by_type(self, query: CallFeatures, rows: Rows, size: int) -> Rows:
        """The nearest vectors of each leading type, so that a common one cannot crowd out a rare; then the rest."""
        if len(rows) <= size:
            return rows
        rows = rows[np.argsort(-self.similarities(query.vector)[rows])]
        assured = _best_of_leading_types(self.types[rows], 2 * POOLED)
        return np.append(rows[assured], np.delete(rows, assured)[:size])[:size]

    def _features(self, rows: Rows, known: Mapping[int, CallFeatures]) -> tuple[Rows, dict[int, CallFeatures]]:
        keys = self.keys[rows].tolist()
        wanted = [key for key in keys if key not in known]
        loaded = {**known, **(self._load(wanted) if wanted else {})}
        usable = np.array([key in loaded and not loaded[key].is_empty for key in keys], bool)
        return rows[usable], {key: loaded[key] for key, use in zip(keys, usable, strict=True) if use}

    def _aligned(self, query: CallFeatures, rows: Rows) -> _Candidates:
        rows, features = self._features(rows[:0] if query.is_empty else rows, {})
        references = list(features.values())
        scores = match_scores(query, references) if references else np.empty(0, np.float32)
        return _Candidates(rows, references, scores).only(np.argsort(-scores, kind="stable"))

    def _normalised(self, candidates: _Candidates, allowed: NDArray[np.bool_], own_type_counts: bool) -> _Candidates:
        scores = self._in_deviations(candidates.scores, candidates, allowed, own_type_counts).astype(np.float32)
        return _Candidates(candidates.rows, candidates.features, scores).only(np.argsort(-scores, kind="stable"))

    def _credits(self, finalists: _Candidates, allowed: NDArray[np.bool_], types: Rows) -> Values:
        """The credit that each of some types earns through its references among the best."""
        rivals = finalists.only(np.arange(len(finalists.rows))[:RIVALS])
        mutual = self._in_deviations(self._pairs.among(self._by_key(rivals)), rivals, allowed, own_type_counts=False)
        own = self.types[rivals.rows]
        return np.asarray((types[:, None] == own) @ credit_of(rivals.scores.astype(np.float64), mutual, own))

    def _in_deviations(
        self, scores: Frames | Values, references: _Candidates, allowed: NDArray[np.bool_], own_type_counts: bool
    ) -> Values:
        """Scores by `[..., reference]`, above what each reference scores on the cohort."""
        if self._cohort_rows is None:
            size = SMALL_INDEX_COHORT if len(self) <= SMALL_INDEX else LARGE_INDEX_COHORT
            self._cohort_rows, members = self._features(self.sample(size), self._cohort.members)
            self._cohort.enrol(members)
        identity = np.arange(len(self)) if own_type_counts else self.types
        counted = (identity[references.rows, None] != identity[self._cohort_rows]) & allowed[self._cohort_rows]
        return self._cohort.normalise_scores(scores, self._by_key(references), counted)

    def _by_key(self, candidates: _Candidates) -> dict[int, CallFeatures]:
        return dict(zip(self.keys[candidates.rows].tolist(), candidates.features, strict=True))


def _best_of_leading_types(types: NDArray[np.int64], each: int) -> Rows:
    """In a list that is best first, the first `each` places of each of the first `RANKED_TYPES` types."""
    places = places_within(types)
    return np.flatnonzero((places < each) & np.isin(types, types[places == 0][:RANKED_TYPES]))


def _pooled(scores: Frames) -> float:
    best = scores[:POOLED] / POOLING_TEMPERATURE
    return float(POOLING_TEMPERATURE * (best.max() + np.log(np.exp(best - best.max()).mean())))


def _with_other_calls_lifted(
    scores: NDArray[np.float64], spans: Sequence[Span], query: CallFeatures
) -> NDArray[np.float64]:
    """The scores, with the best type of a box's second, fainter call lifted above the louder one's runners-up."""
    times_s = (np.arange(len(query.codes)) + 0.5) * FRAME_S
    covered = np.array([(start_s < times_s) & (times_s < end_s) for start_s, end_s in spans])
    shared = (covered * query.query_weights) @ covered.T
    rivals = shared >= RIVAL_OVERLAP * np.diag(shared)[:, None]
    return np.asarray(scores + OTHER_CALL_SHARE * (scores.max() - np.where(rivals, scores, -np.inf).max(axis=1)))


def warm_up() -> None:
    """Compile the matcher, so that the first person to draw a box does not wait for it."""
    features = describe(Clip(np.sin(np.arange(8000, dtype=np.float32)), 16_000))
    index = ReferenceIndex(lambda keys: dict.fromkeys(keys, features))
    index.put([0], [features.vector], [0], [0])
    index.rank(features)
    index.nearest(features)
