"""Contour DTW of one query against many, beside dtaidistance's C code, on one core each."""

import time
from collections.abc import Callable

import numpy as np
from dtaidistance import dtw
from numpy.typing import NDArray

from analysis.matching.contour_dtw import ContourBank

REFERENCES = 2048
# Calls of 0.5 to 1.5 s, traced every 5 ms.
POINTS = (100, 300)
REPEATS = 3


def timed(work: Callable[[], NDArray[np.float64]]) -> tuple[float, NDArray[np.float64]]:
    """The least CPU time of a few runs, and the result."""
    times_s = []
    for _ in range(REPEATS):
        start = time.process_time()
        result = work()
        times_s.append(time.process_time() - start)
    return min(times_s), result


def main() -> None:
    rng = np.random.default_rng(0)
    query, *references = (
        rng.uniform(300, 1500) * np.exp(np.cumsum(rng.normal(0, 0.02, length)))
        for length in (sum(POINTS) // 2, *rng.integers(*POINTS, REFERENCES))
    )
    bank = ContourBank(references)
    bank.distances(query)
    cells = len(query) * sum(map(len, references))
    ours_s, ours = timed(lambda: bank.distances(query))
    print(f"Orchive: {1000 * ours_s:.1f} ms, {cells / ours_s / 1e9:.1f} G cells/s")
    for pruning in (False, True):
        peer_s, theirs = timed(
            lambda pruning=pruning: np.array(  # type: ignore[misc]
                [dtw.distance_fast(query, reference, use_pruning=pruning) for reference in references]
            )
        )
        print(
            f"dtaidistance, pruning {'on' if pruning else 'off'}: {1000 * peer_s:.1f} ms, {peer_s / ours_s:.0f} times "
            f"as long; distances differ by at most {np.abs(ours / theirs - 1).max():.0e} of their size"
        )


if __name__ == "__main__":
    main()
