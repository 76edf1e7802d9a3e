"""Evaluations as the tables of Ness, Lerch and Tzanetakis, for the terminal and for the page alike."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

if TYPE_CHECKING:
    from analysis.matching.evaluation import Evaluation

Scores: TypeAlias = Mapping[str, Any]
"""An `analysis.matching.evaluation.Evaluation` as plain data."""


class Table(NamedTuple):
    title: str
    headings: Sequence[str]
    rows: Sequence[Sequence[object]]


def scores_of(evaluation: "Evaluation") -> dict[str, Any]:
    return {name: value for name, value in asdict(evaluation).items() if name != "outcomes"}


def evaluation_tables(evaluations: Sequence[Scores]) -> Iterator[Table]:
    yield _summary(evaluations)
    best = max(evaluations, key=lambda scores: scores["map"])
    yield Table(
        f"Table I: call types, with {best['method']}",
        ["call type", "calls", "MAP", "top 1"],
        [(each["label"], each["n"], f"{each['map']:.2f}", f"{each['top1']:.2f}") for each in best["types"]],
    )
    if len(papers := [scores for scores in evaluations if scores["method"] != "default"]) > 1:
        yield _grid("Table II: mean average precision", papers, "map")
        yield _grid("Table III: precision at 1", papers, "top1")
    yield Table(
        f"Confidence against accuracy, with {best['method']}",
        ["confidence", "calls", "mean confidence", "right"],
        [
            (
                f"{each['low']:.0%} to {each['high']:.0%}",
                each["n"],
                f"{each['confidence']:.2f}",
                f"{each['accuracy']:.2f}",
            )
            for each in best["calibration"]
            if each["n"]
        ],
    )


def _summary(evaluations: Sequence[Scores]) -> Table:
    def with_interval(scores: Scores, name: str) -> str:
        low, high = scores[f"{name}_interval"]
        count = f" = {scores[f'{name}_count']}/{scores['n']}" if name != "map" else ""
        return f"{scores[name]:.2f}{count} ({low:.2f} to {high:.2f})"

    ranked = sorted(evaluations, key=lambda scores: -scores["map"])
    return Table(
        "Methods, with 95% intervals",
        ["method", "top 1", "top 3", "MAP", "top 1 among four types", "MAP among four types"],
        [
            (
                scores["method"],
                *(with_interval(scores, name) for name in ("top1", "top3", "map")),
                *(f"{scores[name]:.2f}" for name in ("four_type_top1", "four_type_map")),
            )
            for scores in ranked
        ],
    )


def _grid(title: str, evaluations: Sequence[Scores], name: str) -> Table:
    cells = {tuple(scores["method"].split("-")): f"{scores[name]:.2f}" for scores in evaluations}
    extractors, matchings, scales = (list(dict.fromkeys(parts)) for parts in zip(*cells, strict=True))
    rows = [
        (extractor, scale, *(cells[extractor, matching, scale] for matching in matchings))
        for scale in scales
        for extractor in extractors
    ]
    return Table(title, ["extractor", "scale", *matchings], rows)
