"""Which call type follows which, against the chance of the same calls in any order within each encounter."""

from dataclasses import dataclass

import numpy as np
from scipy.special import kl_div

from analysis.dialects.permutation import ALPHA, corrected_p, null_of, rows_of_each, share_as_large
from analysis.subunits.features import Numbers, Values

SHUFFLES = 1999


@dataclass(frozen=True)
class Transitions:
    """Matrices by the first type and the next. Each p is two-sided, and NaN where it cannot be told."""

    counts: Numbers
    expected: Values
    p: Values
    """Corrected for the number of cells."""
    uncorrected_p: Values


def transitions(types: Numbers, encounters: Numbers, pairs: Numbers, shuffles: int = SHUFFLES) -> Transitions:
    """Count and test the pairs of some calls. Each row of `pairs` is the places of a call and of the one that follows.

    Chance leaves every call where it is and deals each encounter's types out again. So two types are not taken for a
    sequence merely because one pod uses both.

    >>> found = transitions(np.array([0, 1, 0, 1]), np.zeros(4, int), np.array([[0, 1], [1, 2], [2, 3]]))
    >>> found.counts.tolist(), found.expected.tolist()
    ([[0, 2], [1, 0]], [[0.5, 1.0], [1.0, 0.5]])
    """
    size = int(types.max(initial=-1)) + 1
    counts = np.bincount(types[pairs[:, 0]] * size + types[pairs[:, 1]], minlength=size**2).reshape(size, size)
    expected = _expected(types, encounters, pairs, size)
    p, uncorrected_p = np.full((2, size, size), np.nan)
    cells = np.flatnonzero(expected)
    if not len(cells):
        return Transitions(counts, expected, p, uncorrected_p)

    def counted(arrangements: Numbers) -> Values:
        codes = arrangements[:, pairs[:, 0]] * size + arrangements[:, pairs[:, 1]]
        return np.array([np.bincount(row, minlength=size**2)[cells] for row in codes], np.float64)

    null, means = null_of(counted, types, encounters, shuffles), expected.flat[cells]
    # Poisson's deviance keeps one pair of two rare types from outweighing every other cell, as a z-score would let it.
    scale = means / np.maximum(null.var(axis=0), means / 100)
    observed, null = kl_div(counts.flat[cells], means) * scale, kl_div(null, means) * scale
    alone = share_as_large(observed, null)
    told = np.minimum(share_as_large(null.max(axis=0), null), alone) < ALPHA
    p.flat[cells[told]], uncorrected_p.flat[cells[told]] = corrected_p(observed, null)[told], alone[told]
    return Transitions(counts, expected, p, uncorrected_p)


def _expected(types: Numbers, encounters: Numbers, pairs: Numbers, size: int) -> Values:
    expected, links = np.zeros((size, size)), np.bincount(pairs[:, 1], minlength=len(types))
    for rows in rows_of_each(encounters):
        if len(rows) > 1:
            used = np.bincount(types[rows], minlength=size)
            expected += links[rows].sum() * (np.outer(used, used) - np.diag(used)) / (len(rows) * (len(rows) - 1))
    return expected


def bout_lengths(types: Numbers, pairs: Numbers) -> Numbers:
    """For each call that begins a run of one type, the calls in that run, and 0 for any other call.

    >>> bout_lengths(np.array([0, 0, 0, 1, 1]), np.array([[0, 1], [1, 2], [2, 3]])).tolist()
    [3, 0, 0, 1, 1]
    """
    following = dict(pairs[types[pairs[:, 0]] == types[pairs[:, 1]]].tolist())
    lengths = np.ones(len(types), np.intp)
    lengths[list(following.values())] = 0
    for first in np.flatnonzero(lengths).tolist():
        last = first
        while last in following:
            last = following[last]
            lengths[first] += 1
    return lengths
