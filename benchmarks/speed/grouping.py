"""The time and memory that grouping an archive takes.

A thousand simulated calls are described, and repeated with noise in their frames to make up the number.
"""

import argparse
import time
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import psutil

from analysis.grouping.groups import NO_GROUP
from analysis.matching.features import CallFeatures
from analysis.matching.matcher import MATCHER
from benchmarks.accuracy.grouping_archive import simulated_archive

DISTINCT = 1000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--calls", type=int, default=100_000)
    count = parser.parse_args().calls
    originals, rng = simulated_archive(DISTINCT)[0], np.random.default_rng(0)
    stored, vectors = [], np.empty((count, len(originals[0].vector)), np.float32)
    for position in range(count):
        call = originals[position % DISTINCT]
        call = replace(call, codes=call.codes + rng.integers(-2, 3, call.codes.shape, np.int8))
        stored.append(call.to_bytes())
        vectors[position] = call.vector

    def load(positions: Sequence[int]) -> dict[int, CallFeatures]:
        return {position: MATCHER.from_bytes(stored[position]) for position in positions}

    MATCHER.warm_up()
    process, reports, resident = psutil.Process(), [time.perf_counter()], [0]

    def report(share: float) -> None:
        reports.append(time.perf_counter())
        resident.append(process.memory_info().rss)

    started = time.process_time()
    groups = MATCHER.group(vectors, load, report).groups
    report(1)
    print(f"{count:,} calls in {groups.max() + 1} groups, and {(groups == NO_GROUP).sum():,} in none")
    print(f"{reports[-1] - reports[0]:.0f} s by the clock, {time.process_time() - started:.0f} s of processor time")
    print(f"{max(resident) / 1e6:.0f} MB resident, of which {sum(map(len, stored)) / 1e6:.0f} MB are the stored frames")
    print(f"at most {np.diff(reports).max():.1f} s between reports of progress")


if __name__ == "__main__":
    main()
