"""Retrieval figures for labelled calls, as in Tables I to III of Ness, Lerch and Tzanetakis."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
import scipy  # It loads scipy.stats on first use, which spares a scanning worker that memory.
from numpy.typing import NDArray

from analysis.matching.methods import LabelledCall, Verdict, build_method, comparable

__all__ = ["CalibrationBin", "Evaluation", "LabelledCall", "QueryResult", "TypeResult", "evaluate", "score_verdicts"]

Interval: TypeAlias = tuple[float, float]
"""A 95% confidence interval."""

RESAMPLES = 1000
SUBSETS = 200
SUBSET_TYPES = 4
CONFIDENCE_EDGES = (0.0, 0.2, 0.4, 0.6, 0.8, 1.0)


@dataclass(frozen=True)
class QueryResult:
    """What became of one query."""

    label: str
    predicted: str | None
    confidence: float
    match: bool
    answerable: bool
    """Whether any reference that it may be compared with has its label. Only such queries count in the figures."""
    in_top3: bool
    average_precision: float

    @property
    def right(self) -> bool:
        return self.predicted == self.label


@dataclass(frozen=True)
class TypeResult:
    label: str
    n: int
    map: float
    top1: float


@dataclass(frozen=True)
class CalibrationBin:
    """Queries whose best suggestion had a confidence between `low` and `high`, and the share that were right."""

    low: float
    high: float
    n: int
    confidence: float
    accuracy: float


@dataclass(frozen=True)
class Evaluation:
    method: str
    n: int
    map: float
    top1: float
    top3: float
    top1_count: int
    top3_count: int
    map_interval: Interval
    top1_interval: Interval
    top3_interval: Interval
    four_type_map: float
    four_type_top1: float
    types: list[TypeResult]
    calibration: list[CalibrationBin]
    outcomes: list[QueryResult]
    """The result of each query, in the order given."""


def evaluate(
    references: Sequence[LabelledCall],
    queries: Sequence[LabelledCall] | None = None,
    methods: Sequence[str] = ("default",),
    report: Callable[[int, int], None] | None = None,
) -> list[Evaluation]:
    """Match each query, or else each reference, against the references outside its group.

    `report` is told the steps done and the steps in all.
    """
    queries = references if queries is None else queries
    evaluations = []
    for number, method in enumerate(methods):
        # Each call keeps what is worked out of it. Left to the method, that would be minutes without a word.
        for call in references:
            _ = call.features if method == "default" else call.contour(method.partition("-")[0])
            if report:
                report(number * len(queries), len(methods) * len(queries))
        matcher = build_method(method, references)
        verdicts = []
        for query in queries:
            verdicts.append(matcher.judge(query))
            if report:
                report(number * len(queries) + len(verdicts), len(methods) * len(queries))
        evaluations.append(score_verdicts(method, references, queries, verdicts))
    return evaluations


def score_verdicts(
    method: str, references: Sequence[LabelledCall], queries: Sequence[LabelledCall], verdicts: Sequence[Verdict]
) -> Evaluation:
    """The figures of a method that has given a verdict on each query."""
    labels = np.array([call.label for call in references], str)
    relevant_counts = [int(np.sum(comparable(query, references) & (labels == query.label))) for query in queries]
    rankings = [labels[verdict.order] for verdict in verdicts]
    outcomes = [_outcome(*facts) for facts in zip(queries, verdicts, rankings, relevant_counts, strict=True)]
    return _summarised(method, outcomes, *_four_type_means(outcomes, rankings, sorted(set(labels.tolist()))))


def calibration_of(outcomes: Sequence[QueryResult]) -> list[CalibrationBin]:
    confidence = np.array([outcome.confidence for outcome in outcomes])
    right = np.array([outcome.right for outcome in outcomes])
    places = np.digitize(confidence, CONFIDENCE_EDGES[1:-1])
    return [
        CalibrationBin(
            CONFIDENCE_EDGES[place],
            CONFIDENCE_EDGES[place + 1],
            int(np.sum(places == place)),
            float(confidence[places == place].mean()),
            float(right[places == place].mean()),
        )
        for place in np.unique(places)
    ]


def _average_precision(hits: NDArray[np.bool_], relevant: int) -> float:
    places = np.flatnonzero(hits) + 1
    return float(np.sum(np.arange(1, len(places) + 1) / places) / max(relevant, 1))


def _outcome(query: LabelledCall, verdict: Verdict, ranking: NDArray[np.str_], relevant: int) -> QueryResult:
    predicted, confidence = verdict.suggestions[0] if verdict.suggestions else (None, 0.0)
    in_top3 = any(label == query.label for label, _ in verdict.suggestions[:3])
    precision = _average_precision(ranking == query.label, relevant)
    return QueryResult(query.label, predicted, confidence, verdict.match, relevant > 0, in_top3, precision)


def _four_type_means(
    outcomes: Sequence[QueryResult], rankings: Sequence[NDArray[np.str_]], labels: Sequence[str]
) -> tuple[float, float]:
    """MAP and precision at 1 when references and queries are cut down to four random types, as in the paper."""
    rng = np.random.default_rng(0)
    codes = [np.searchsorted(labels, ranking) for ranking in rankings]
    means = []
    for _ in range(SUBSETS if len(labels) > SUBSET_TYPES else 1):
        chosen = rng.permutation(len(labels)) < SUBSET_TYPES
        figures = []
        for outcome, ranking in zip(outcomes, codes, strict=True):
            if outcome.answerable and chosen[code := labels.index(outcome.label)]:
                hits = ranking[chosen[ranking]] == code
                figures.append((_average_precision(hits, int(hits.sum())), hits[:1].sum()))
        if figures:
            means.append(np.mean(figures, axis=0))
    return _mean([mean[0] for mean in means]), _mean([mean[1] for mean in means])


def _summarised(method: str, outcomes: list[QueryResult], four_type_map: float, four_type_top1: float) -> Evaluation:
    counted = [outcome for outcome in outcomes if outcome.answerable]
    precisions = [outcome.average_precision for outcome in counted]
    top1, top3 = sum(outcome.right for outcome in counted), sum(outcome.in_top3 for outcome in counted)
    by_type = {label: [o for o in counted if o.label == label] for label in sorted({o.label for o in counted})}
    return Evaluation(
        method=method,
        n=len(counted),
        map=_mean(precisions),
        top1=top1 / max(len(counted), 1),
        top3=top3 / max(len(counted), 1),
        top1_count=top1,
        top3_count=top3,
        map_interval=_bootstrap_interval(precisions),
        top1_interval=_wilson_interval(top1, len(counted)),
        top3_interval=_wilson_interval(top3, len(counted)),
        four_type_map=four_type_map,
        four_type_top1=four_type_top1,
        types=[
            TypeResult(label, len(own), _mean([o.average_precision for o in own]), _mean([o.right for o in own]))
            for label, own in by_type.items()
        ],
        calibration=calibration_of(outcomes),
        outcomes=outcomes,
    )


def _mean(values: Sequence[float]) -> float:
    return float(np.mean(values)) if values else 0.0


def _wilson_interval(hits: int, n: int) -> Interval:
    if not n:
        return 0.0, 1.0
    interval = scipy.stats.binomtest(hits, n).proportion_ci(method="wilson")
    return float(interval.low), float(interval.high)


def _bootstrap_interval(values: Sequence[float]) -> Interval:
    if len(values) < 2:
        return 0.0, 1.0
    means = np.random.default_rng(0).choice(values, (RESAMPLES, len(values))).mean(axis=1)
    low, high = np.percentile(means, (2.5, 97.5))
    return float(low), float(high)
