"""A few calls whose groups are known, by which any number of others are placed."""

from collections.abc import Sequence

import numpy as np

from analysis.grouping.likeness import SURE_SCORE, Numbers, Scores, usual_scores
from analysis.matching.features import CallFeatures
from analysis.matching.vectors import places_within
from analysis.matching.warping import match_scores

# A call is aligned with its nearest few landmarks of each of its nearest few groups, going by the short vectors.
SHORTLISTED_GROUPS, SHORTLISTED_EACH = 5, 4
# Its fit to a group is the mean of this many best scores.
NEAREST = 3
# It belongs if it fits nearly as well as the landmarks of the group's worst tenth fit their own.
WORST_SHARE, TOLERANCE = 0.1, 0.9


class Landmarks:
    def __init__(self, calls: Sequence[CallFeatures], groups: Numbers, scores: Scores) -> None:
        """`groups` are numbered from 0 without gaps, and `scores` are the calls' `pair_scores`."""
        self._calls, self.groups = calls, groups
        self._usual = usual_scores(scores)
        vectors = np.array([call.vector for call in calls])
        # What all calls share, such as the sea, says nothing of which is nearest.
        self._vectors = vectors - vectors.mean(axis=0)
        self._mean_products = self._vectors @ vectors.mean(axis=0)
        mates = (groups[:, None] == groups) & ~np.eye(len(groups), dtype=bool)
        self.fits = np.array([_fit(row[own]) for row, own in zip(scores, mates, strict=True)])
        """The fit of each landmark to the rest of its group."""
        self._bars = [_bar(self.fits[groups == group]) for group in range(groups.max() + 1)]

    def place(self, call: CallFeatures) -> tuple[int, float, bool]:
        """The nearest group, the call's fit to it, and whether that is good enough to belong."""
        order = np.argsort(self._mean_products - self._vectors @ call.vector, kind="stable")
        groups = self.groups[order]
        places = places_within(groups)
        nearest = groups[places == 0][:SHORTLISTED_GROUPS]
        rows = order[(places < SHORTLISTED_EACH) & (groups[:, None] == nearest).any(axis=1)]
        scores, groups = match_scores(call, [self._calls[row] for row in rows]).astype(float), self.groups[rows]
        above_usual = scores - self._usual[rows] / 2
        best = int(max(nearest, key=lambda group: _fit(above_usual[groups == group])))
        fit = _fit(scores[groups == best])
        return best, fit, fit >= self._bars[best]


def _fit(scores: Scores) -> float:
    best = sorted(scores.tolist())[-NEAREST:]
    return float(sum(best) / max(len(best), 1))


def _bar(fits: Scores) -> float:
    bar = TOLERANCE * float(np.quantile(fits, WORST_SHARE))
    return bar if len(fits) >= NEAREST else max(bar, SURE_SCORE)
