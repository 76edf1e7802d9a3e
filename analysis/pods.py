"""Which pods made an encounter's calls, from the types that each is known to use."""

import math
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

WRONG_BY_PERSON = 0.08
WRONG_BY_MACHINE = 0.15
"""The share of the machine's calls that have the wrong type, counted by confidence, which discounts most mistakes."""
POD_MIXES = {
    1: (0.8, [[1.0]]),
    2: (0.16, [[0.25, 0.75], [0.5, 0.5], [0.75, 0.25]]),
    3: (0.04, [[1 / 3] * 3]),
}
"""By the number of pods together: its chance before any call is heard, and how they may share the calls."""
MOST_COMPANIES = 600
MOST_CALLS = 60
MOST_CALLS_PER_TYPE = 3
"""The most that the calls of one type count for. Whales repeat themselves, and the machine repeats its mistakes."""
LIKELY = 0.8


@dataclass(frozen=True)
class TypeCount:
    """The calls of one type. A machine's count for their confidence each."""

    pods: frozenset[str]
    by_people: float = 0
    by_machine: float = 0


def pod_probabilities(heard: Sequence[TypeCount], repertoires: Mapping[str, set[Hashable]]) -> dict[str, float]:
    """The chance that each pod was there, the likeliest first. Several can be, so these may add up to over 1.

    >>> types = {"J": {1, 2, 3}, "L": {3, 4, 5}}
    >>> {pod: round(p, 1) for pod, p in pod_probabilities([TypeCount(frozenset("J"), 9)], types).items()}
    {'J': 1.0, 'L': 0.1}
    >>> {pod: round(p, 1) for pod, p in pod_probabilities([TypeCount(frozenset("JL"), 9)], types).items()}
    {'J': 0.6, 'L': 0.6}

    Repeats of a type that all share name nobody, and do not outweigh calls that only one pod makes.

    >>> types = {"J": {0, *range(20, 36)}, "K": {*range(6)}, "L": {*range(16)}}
    >>> max(pod_probabilities([TypeCount(frozenset("JKL"), 20)], types).values()) < LIKELY
    True
    >>> next(iter(pod_probabilities([TypeCount(frozenset("KL"), 4), TypeCount(frozenset("L"), 0, 1)], types)))
    'L'
    """
    heard = [each for each in heard if each.pods and each.by_people + each.by_machine > 0]
    pods = sorted({*repertoires, *(pod for each in heard for pod in each.pods)})
    if not heard:
        return {}
    counts = np.array([(each.by_people, each.by_machine) for each in heard], float)
    counts *= _independent(counts.sum(axis=1)) / counts.sum()
    types = max(len(set().union(*repertoires.values())), len(heard), 2)
    sizes = {pod: len(repertoires.get(pod, ())) or types for pod in pods}
    # A type is likelier from a short repertoire, but its repeats are not, or one shared type would name that pod.
    once = 1 / np.maximum(counts.sum(axis=1), 1)
    usage = {pod: np.array([pod in each.pods for each in heard]) * (types / sizes[pod]) ** once / types for pod in pods}
    wrong = np.array([WRONG_BY_PERSON, WRONG_BY_MACHINE])

    def likelihood(used: np.ndarray) -> float:
        return math.exp((counts * np.log(np.outer(used, 1 - wrong) + wrong / types)).sum())

    companies: dict[tuple[str, ...], float] = {}
    for size, (prior, mixtures) in POD_MIXES.items():
        # Matrilines can be too many to try in threes.
        if math.comb(len(pods), size) <= MOST_COMPANIES or size == 1:
            for company in combinations(pods, size):
                mixed = np.dot(mixtures, [usage[pod] for pod in company])
                companies[company] = float(np.mean([*map(likelihood, mixed)])) * prior / math.comb(len(pods), size)
    if len(pods) == 1:
        # A catalog that knows only one pod does not say which of its types others use too.
        companies[()] = companies[pods[0],]
    whole = sum(companies.values())
    found = {pod: sum(chance for company, chance in companies.items() if pod in company) / whole for pod in pods}
    return dict(sorted(found.items(), key=lambda item: -round(item[1], 6)))


def _independent(counts: np.ndarray) -> float:
    """How many independent calls these are worth."""
    shares = counts / counts.sum()
    variety = math.exp(-(shares * np.log(shares)).sum())
    return float(min(counts.sum(), MOST_CALLS, MOST_CALLS_PER_TYPE * variety))
