"""How often the game labels calls rightly, with simulated players."""

import argparse
import json
from statistics import fmean

from tests.scoring.crowd import ACCURACIES, FOOLING_SHARE, play


def mean_of(runs: list[dict[str, float]]) -> dict[str, float]:
    return {name: round(fmean(run[name] for run in runs), 4) for name in runs[0]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--json", action="store_true")
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3])
    parser.add_argument("--calls", type=int, default=2000)
    options = parser.parse_args()
    runs = [play(seed, options.calls) for seed in options.seeds]
    fooled = mean_of([play(seed, options.calls, FOOLING_SHARE) for seed in options.seeds])
    if options.json:
        by_seed = {seed: mean_of([run]) for seed, run in zip(options.seeds, runs, strict=True)}
        print(json.dumps({**mean_of(runs), "players": "simulated", "fooled": fooled, "by_seed": by_seed}))
        return
    print(f"{len(ACCURACIES)} simulated players, {options.calls} calls, mean of {len(runs)} seeds")
    print(f"{'':18} {'plain':>8} {'a tenth of calls fool most':>28}")
    for name, value in mean_of(runs).items():
        print(f"{name:18} {value:8.3f} {fooled[name]:28.3f}")


if __name__ == "__main__":
    main()
