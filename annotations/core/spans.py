"""Stretches of time, each a start and an end in seconds."""

from collections.abc import Iterable
from typing import TypeAlias

Span: TypeAlias = tuple[float, float]


def merged(spans: Iterable[Span], slack_s: float = 0) -> list[Span]:
    """The same time, as spans in order that are more than `slack_s` apart.

    >>> merged([(5, 6), (0, 2), (2, 3)]), merged([(0, 2), (3, 4)], 1)
    ([(0, 3), (5, 6)], [(0, 4)])
    """
    joined: list[Span] = []
    for start, end in sorted(spans):
        if joined and start <= joined[-1][1] + slack_s:
            joined[-1] = (joined[-1][0], max(end, joined[-1][1]))
        else:
            joined.append((start, end))
    return joined


def covered_s(spans: Iterable[Span]) -> float:
    """The time that lies in any of them.

    >>> covered_s([(5, 20), (0, 10), (6, 7), (30, 31)])
    21.0
    """
    return sum((end - start for start, end in merged(spans) if end > start), 0.0)


def within(spans: Iterable[Span], bounds: Span) -> list[Span]:
    """The parts of some spans that lie inside another.

    >>> within([(0, 10), (11, 12)], (2, 11))
    [(2, 10)]
    """
    parts = ((max(start, bounds[0]), min(end, bounds[1])) for start, end in spans)
    return [(start, end) for start, end in parts if start < end]


def without(spans: Iterable[Span], cut: Span) -> list[Span]:
    """What is left of some spans outside another.

    >>> without([(0, 10), (11, 12)], (2, 3))
    [(0, 2), (3, 10), (11, 12)]
    """
    parts = (part for start, end in spans for part in ((start, min(end, cut[0])), (max(start, cut[1]), end)))
    return [(start, end) for start, end in parts if start < end]
