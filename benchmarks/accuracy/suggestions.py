"""How often suggestions are right on real calls, clean, padded and in noise, and whether their confidence holds."""

import time

import numpy as np
from rich.console import Console
from rich.table import Table

from analysis.matching.confidence import Chances
from analysis.matching.evaluation import Evaluation, Interval, QueryResult, calibration_of, evaluate
from analysis.matching.matcher import MATCHER
from analysis.matching.methods import LabelledCall, build_method, comparable
from analysis.matching.neighbours import HeardCall, may_be_another_population
from benchmarks.accuracy import hydrophones, real_calls
from tests.real_data import REAL_DATA

SNRS_DB = (0,)
SMALL_CATALOGS = ((3, 1), (8, 3))
"""Types, and references of each."""
DRAWS = 8


def figure(value: float, interval: Interval, count: int | None = None) -> str:
    return f"{value:.2f} ({interval[0]:.2f}-{interval[1]:.2f})" + ("" if count is None else f" {count}")


def matched(outcomes: list[QueryResult]) -> str:
    return f"{sum(outcome.match for outcome in outcomes)} of {len(outcomes)}"


def accuracy_table(results: dict[str, Evaluation]) -> Table:
    table = Table("queries", "n", "top 1", "top 3", "MAP", "four types: top 1, MAP", "right answers kept")
    for name, result in results.items():
        table.add_row(
            name,
            str(result.n),
            figure(result.top1, result.top1_interval, result.top1_count),
            figure(result.top3, result.top3_interval, result.top3_count),
            figure(result.map, result.map_interval),
            f"{result.four_type_top1:.2f}, {result.four_type_map:.2f}",
            matched([outcome for outcome in result.outcomes if outcome.right]),
        )
    return table


def calibration_table(outcomes: dict[str, list[QueryResult]]) -> Table:
    table = Table("catalog", "confidence", "queries", "mean confidence", "right")
    for name, own in outcomes.items():
        for row in calibration_of(own):
            table.add_row(name, f"{row.low}-{row.high}", str(row.n), f"{row.confidence:.2f}", f"{row.accuracy:.2f}")
    return table


def small_catalog_outcomes(
    catalog: list[LabelledCall], queries: list[LabelledCall], types: int, each: int, rng: np.random.Generator
) -> list[QueryResult]:
    """Random small catalogs, asked about their own types and, one time in eight, about others."""
    outcomes = []
    for _ in range(DRAWS):
        labels = rng.choice(sorted({call.label for call in catalog}), types, replace=False)
        shuffled = [catalog[place] for place in rng.permutation(len(catalog))]
        references = [call for label in labels for call in [c for c in shuffled if c.label == label][:each]]
        groups = {call.group for call in references}
        fresh = [queries[place] for place in rng.permutation(len(queries)) if queries[place].group not in groups]
        known = [call for call in fresh if call.label in labels]
        unknown = [call for call in fresh if call.label not in labels][: len(known) // 7]
        outcomes += evaluate(references, known + unknown)[0].outcomes
    return outcomes


def chances_of(catalog: list[LabelledCall], queries: list[LabelledCall]) -> list[HeardCall]:
    """Each query by itself. A type is known by the position of its first reference."""
    index, labels = MATCHER.index(lambda keys: {key: catalog[key].features for key in keys}), [c.label for c in catalog]
    keys = range(len(catalog))
    index.put(keys, [call.features.vector for call in catalog], [labels.index(label) for label in labels], keys)
    return [HeardCall(q.features, index.rank(q.features, allowed=comparable(q, catalog)).chances) for q in queries]


def neighbours_table(
    catalog: list[LabelledCall], sets: dict[str, list[LabelledCall]], rng: np.random.Generator
) -> Table:
    table = Table(
        "queries",
        "",
        "right",
        "kept",
        "strangers refused",
        "confidence, right",
        "random halves: right",
        "another population",
    )
    labels = {call.label for call in catalog}
    for name, queries in sets.items():
        heard, truth = chances_of(catalog, queries), np.array([query.label for query in queries])
        known = np.isin(truth, list(labels))
        halves = [rng.permutation(len(queries))[: len(queries) // 2] for _ in range(DRAWS)]
        strange = sum(may_be_another_population([heard[place].chances for place in half]) for half in halves)
        for way in ("alone", "together"):
            outcomes = []
            for places in (np.arange(len(queries)), *halves):
                some = [heard[place] for place in places]
                judged = MATCHER.together(some) if way == "together" else [call.chances for call in some]
                best = [max(chances.types, key=chances.confidence) for chances in judged]
                outcomes.append((judged, best, truth[places] == [catalog[key].label for key in best]))
            judged, best, right = outcomes[0]
            match = np.array([chances.match for chances in judged])
            table.add_row(
                name,
                way,
                f"{right.sum()} of {known.sum()}",
                f"{match[right].sum()}",
                f"{(~match[~known]).sum()} of {(~known).sum()}",
                f"{np.mean(list(map(Chances.confidence, judged, best))):.2f}, {right.mean():.2f}",
                f"{sum(own[2].sum() for own in outcomes[1:]) / max(known[halves].sum(), 1):.2f}",
                f"{strange} of {DRAWS} halves",
            )
    return table


def suggestion_cpu_ms(catalog: list[LabelledCall], queries: list[LabelledCall]) -> str:
    """A 2 s box with a second of context on each side."""
    matcher = build_method("default", catalog)
    times_ms = []
    for query in queries:
        start = time.process_time()
        matcher.judge(LabelledCall(query.clip.between(0, 4), "", box=(1, 3)))
        times_ms.append(1000 * (time.process_time() - start))
    return f"median {np.median(times_ms):.0f} ms, first {times_ms[0]:.0f} ms"


def describing_cpu_ms(queries: list[LabelledCall]) -> str:
    """The same box at 44.1 kHz, described and no more."""
    times_ms = []
    for clip in [query.clip.resampled(44_100) for query in queries]:
        start = time.process_time()
        MATCHER.describe(clip, (1.5, 3.5), None)
        times_ms.append(1000 * (time.process_time() - start))
    return f"median {np.median(times_ms):.1f} ms"


def main() -> None:
    data, rng, console = REAL_DATA, np.random.default_rng(0), Console(width=150)
    catalog, backgrounds = real_calls.labelled_calls(data / "catalog"), real_calls.unlabelled_clips(data / "background")
    real = {"catalog": catalog} | {name: real_calls.labelled_calls(data / name) for name in real_calls.QUERY_SETS}
    real["recordings, model-labelled"] = hydrophones.recorded_calls(data)
    degraded = {"catalog, padded": [real_calls.padded(call, backgrounds, rng) for call in catalog]}
    for snr_db in SNRS_DB:
        degraded[f"catalog at {snr_db} dB"] = [real_calls.in_noise(call, backgrounds, snr_db, rng) for call in catalog]
    streams = hydrophones.streams(data, held_out=True)
    for name in ("catalog", "tape-queries"):
        degraded[f"{name}, in streams"] = [hydrophones.on_a_hydrophone(call, streams, rng) for call in real[name]]
    results = {name: evaluate(catalog, queries)[0] for name, queries in (real | degraded).items()}
    console.print(accuracy_table(results))

    queries = [call for calls in real.values() for call in calls]
    outcomes = {"whole": [outcome for name in real for outcome in results[name].outcomes]}
    for types, each in SMALL_CATALOGS:
        outcomes[f"{types} types of {each}"] = small_catalog_outcomes(catalog, queries, types, each, rng)
    console.print(calibration_table(outcomes))

    species = [LabelledCall(clip, "other") for clip in real_calls.unlabelled_clips(data / "other-species")]
    strangers = {
        "background": evaluate(catalog, real_calls.background_boxes(backgrounds))[0].outcomes,
        "other populations, fitted to": evaluate(catalog, hydrophones.other_populations(data, held_out=False))[
            0
        ].outcomes,
        "other populations, held out": evaluate(
            catalog, hydrophones.other_populations(data, held_out=True) + hydrophones.northern_calls(data)
        )[0].outcomes,
        "other species": evaluate(catalog, species)[0].outcomes,
        "types the catalog lacks": [outcome for outcome in outcomes["whole"] if not outcome.answerable],
    }
    for name, own in strangers.items():
        confidence = np.mean([outcome.confidence for outcome in own])
        console.print(f"{name}: {matched(own)} matched, mean confidence {confidence:.2f}")
    other_orcas = real_calls.labelled_calls(data / "other-orcas")
    console.print(neighbours_table(catalog, real | {"other orcas": other_orcas}, rng))
    console.print("CPU to describe a box:", describing_cpu_ms(real["recordings, model-labelled"]))
    console.print("CPU for one suggestion:", suggestion_cpu_ms(catalog, degraded["catalog, padded"][::4]))


if __name__ == "__main__":
    main()
