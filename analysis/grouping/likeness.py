"""From the match scores of all pairs of a few hundred calls to their groups.

A raw score says little: two faint repeats score less than two clear calls of different types. So each is judged against
what its two calls usually score, and by whether those two resemble the same other calls.
"""

from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np
import scipy  # It loads scipy.cluster on first use, which spares a scanning worker that time.
from numpy.typing import NDArray

from analysis.matching.features import CallFeatures
from analysis.matching.warping import match_scores

Scores: TypeAlias = NDArray[np.float64]
Numbers: TypeAlias = NDArray[np.int64]

# The mean and the deviation of a call's scores on other types, which count as PRIOR_CALLS more calls in the set.
USUAL_SCORE, USUAL_SPREAD, PRIOR_CALLS = 0.2, 0.06, 4
# A call's mean and deviation are above these only where its own type fills the set, and that must not count against it.
HIGHEST_USUAL_SCORE, HIGHEST_SPREAD = 0.28, 0.13
# Resembling just the same calls is worth this many deviations of score.
SHARED_NEIGHBOURS_WEIGHT = 2.2
# The clearer a set's calls, the wider their scores spread and the more is asked of a group, within these limits.
BAR_PER_SPREAD, LOWEST_BAR, HIGHEST_BAR = 17, 0.8, 2.0
# Among more calls than this, similar types are bridged by chance, so the bar rises with the fourth root of the number.
MANY_CALLS = 150
# Real calls of different types seldom score above this, whatever else the set holds.
SURE_SCORE = 0.6


def pair_scores(calls: Sequence[CallFeatures], step: Callable[[], None] = lambda: None) -> Scores:
    """The mean of each pair's scores both ways round. `step` is called after each call. None may be empty."""
    scores = np.empty((len(calls), len(calls)))
    for row, call in enumerate(calls):
        scores[row] = match_scores(call, calls)
        step()
    return (scores + scores.T) / 2


def usual_scores(scores: Scores) -> Scores:
    """What each call scores on calls that are not its repeats."""
    total = scores.sum(axis=1) - scores.diagonal() + PRIOR_CALLS * USUAL_SCORE
    return np.asarray(np.minimum(total / (len(scores) - 1 + PRIOR_CALLS), HIGHEST_USUAL_SCORE))


def likeness(scores: Scores) -> Scores:
    """The likeness of each pair among two calls or more: about 0 if unrelated, and over 1 for likely repeats."""
    count = len(scores)
    others = np.where(np.eye(count, dtype=bool), np.nan, scores)
    variances = (np.nanvar(others, axis=1) * (count - 1) + PRIOR_CALLS * USUAL_SPREAD**2) / (count - 1 + PRIOR_CALLS)
    spreads = np.minimum(np.sqrt(variances), HIGHEST_SPREAD)
    deviations = (others - usual_scores(scores)[:, None]) / spreads[:, None]
    deviations = (deviations + deviations.T) / 2
    np.fill_diagonal(deviations, np.maximum(np.nanmax(deviations, axis=1), 0))
    profiles = deviations / np.sqrt((deviations**2).sum(axis=1, keepdims=True) + PRIOR_CALLS)
    bar = np.clip(BAR_PER_SPREAD * np.median(spreads), LOWEST_BAR, HIGHEST_BAR) * max(count / MANY_CALLS, 1) ** 0.25
    # A handful of calls say little of what is usual, so more is asked of them.
    bar += PRIOR_CALLS / count
    alike = (deviations + SHARED_NEIGHBOURS_WEIGHT * profiles @ profiles.T) / (2 * bar)
    return np.asarray(np.where(scores > SURE_SCORE, np.maximum(alike, scores / SURE_SCORE), alike))


def cluster(scores: Scores) -> Numbers:
    """Each call's cluster, from 0: clusters are joined for as long as their mean likeness is over 1."""
    return _joined(likeness(scores))


def extend(groups: Numbers, scores: Scores) -> Numbers:
    """Each call's cluster, given the first calls' `groups`. Each other joins one that it is like, or else a new one."""
    alike, known = likeness(scores), len(groups)
    # A named group may hold several variants, so a call need only be like the nearer half of it.
    ranked = [np.sort(alike[known:, :known][:, groups == group]) for group in range(groups.max() + 1)]
    means = np.column_stack([own[:, own.shape[1] // 2 :].mean(axis=1) for own in ranked])
    found, rest = means.argmax(axis=1), np.flatnonzero(means.max(axis=1) < 1)
    found[rest] = len(ranked) + _joined(alike[np.ix_(known + rest, known + rest)])
    return np.append(groups, found)


def _joined(alike: Scores) -> Numbers:
    if len(alike) < 2:
        return np.zeros(len(alike), np.int64)
    top = alike.max()
    tree = scipy.cluster.hierarchy.linkage(scipy.spatial.distance.squareform(top - alike, checks=False), "average")
    return np.asarray(scipy.cluster.hierarchy.fcluster(tree, top - 1, "distance") - 1, np.int64)


def halve(scores: Scores) -> Numbers:
    """Each call's half, 0 or 1, of two or more.

    Ward's linkage parts two bodies of calls, not one stray from the rest.
    """
    others = np.where(np.eye(len(scores), dtype=bool), np.nan, scores)
    means = np.nanmean(others, axis=1)
    centred = others - means - means[:, None]
    distances = scipy.spatial.distance.squareform(np.nanmax(centred) - centred, checks=False)
    tree = scipy.cluster.hierarchy.linkage(np.sqrt(distances + 0.01), "ward")
    return np.asarray(scipy.cluster.hierarchy.cut_tree(tree, 2).ravel(), np.int64)
