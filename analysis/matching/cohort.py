"""Judging each reference against how it usually scores on a cohort of other calls, since some resemble everything."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

import numpy as np
from numpy.typing import NDArray

from analysis.encoder.levels import Frames
from analysis.matching.features import CallFeatures
from analysis.matching.warping import QueryBank

# The mean and the deviation of scores between real calls of different types. They count as PRIOR_CALLS members of the
# cohort, and so stand in for it where a catalog is tiny.
USUAL_SCORE, USUAL_SPREAD, PRIOR_CALLS = 0.19, 0.09, 6
REMEMBERED_REFERENCES = 50_000


class Cohort:
    """References' scores on other calls. Each is kept once worked out, so a change costs only the pairs it touches."""

    def __init__(self) -> None:
        self.members: dict[int, CallFeatures] = {}
        self._scores: dict[int, Frames] = {}
        self._columns: list[int | None] = []

    def forget(self, keys: Iterable[int]) -> None:
        """Drop what is known of calls that have changed or gone."""
        gone = set(keys)
        for key in gone & self._scores.keys():
            del self._scores[key]
        self.members = {key: call for key, call in self.members.items() if key not in gone}
        self._columns = [None if key in gone else key for key in self._columns]

    def enrol(self, members: Mapping[int, CallFeatures]) -> None:
        self.members = dict(members)
        if list(members) != self._columns:
            places = {key: place for place, key in enumerate(self._columns)}
            sources = [places.get(key, -1) for key in members]
            unknown = np.float32(np.nan)
            self._scores = {key: np.append(row, unknown)[sources] for key, row in self._scores.items()}
            self._columns = list(members)

    def normalise_scores(
        self, scores: NDArray[np.floating], references: Mapping[int, CallFeatures], counted: NDArray[np.bool_]
    ) -> NDArray[np.float64]:
        """Scores in deviations above each reference's usual. `counted[reference, member]` says whom to ask."""
        table = self._table(references)
        weight = counted.sum(axis=1) + PRIOR_CALLS
        usual = ((table * counted).sum(axis=1) + PRIOR_CALLS * USUAL_SCORE) / weight
        variance = (((table - usual[:, None]) ** 2 * counted).sum(axis=1) + PRIOR_CALLS * USUAL_SPREAD**2) / weight
        # A reference's own spread is a noisy figure, so it is met half way.
        return np.asarray((scores - usual) / np.sqrt(np.sqrt(variance) * USUAL_SPREAD))

    def _table(self, references: Mapping[int, CallFeatures]) -> Frames:
        if len(self._scores) > REMEMBERED_REFERENCES:
            self._scores.clear()
        members = list(self.members.values())
        lacking = defaultdict(list)
        for key in references:
            row = self._scores.setdefault(key, np.full(len(members), np.nan, np.float32))
            if columns := tuple(np.flatnonzero(np.isnan(row)).tolist()):
                lacking[columns].append(key)
        for columns, keys in lacking.items():
            bank = QueryBank.of([members[column] for column in columns])
            for key, found in zip(keys, bank.scores([references[key] for key in keys]), strict=True):
                self._scores[key][list(columns)] = found
        return np.array([self._scores[key] for key in references])
