"""Which two call types a round offers."""

from collections.abc import Sequence
from random import Random

from analysis.crowd.consensus import Abstention, Pair, Vote, tally
from analysis.crowd.skill import ANSWER_ON_SHOW

CANDIDATES = 10
"""How many of the nearest types a call is tried against."""


def next_pair(candidates: Sequence[int], votes: Sequence[Vote]) -> Pair:
    """The two likeliest candidates, which at first are the two nearest. A pair that was just refused is passed over."""
    likeliest = [call_type for call_type in tally(candidates, votes).chances if call_type in candidates]
    answers = [vote for vote in votes if vote.habits.heeded and vote.answer is not Abstention.NOT_SURE]
    if answers and answers[-1].answer is Abstention.NEITHER:
        likeliest.sort(key=lambda call_type: call_type in answers[-1].shown)
    return likeliest[0], likeliest[1]


def probe_pair(candidates: Sequence[int], truth: int, depth: int, rng: Random) -> Pair:
    """A pair for a call whose type is known, with rivals from `depth` places down, as a real round's may be."""
    rivals = [call_type for call_type in candidates if call_type != truth]
    if truth in candidates and (len(rivals) < 2 or rng.random() < ANSWER_ON_SHOW):
        return truth, rivals[min(depth, len(rivals) - 1)]
    first = min(depth, len(rivals) - 2)
    return rivals[first], rivals[first + 1]


def depth_of(pair: Pair, candidates: Sequence[int]) -> int:
    """How many places further down the candidates a pair reaches than the two nearest."""
    return max(map(candidates.index, pair)) - 1
