"""What the shortlist costs in accuracy, and what it saves in time and memory, on simulated calls.

The distinct calls are repeated, with jittered vectors, to make up the large indexes that are only timed.
"""

import argparse
import time
from collections.abc import Callable, Sequence

import numpy as np
import psutil

from analysis.matching.features import CallFeatures, describe
from analysis.matching.ranking import SEARCH_SHORTLIST, ReferenceIndex, warm_up
from benchmarks.accuracy.practice_calls import practice_call, practice_types

TYPES = 30
CALLS = 10_000
QUERIES = 100
TIMED_QUERIES = 20
ROWS_AT_ONCE = 50_000


class Archive:
    """Key `k` is stored call `k` modulo their number, and call `c` is of type `c` modulo `TYPES`."""

    def __init__(self, calls: Sequence[CallFeatures]) -> None:
        self.stored = [call.to_bytes() for call in calls]
        self.vectors = np.array([call.vector for call in calls])

    def load(self, keys: Sequence[int]) -> dict[int, CallFeatures]:
        return {key: CallFeatures.from_bytes(self.stored[key % len(self.stored)]) for key in keys}

    def index(self, size: int) -> ReferenceIndex:
        index, rng = ReferenceIndex(self.load), np.random.default_rng(0)
        for first in range(0, size, ROWS_AT_ONCE):
            keys = np.arange(first, min(first + ROWS_AT_ONCE, size))
            vectors = self.vectors[keys % len(self.stored)]
            jitter = 0.05 * rng.standard_normal(vectors.shape, np.float32) * (keys >= len(self.stored))[:, None]
            index.put(keys, vectors + jitter, keys % len(self.stored) % TYPES, keys)
        return index


def report_accuracy(index: ReferenceIndex, queries: Sequence[CallFeatures]) -> None:
    right = np.zeros(2, int)
    shared = []
    # With fewer calls the search's shortlist shrinks in proportion, or it would hold nearly all of them.
    shortlist = SEARCH_SHORTLIST * min(len(index), CALLS) // CALLS
    for number, query in enumerate(queries):
        rankings = index.rank(query), index.rank(query, shortlist=len(index))
        right += [ranking.suggestions[0].type == number % TYPES for ranking in rankings]
        quick, full = index.nearest(query, shortlist=shortlist), index.nearest(query, shortlist=len(index))
        shared.append(len({call.key for call in quick} & {call.key for call in full}))
    print(f"{len(index):,} distinct calls, {len(queries)} queries")
    print(f"  top 1: {right[0]} with the shortlist, {right[1]} exhaustive")
    print(f"  search: the top 10 holds {np.mean(shared):.1f} of the exhaustive top 10 (least: {min(shared)})")


def report_speed(name: str, work: Callable[[CallFeatures], object], queries: Sequence[CallFeatures]) -> None:
    times_ms = []
    for query in queries:
        start = time.process_time()
        work(query)
        times_ms.append(1000 * (time.process_time() - start))
    median, slow = np.percentile(times_ms, (50, 95))
    resident_mb = psutil.Process().memory_info().rss / 1e6
    print(f"{name}: CPU median {median:.0f} ms, 95th percentile {slow:.0f} ms; {resident_mb:.0f} MB resident")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--calls", type=int, default=CALLS)
    parser.add_argument("--queries", type=int, default=QUERIES)
    options = parser.parse_args()
    rng = np.random.default_rng(1)
    types = practice_types(TYPES, rng)

    def calls(count: int) -> list[CallFeatures]:
        return [describe(practice_call(types[number % TYPES], rng)) for number in range(count)]

    warm_up()
    queries, archive = calls(options.queries), Archive(calls(options.calls))
    print(f"stored features: {np.mean([len(data) for data in archive.stored]) / 1000:.1f} kB a call")
    report_speed("rank, 100,000 references", archive.index(100_000).rank, queries[:TIMED_QUERIES])
    report_speed("nearest, 1,000,000 calls", archive.index(1_000_000).nearest, queries[:TIMED_QUERIES])
    report_accuracy(archive.index(options.calls), queries)


if __name__ == "__main__":
    main()
