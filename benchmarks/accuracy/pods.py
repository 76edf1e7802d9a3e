"""How often the machine's types name the right pod in simulated encounters of real calls in real noise.

Each call is typed against the catalog less the calls of its own day.
"""

import argparse
import csv
from collections import Counter, defaultdict
from collections.abc import Hashable
from typing import Any

import numpy as np

from analysis.matching.methods import build_method
from analysis.pods import LIKELY, Heard, pod_probabilities
from benchmarks.accuracy.real_calls import data_folder, in_noise, labelled_calls, unlabelled_clips

CALLS = 20


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--encounters", type=int, default=500)
    parser.add_argument("--snr", type=float, nargs="+", default=[0, -5], metavar="DB")
    options, rng = parser.parse_args(), np.random.default_rng(0)
    catalog, noise = labelled_calls(data_folder() / "catalog"), unlabelled_clips(data_folder() / "background")
    with (data_folder() / "catalog" / "labels.csv").open(newline="") as table:
        made_by = [set(row["pods"].split(",")) for row in csv.DictReader(table)]
    repertoires: dict[str, set[Hashable]] = defaultdict(set)
    for call, pods in zip(catalog, made_by, strict=True):
        for pod in pods:
            repertoires[pod].add(call.label)

    matcher = build_method("default", catalog)
    for snr_db in options.snr:
        verdicts = [matcher.judge(in_noise(call, noise, snr_db, rng)) for call in catalog]
        typed = [verdict.suggestions[0] if verdict.match else None for verdict in verdicts]
        right = np.mean([best is not None and best[0] == call.label for best, call in zip(typed, catalog, strict=True)])
        print(f"{snr_db:g} dB: {right:.2f} of the calls are typed rightly")

        def encounter(pod: str, calls: int, types: int | None, typed: list[Any] = typed) -> list[tuple[str, float]]:
            own = [n for n, pods in enumerate(made_by) if pod in pods]
            used = rng.permutation(sorted({catalog[n].label for n in own}))[:types]
            return list(
                filter(None, (typed[n] for n in rng.choice([n for n in own if catalog[n].label in used], calls)))
            )

        for name, types in (("from its whole repertoire", None), ("of only three types", 3)):
            for pod in "JKL":
                tally = Counter[str]()
                for _ in range(options.encounters):
                    chances = _chances(encounter(pod, CALLS, types), repertoires)
                    tally["the likeliest"] += next(iter(chances), None) == pod
                    tally["named"] += chances.get(pod, 0) >= LIKELY
                    tally["a wrong pod named"] += any(p >= LIKELY for each, p in chances.items() if each != pod)
                print(f"  {pod}, {name}:", ", ".join(f"{key} {n / options.encounters:.2f}" for key, n in tally.items()))
        mixed = [encounter("J", CALLS // 2, None) + encounter("L", CALLS // 2, None) for _ in range(options.encounters)]
        both = np.mean([min(_chances(calls, repertoires).get(pod, 0) for pod in "JL") >= LIKELY for calls in mixed])
        print(f"  J and L together: both named {both:.2f}")


def _chances(calls: list[tuple[str, float]], repertoires: dict[str, set[Hashable]]) -> dict[str, float]:
    confidence: dict[str, float] = defaultdict(float)
    for label, chance in calls:
        confidence[label] += chance
    users = {label: frozenset(pod for pod, types in repertoires.items() if label in types) for label in confidence}
    return pod_probabilities([Heard(users[label], 0, total) for label, total in confidence.items()], repertoires)


if __name__ == "__main__":
    main()
