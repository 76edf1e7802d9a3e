"""Combining votes into the chance of each call type, knowing which two types each player saw."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import TypeAlias

from analysis.crowd.skill import Habits, Outcome

Pair: TypeAlias = tuple[int, int]

UNLISTED = 0.1
"""The chance, before any vote, that a call is of none of its candidate types."""
SURE = 0.9
"""The chance of one type at which a call is settled."""
FEWEST_BACKERS = 2
"""The fewest players who can settle a call. Nobody does so alone, however skilled."""
RETIRING_CHANCE = 0.8
"""The chance of being none of its candidates at which a call is retired."""
MOST_EFFORT = 6
"""How many faultless players, or others who equal them, may fail to settle a call before it is retired."""


class Abstention(Enum):
    NEITHER = auto()
    NOT_SURE = auto()


Answer: TypeAlias = int | Abstention


@dataclass(frozen=True)
class Vote:
    shown: Pair
    answer: Answer
    habits: Habits


@dataclass(frozen=True)
class Tally:
    chances: dict[int, float]
    """The chance of each type, likeliest first. What they lack of 1 is the chance of some other type."""
    settled: bool
    retired: bool

    @property
    def leader(self) -> int:
        return next(iter(self.chances))


def outcome(shown: Pair, answer: Answer, truth: int | None) -> Outcome:
    """What an answer amounts to, if the call is of the type `truth`."""
    if answer is Abstention.NOT_SURE:
        return Outcome.NOT_SURE
    if answer is Abstention.NEITHER:
        return Outcome.REFUSED_IT if truth in shown else Outcome.REFUSED_BOTH
    if truth in shown:
        return Outcome.PICKED_IT if answer == truth else Outcome.PICKED_THE_OTHER
    return Outcome.PICKED_A_DECOY


def _likelihood(vote: Vote, truth: int | None) -> float:
    happened = outcome(vote.shown, vote.answer, truth)
    # Either of two decoys might have been picked.
    return vote.habits.chances[happened] / (2 if happened == Outcome.PICKED_A_DECOY else 1)


def tally(candidates: Sequence[int], votes: Sequence[Vote]) -> Tally:
    """The chance of each type by Bayes' rule, from a prior that falls as 1 / rank over `candidates`, nearest first."""
    heeded = [vote for vote in votes if vote.habits.heeded]
    types = list(dict.fromkeys([*candidates, *(shown for vote in votes for shown in vote.shown)]))
    weights: dict[int | None, float] = {call_type: 1 / rank for rank, call_type in enumerate(types, 1)}
    weights[None] = sum(weights.values()) * UNLISTED / (1 - UNLISTED)
    for vote in heeded:
        if vote.answer is not Abstention.NOT_SURE:
            if_absent = _likelihood(vote, None)
            for shown in set(vote.shown):
                weights[shown] *= _likelihood(vote, shown) / if_absent
    total = sum(weights.values())
    likeliest = sorted(types, key=lambda call_type: -weights[call_type])
    chances = {call_type: weights[call_type] / total for call_type in likeliest}
    backers = sum(vote.answer == likeliest[0] for vote in heeded)
    settled = chances[likeliest[0]] >= SURE and backers >= FEWEST_BACKERS
    effort = sum(vote.habits.insight * vote.habits.answering for vote in heeded)
    return Tally(chances, settled, settled or weights[None] / total >= RETIRING_CHANCE or effort >= MOST_EFFORT)
