"""Stretches of time, each a start and an end in seconds."""

from collections.abc import Iterable


def covered_s(spans: Iterable[tuple[float, float]]) -> float:
    """
    >>> covered_s([(5, 20), (0, 10), (6, 7), (30, 31)])
    21.0
    """
    total_s, reached_s = 0.0, float("-inf")
    for start_s, end_s in sorted(spans):
        total_s += max(end_s - max(start_s, reached_s), 0)
        reached_s = max(reached_s, end_s)
    return total_s
