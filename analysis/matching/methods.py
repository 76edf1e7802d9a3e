"""Every way of naming a call's type from labelled clips, behind one interface."""

from collections.abc import Hashable, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any, Protocol, Self

import numpy as np
from numpy.typing import NDArray

from analysis.clip import Band, Clip, Span
from analysis.contour import Contour
from analysis.matching.contour_matching import MATCHINGS, SCALES, Values
from analysis.matching.features import CallFeatures, describe
from analysis.matching.ranking import Ranking, ReferenceIndex
from analysis.pitch.extractors import METHODS as EXTRACTORS
from analysis.pitch.extractors import trace_contour

METHOD_NAMES = (
    "default",
    *(f"{extractor}-{matching}-{scale}" for extractor in EXTRACTORS for matching in MATCHINGS for scale in SCALES),
)
SUGGESTIONS = 5
SELF_TEST_CALLS = 200


@dataclass(frozen=True, eq=False)
class LabelledCall:
    """A call, whose analyses are kept so that methods share them. Calls of one `group` are never compared."""

    clip: Clip
    label: str
    group: Hashable | None = None
    box: Span | None = None
    band: Band | None = None

    @cached_property
    def features(self) -> CallFeatures:
        return describe(self.clip, self.box, self.band)

    @cached_property
    def _contours(self) -> dict[str, Contour]:
        return {}

    def contour(self, extractor: str) -> Contour:
        if extractor not in self._contours:
            self._contours[extractor] = trace_contour(
                self.clip.between(*self.box) if self.box else self.clip, extractor
            )
        return self._contours[extractor]

    def analyses(self, methods: Sequence[str]) -> dict[str, Any]:
        """All that these methods need of the sound, as plain data and arrays."""
        extractors = {method.partition("-")[0] for method in methods} - {"default"}
        core = self.features.core
        return {
            "features": asdict(self.features) | {"core": [core.start, core.stop]},
            "contours": {extractor: asdict(self.contour(extractor)) for extractor in extractors},
        }

    @classmethod
    def from_analyses(cls, analyses: dict[str, Any], label: str, group: Hashable | None) -> Self:
        """A call that has those analyses, and no sound."""
        call, features = cls(Clip(np.zeros(0, np.float32), 1), label, group), analyses["features"]
        vars(call)["features"] = CallFeatures(**features | {"core": slice(*features["core"])})
        call._contours.update({extractor: Contour(**fields) for extractor, fields in analyses["contours"].items()})
        return call


@dataclass(frozen=True, eq=False)
class Verdict:
    match: bool
    suggestions: list[tuple[str, float]]
    """Up to five labels, best first, each with its confidence."""
    order: NDArray[np.int64]
    """Positions of the references that could be compared, nearest first."""


class Method(Protocol):
    def judge(self, query: LabelledCall) -> Verdict: ...


def build_method(method: str, references: Sequence[LabelledCall]) -> Method:
    if method not in METHOD_NAMES:
        raise ValueError(f"Unknown method {method!r}; choose from {', '.join(METHOD_NAMES)}.")
    return FrameMethod(references) if method == "default" else ContourMethod(references, *method.split("-"))


def rank_types(method: str, references: Sequence[LabelledCall], clips: Sequence[Clip]) -> list[Verdict]:
    matcher = build_method(method, references)
    return [matcher.judge(LabelledCall(clip, "")) for clip in clips]


def comparable(query: LabelledCall, references: Sequence[LabelledCall]) -> NDArray[np.bool_]:
    """Which references are neither the query itself nor of its group."""
    return np.array(
        [call is not query and (query.group is None or call.group != query.group) for call in references], bool
    )


class FrameMethod:
    """The default method: the index that the workers use, over references held in memory."""

    def __init__(self, references: Sequence[LabelledCall]) -> None:
        self._references = references
        self.labels = sorted({call.label for call in references})
        self._vectors = np.array([call.features.vector for call in references])
        self._index = ReferenceIndex(lambda keys: {key: references[key].features for key in keys})
        types = [self.labels.index(call.label) for call in references]
        self._index.put(range(len(references)), self._vectors, types, range(len(references)))

    def rank(self, query: LabelledCall) -> Ranking:
        """The likeliest types of a call, as places in `labels`."""
        allowed = comparable(query, self._references)
        return self._index.rank(query.features, allowed=allowed[self._index.keys], count=SUGGESTIONS)

    def judge(self, query: LabelledCall) -> Verdict:
        allowed, ranking = comparable(query, self._references), self.rank(query)
        order = ranking.compared
        if len(order):
            rest = np.setdiff1d(np.flatnonzero(allowed), order)
            order = np.append(order, rest[np.argsort(-self._vectors[rest] @ query.features.vector)])
        suggestions = [(self.labels[suggestion.type], suggestion.confidence) for suggestion in ranking.suggestions]
        return Verdict(ranking.match, suggestions, order)


class ContourMethod:
    """One of the paper's methods.

    Contour distances say little about whether a match is good, so the confidence in the n-th suggestion is how often
    the n-th suggestion is right when the references are matched against each other.
    """

    def __init__(self, references: Sequence[LabelledCall], extractor: str, matching: str, scale: str) -> None:
        self._references, self._extractor, self._scale = references, extractor, SCALES[scale]
        self._traced = np.flatnonzero([len(call.contour(extractor)) for call in references])
        contours = [self._values(references[position]) for position in self._traced.tolist()]
        self._distances = MATCHINGS[matching](contours) if contours else None

    def judge(self, query: LabelledCall) -> Verdict:
        order = self._order(query)
        suggestions = list(zip(self._best_labels(order), self._hit_rates, strict=False))
        return Verdict(bool(suggestions), suggestions, order)

    def _values(self, call: LabelledCall) -> Values:
        return self._scale(call.contour(self._extractor).frequencies_hz)

    def _order(self, query: LabelledCall) -> NDArray[np.int64]:
        values = self._values(query)
        if self._distances is None or not len(values):
            return np.empty(0, np.int64)
        order = self._traced[np.argsort(self._distances(values), kind="stable")]
        return order[comparable(query, self._references)[order]]

    def _best_labels(self, order: NDArray[np.int64]) -> list[str]:
        return list(dict.fromkeys(self._references[position].label for position in order))[:SUGGESTIONS]

    @cached_property
    def _hit_rates(self) -> list[float]:
        sample = self._references[:: len(self._references) // SELF_TEST_CALLS + 1]
        # One imagined hit at every place, and one miss, keep a tiny catalog from claiming certainty.
        hits = np.ones(SUGGESTIONS)
        for call in sample:
            labels = self._best_labels(self._order(call))
            if call.label in labels:
                hits[labels.index(call.label)] += 1
        return sorted((hits / (len(sample) + SUGGESTIONS + 1)).tolist(), reverse=True)
