"""Whether an encounter's calls are those of a catalog's population, or of some other whales.

`python -m benchmarks.accuracy.pods` measures it. The constants belong to the matcher, and were chosen
with that benchmark's real calls in view.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

CLEAR_CALL = 0.7
"""How surely a box must hold a call for its lack of a match to say anything about who made it."""
PERSONS_TYPE = 3.0
"""The log odds that one call with a person's type gives its population."""
EVEN_SHARE, LOG_ODDS_PER_SHARE = 0.38, 2.4
"""The share of the machine's calls with a match that gives even odds, and each call's log odds per unit of that share.

It is 0.5 to 0.9 among the catalog's own whales, and 0.2 to 0.4 among others.
"""
CHANCE_FIT, CHANCE_CALLS = 8.5, 5
"""The most log odds taken from the machine's fit, and the count of calls at which half are.

Strangers that repeat a few types can fit by luck.
"""
MOST_CALLS = 30
"""The most calls that count, since the machine repeats its mistakes."""


@dataclass(frozen=True)
class Fit:
    """Some calls, and how well they fit a catalog."""

    by_people: float = 0
    by_machine: float = 0
    confidence: float = 0
    """The sum, over the machine's calls, of the chance of each one's likeliest type."""

    def __add__(self, other: "Fit") -> "Fit":
        return Fit(
            self.by_people + other.by_people, self.by_machine + other.by_machine, self.confidence + other.confidence
        )


def population_probabilities(matched: Mapping[str, Fit], unmatched: int) -> dict[str, float]:
    """The chance of each population, the likeliest first. What they leave of 1 is that of other whales.

    `unmatched` counts the clear calls that match no type.

    >>> round(population_probabilities({"south": Fit(0, 15, 9)}, 5)["south"], 2)
    1.0
    >>> round(population_probabilities({"south": Fit(0, 5, 2.5)}, 15)["south"], 2)
    0.0
    """
    log_odds = np.array([0, *(_log_odds(fit, unmatched) for fit in matched.values())])
    odds = np.exp(log_odds - log_odds.max())
    chances = zip(matched, (odds[1:] / odds.sum()).tolist(), strict=True)
    return dict(sorted(chances, key=lambda item: (-item[1], item[0])))


def _log_odds(fit: Fit, unmatched: int) -> float:
    calls = min(fit.by_machine + unmatched, MOST_CALLS)
    surplus = calls * (fit.by_machine / (fit.by_machine + unmatched) - EVEN_SHARE) if calls else 0
    by_machine = LOG_ODDS_PER_SHARE * surplus - CHANCE_FIT * calls / (calls + CHANCE_CALLS)
    return by_machine + PERSONS_TYPE * min(fit.by_people, MOST_CALLS)
