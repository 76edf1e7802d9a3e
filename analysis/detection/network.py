"""The built-in model, which tells orcas from other sounds by a box's traits: a network with one hidden layer.

`python -m benchmarks.fitting.detector` fits `network.npz`, to simulated sound and to these recordings:
- Ford, Deecke and Pilkington's call catalogue. Contains information licensed under the Open Government Licence -
  Canada 2.0.
- NOAA and US Navy SanctSound (noaa-onms/sanctsound), oceanhackweek/RiptideRemix and leabouffaut/bioacoustics_python,
  each under the MIT licence.
"""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import special

from analysis.clip import Span
from analysis.detection.encoded import MEAN_FRAME
from analysis.detection.repeats import REACH_S

KINDS = ("orca", "humpback", "dolphin", "sea lion", "sonar", "voice-over", "machinery", "other")
NAMED = KINDS[1:-2]
"""The kinds that are general classes on every site."""
GOOD_GUESS = 0.7
FURTHEST = 4.0
"""The limit on a trait, in deviations. One far outside what was learned from must not settle the answer alone."""
NEIGHBOURS_WEIGHT, LOUDEST_VOTE = 1.2, 3.0
"""How far a box leans the way of those round it, as sounds come in bouts; and the most log odds that one lends."""
REPEATS_WEIGHT, REPEATS_REACH_S = 2.0, 60.0
"""How far a box leans the way of those that sound like it, and from how far off. A song's unit is judged as one."""
ALIKE = (0.7, 0.9)
"""The cosine between two boxes' mean frames from which they begin to count as repeats, and at which they fully do."""
MOST_LOST = 0.7
"""The log odds that a box can lose to its neighbours, since orcas also call among other species."""
MOST_OVER_SALIENCE = 0.3
"""The most by which a box's log odds pass its salience's. The network learned from sounds, not chance ridges."""
FILE = Path(__file__).with_suffix(".npz")


@dataclass(frozen=True, eq=False)
class Network:
    centre: NDArray[np.float32]
    spread: NDArray[np.float32]
    hidden: NDArray[np.float32]
    hidden_bias: NDArray[np.float32]
    output: NDArray[np.float32]
    output_bias: NDArray[np.float32]

    def probabilities(self, traits: ArrayLike) -> NDArray[np.float64]:
        """The chance of each kind of sound: a row for each box, and a column for each of KINDS."""
        inputs = ((np.reshape(traits, (-1, len(self.centre))) - self.centre) / self.spread).clip(-FURTHEST, FURTHEST)
        logits = np.maximum(inputs @ self.hidden + self.hidden_bias, 0) @ self.output + self.output_bias
        return np.asarray(special.softmax(logits.astype(np.float64), axis=1))

    def judge(self, traits: ArrayLike, spans: Sequence[Span], saliences: Sequence[float]) -> list[tuple[float, str]]:
        """Each box's score, and its general class if it is clearly another sound. The boxes are one channel's."""
        chances, salience = self.probabilities(traits), np.array(saliences)
        own = special.logit(chances[:, 0].clip(1e-4, 1 - 1e-4))
        repeats = _within(spans, REPEATS_REACH_S) * _alike(traits)
        own = _leaning(own, repeats * salience, REPEATS_WEIGHT)
        logits = np.maximum(_leaning(own, _within(spans, REACH_S) * salience, NEIGHBOURS_WEIGHT), own - MOST_LOST)
        scores = special.expit(np.minimum(logits, special.logit(salience) + MOST_OVER_SALIENCE)).round(3)
        clear = (chances.max(axis=1) >= GOOD_GUESS) & (scores < 0.5) & (salience >= 0.5)
        guesses = [KINDS[best] if sure else "" for best, sure in zip(chances.argmax(axis=1), clear, strict=True)]
        return [(float(score), kind if kind in NAMED else "") for score, kind in zip(scores, guesses, strict=True)]

    def save(self, path: Path) -> None:
        np.savez_compressed(path, **{each.name: getattr(self, each.name).astype(np.float16) for each in fields(self)})

    @classmethod
    def load(cls, path: Path) -> "Network":
        with np.load(path, allow_pickle=False) as arrays:
            return cls(**{name: array.astype(np.float32) for name, array in arrays.items()})


def _within(spans: Sequence[Span], reach_s: float) -> NDArray[np.bool_]:
    """Whether each box lies within `reach_s` of each other box."""
    starts_s, ends_s = np.reshape(spans, (-1, 2)).T
    near = (starts_s < ends_s[:, None] + reach_s) & (ends_s > starts_s[:, None] - reach_s)
    return np.asarray(near & ~np.eye(len(near), dtype=bool))


def _alike(traits: ArrayLike) -> NDArray[np.float64]:
    """How far each box counts as a repeat of each other, from 0 to 1. One too faint to be encoded repeats none."""
    means = np.asarray(traits)[:, MEAN_FRAME]
    means = means / (np.linalg.norm(means, axis=1, keepdims=True) + 1e-9)
    return np.asarray(np.interp(means @ means.T, ALIKE, (0, 1)))


def _leaning(logits: NDArray[np.float64], votes: NDArray[np.float64], weight: float) -> NDArray[np.float64]:
    """Each box's log odds, averaged with those of the boxes that vote on it. Many votes together count for `weight`."""
    votes = votes * weight / (votes.sum(axis=1, keepdims=True) + 1)
    return np.asarray((logits + votes @ logits.clip(-LOUDEST_VOTE, LOUDEST_VOTE)) / (1 + votes.sum(axis=1)))


BUILT_IN = Network.load(FILE)
