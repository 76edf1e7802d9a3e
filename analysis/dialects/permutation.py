"""What the permutation tests share: seeded shuffles, the least p that they can give, and correction for many tests."""

import math
from collections import Counter
from collections.abc import Callable, Iterator

import numpy as np
from scipy.special import gammaln

from analysis.subunits.features import Numbers, Values

ALPHA = 0.05
SHUFFLES = 9999
CELLS_AT_ONCE = 2_000_000
TIE = 1e-9
"""The relative difference within which two statistics are equal, and differ only by rounding."""


def shuffled(labels: Numbers, blocks: Numbers, count: int = SHUFFLES) -> Iterator[Numbers]:
    """Yield `count` shuffles of the labels within each block, as the rows of some arrays. They are always the same."""
    rng, members = np.random.default_rng(0), rows_of_each(blocks)
    step = max(CELLS_AT_ONCE // max(len(labels), 1000), 1)
    for done in range(0, count, step):
        rows = np.tile(labels, (min(step, count - done), 1))
        for block in members:
            rows[:, block] = rng.permuted(rows[:, block], axis=1)
        yield rows


def null_of(statistic: Callable[[Numbers], Values], labels: Numbers, blocks: Numbers, count: int = SHUFFLES) -> Values:
    """A statistic of rows of labels, for each of `count` shuffles within blocks."""
    return np.concatenate([statistic(rows) for rows in shuffled(labels, blocks, count)])


def rows_of_each(keys: Numbers) -> list[Numbers]:
    """The places of each key, in order of key.

    >>> [rows.tolist() for rows in rows_of_each(np.array([7, 3, 7]))]
    [[1], [0, 2]]
    """
    order = np.argsort(keys, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(keys[order])) + 1) if len(keys) else []


def encounter_blocks(encounters: Numbers) -> Numbers:
    """The blocks within which groups may be shuffled, given the encounter of each row.

    Encounters of one group trade groups with each other. In an encounter of several, its own groups trade places.

    >>> encounter_blocks(np.array([0, 1, 2, 2])).tolist()
    [-1, -1, 2, 2]
    """
    return np.where(np.bincount(encounters)[encounters] > 1, encounters, -1)


def log_arrangements(labels: Numbers, blocks: Numbers) -> float:
    """The logarithm of the number of ways in which the labels can be arranged within their blocks."""
    counts = (np.unique(labels[rows], return_counts=True)[1] for rows in rows_of_each(blocks))
    return float(sum(gammaln(each.sum() + 1) - gammaln(each + 1).sum() for each in counts))


def least_p(groups: Numbers, blocks: Numbers) -> float:
    """The p that even the plainest difference between groups would get. Groups of equal size may swap their names.

    >>> [round(least_p(np.repeat([0, 1], n), np.zeros(2 * n, int)), 3) for n in (3, 4)]
    [0.1, 0.029]
    """
    alike = Counter(tuple(np.sort(blocks[rows])) for rows in rows_of_each(groups))
    return math.exp(min(sum(math.lgamma(n + 1) for n in alike.values()) - log_arrangements(groups, blocks), 0))


def share_as_large(observed: Values, null: Values) -> Values:
    """The p of each statistic by itself. `null` has a row for each shuffle."""
    return np.asarray((1 + (null >= observed - TIE * np.abs(observed)).sum(axis=0)) / (1 + len(null)))


def corrected_p(observed: Values, null: Values) -> Values:
    """The p of each statistic, corrected for all of them by Westfall and Young's step-down maxT.

    It holds the chance of any false finding, and costs less than Holm's method where measures go together.

    >>> corrected_p(np.array([5.0, 1.0]), np.array([[0, 6.0], [2, 0], [0, 0]])).tolist()
    [0.5, 0.5]
    """
    order = np.argsort(observed, kind="stable")
    p = share_as_large(observed[order], np.maximum.accumulate(null[:, order], axis=1))
    return np.maximum.accumulate(p[::-1])[::-1][np.argsort(order)]
