"""Choosing the calls that a split holds out. Calls of one day resemble each other, so they stay together."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from analysis.subunits.corpus import StudyCall
from analysis.subunits.results import HeldOut, HoldOut

TEST_SHARE = 0.1


class Splitter:
    """Splits calls by day. One whose day is not known is a group of its own, as is every call in the paper's splits."""

    def __init__(self, calls: Sequence[StudyCall], hold_out: HoldOut) -> None:
        labels, self._types = np.unique([call.label for call in calls], return_inverse=True)
        numbers: dict[str | int, int] = {}
        self._groups = np.array([numbers.setdefault(call.day or at, len(numbers)) for at, call in enumerate(calls)])
        one_day = [len(set(self._groups[self._types == number])) == 1 for number in range(len(labels))]
        days, undated = len({call.day for call in calls} - {""}), sum(not call.day for call in calls)
        if hold_out == "days" and days and not all(one_day):
            self.held_out = HeldOut("days", days, undated, labels[one_day].tolist())
        else:
            self.held_out, self._groups = HeldOut("calls", days, undated, []), np.arange(len(calls))

    def split(self, rng: np.random.Generator) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
        """The calls to learn from and to score: groups are held out until a tenth of the calls can be scored.

        A call cannot be scored if no other of its type is left to learn from.
        """
        held = scored = np.zeros(len(self._types), bool)
        for group in rng.permutation(self._groups.max() + 1):
            more = held | (self._groups == group)
            known = np.bincount(self._types[~more], minlength=self._types.max() + 1) > 0
            if (answerable := more & known[self._types]).sum() > scored.sum():
                held, scored = more, answerable
            if scored.sum() >= max(round(TEST_SHARE * len(held)), 1):
                break
        return ~held, scored
