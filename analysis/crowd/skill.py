"""What a player's answers to probes say about how they answer.

A player is taken to be one of many kinds, and the probes weigh the kinds. So somebody who has answered few probes
counts for little, and a habit, such as always saying "neither", counts for nothing.
"""

from dataclasses import dataclass
from enum import IntEnum
from functools import lru_cache
from itertools import product
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray


class Outcome(IntEnum):
    """How a probe was answered. In the first three the true type was on show, and in the next two it was not."""

    PICKED_IT = 0
    PICKED_THE_OTHER = 1
    REFUSED_IT = 2
    REFUSED_BOTH = 3
    PICKED_A_DECOY = 4
    NOT_SURE = 5


RIGHT = (Outcome.PICKED_IT, Outcome.REFUSED_BOTH)
Record: TypeAlias = tuple[int, ...]
"""How many of a player's probes had each outcome."""
NO_RECORD: Record = (0,) * len(Outcome)

ANSWER_ON_SHOW = 0.65
"""The share of probes that offer the true type. It is about that of real rounds, so "neither" gives nothing away."""
NEWCOMER_PROBES = 6
NEWCOMER_SHARE = 0.5
REGULAR_SHARE = 0.1
DOUBTED_SHARE = 0.33
"""The share of probes for a player whose votes do not count, who needs feedback and a chance to show learning."""
LEAST_INSIGHT = 0.15
"""The least insight at which votes count. A player with less is guessing or contrary."""


@dataclass(frozen=True)
class Skill:
    """The chance of a right answer, with its 90% interval."""

    mean: float
    low: float
    high: float
    probes: int


@dataclass(frozen=True)
class Habits:
    """The chance of each outcome but the last, and the share of rounds that the player answers at all."""

    chances: tuple[float, ...]
    answering: float

    @property
    def insight(self) -> float:
        """How much a player's picks say about a call: 0 if nothing or they mislead, and 1 if never wrong."""
        return max(self.chances[Outcome.PICKED_IT] - self.chances[Outcome.PICKED_THE_OTHER], 0.0)

    @property
    def heeded(self) -> bool:
        return self.insight >= LEAST_INSIGHT


def _kinds() -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Each kind's chance of each outcome, and how common it is taken to be before any probe."""
    chances, shares = [], []
    for knowing, (refusing, share) in product(np.linspace(-0.95, 0.95, 39), _REFUSING.items()):
        # A kind knows the answer in some rounds, and gives it or, if `knowing` is negative, avoids it. Else it guesses.
        picking = (1 - refusing) / 2
        guess = np.array([picking, picking, refusing, refusing, 2 * picking])
        informed = np.array([1, 0, 0, 1, 0] if knowing >= 0 else [0, 0.5, 0.5, 0, 1])
        chances.append(abs(knowing) * informed + (1 - abs(knowing)) * guess)
        shares.append(share * (1 if knowing >= 0 else _CONTRARY))
    return np.array(chances), np.array(shares) / sum(shares)


# How often a guess is "neither", and how common each such habit is.
_REFUSING = {0.02: 0.1, 0.15: 0.2, 1 / 3: 0.45, 0.6: 0.15, 0.98: 0.1}
_CONTRARY = 0.25
_CHANCES, _PRIOR = _kinds()
_ACCURACY = ANSWER_ON_SHOW * _CHANCES[:, Outcome.PICKED_IT] + (1 - ANSWER_ON_SHOW) * _CHANCES[:, Outcome.REFUSED_BOTH]
_BY_ACCURACY = np.argsort(_ACCURACY)


def _weights(record: Record) -> NDArray[np.float64]:
    evidence = np.log(_CHANCES) @ np.array(record[: Outcome.NOT_SURE])
    weights: NDArray[np.float64] = _PRIOR * np.exp(evidence - evidence.max())
    weights /= weights.sum()
    return weights


def answered(record: Record) -> int:
    return sum(record[: Outcome.NOT_SURE])


@lru_cache(maxsize=10_000)
def habits(record: Record) -> Habits:
    """How a player answers, estimated from their record on probes.

    >>> habits((13, 0, 0, 7, 0, 0)).heeded, habits((0, 0, 13, 7, 0, 0)).heeded
    (True, False)
    """
    return Habits(tuple((_weights(record) @ _CHANCES).tolist()), (answered(record) + 1) / (sum(record) + 1))


def skill(record: Record) -> Skill:
    weights = _weights(record)
    low, high = np.interp([0.05, 0.95], np.cumsum(weights[_BY_ACCURACY]), _ACCURACY[_BY_ACCURACY]).tolist()
    return Skill(float(weights @ _ACCURACY), low, high, answered(record))


def probe_share(record: Record) -> float:
    """The chance that a player's next round is a probe. It never depends on a round that is still unanswered."""
    if answered(record) < NEWCOMER_PROBES:
        return NEWCOMER_SHARE
    return REGULAR_SHARE if habits(record).heeded else DOUBTED_SHARE
