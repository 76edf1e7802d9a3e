"""Whether an encounter's calls are those of a catalog's population, or of some other whales.

`python -m benchmarks.accuracy.pods` measures it. The constants belong to the matcher's confidences, and were chosen
with that benchmark's real calls in view.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

CLEAR_CALL = 0.7
"""How surely a box must hold a call for its lack of a match to say anything about who made it."""
PERSONS_TYPE = 3.0
"""The log odds that one call with a person's type gives its population."""
EVEN_FIT, LOG_ODDS_PER_FIT = 0.335, 5.0
"""The fit that gives even odds, and the log odds per unit of fit.

The confidence of a call's likeliest type is about 0.45 among the catalog's own whales, and 0.27 among others.
"""
CHANCE_FIT, CHANCE_CALLS = 8.5, 4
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


def population_probabilities(matched: Mapping[str, Fit], unmatched: Fit) -> dict[str, float]:
    """The chance of each population, the likeliest first. What they leave of 1 is that of other whales.

    >>> round(population_probabilities({"south": Fit(0, 12, 7)}, Fit(0, 8, 2))["south"], 2)
    0.99
    >>> round(population_probabilities({"south": Fit(0, 5, 2.5)}, Fit(0, 15, 3.5))["south"], 2)
    0.0
    """
    log_odds = np.array([0, *(_log_odds(fit + unmatched) for fit in matched.values())])
    odds = np.exp(log_odds - log_odds.max())
    chances = zip(matched, (odds[1:] / odds.sum()).tolist(), strict=True)
    return dict(sorted(chances, key=lambda item: (-item[1], item[0])))


def _log_odds(fit: Fit) -> float:
    calls = min(fit.by_machine, MOST_CALLS)
    surplus = calls * (fit.confidence / fit.by_machine - EVEN_FIT) if calls else 0
    by_machine = LOG_ODDS_PER_FIT * surplus - CHANCE_FIT * calls / (calls + CHANCE_CALLS)
    return by_machine + PERSONS_TYPE * min(fit.by_people, MOST_CALLS)
