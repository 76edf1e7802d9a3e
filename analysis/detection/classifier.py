"""A site's own classifier: multinomial logistic regression on a box's traits, which corrects the built-in score."""

import io
from dataclasses import dataclass, fields
from enum import IntEnum
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import optimize, special

Numbers: TypeAlias = NDArray[np.float64]

SHRINKAGE = 2.0
"""The precision of the weights' prior, on traits of unit spread. It keeps a few examples from teaching too much."""
LEAST_SPREAD = 0.05
SUREST = 0.95
"""The surest that the built-in score counts as, either way, so that a site's examples can overturn it."""


class Sound(IntEnum):
    ORCA = 0
    BACKGROUND = 1
    VOICE_OVER = 2
    OTHER_SPECIES = 3


@dataclass(frozen=True, eq=False)
class Classifier:
    sounds: NDArray[np.int64]
    """The sounds that it had examples of, one for each column of `weights`."""
    centre: Numbers
    spread: Numbers
    weights: Numbers
    """A row for each trait, and a last one for the bias."""
    corrects: bool = False
    """Whether it starts from the built-in score. Those of release 0.1.0 do not, and know only the first 32 traits."""

    @classmethod
    def fit(cls, traits: ArrayLike, built_in: ArrayLike, heard: ArrayLike) -> "Classifier":
        """Train a classifier. Each sound weighs the same, since its count says only what people chose to label."""
        rows = np.asarray(traits, np.float64)
        sounds, columns, counts = np.unique(heard, return_inverse=True, return_counts=True)
        centre, spread = rows.mean(axis=0), np.maximum(rows.std(axis=0), LEAST_SPREAD)
        inputs, truth = _with_bias((rows - centre) / spread), np.eye(len(sounds))[columns]
        importance = (counts.mean() / counts)[columns, None]
        start = _starting_logits(built_in, sounds)

        def cost(flat: Numbers) -> tuple[float, Numbers]:
            logs = special.log_softmax(start + inputs @ flat.reshape(-1, len(sounds)), axis=1)
            slope = inputs.T @ (importance * (np.exp(logs) - truth))
            return SHRINKAGE * flat @ flat / 2 - (importance * truth * logs).sum(), slope.ravel() + SHRINKAGE * flat

        best = optimize.minimize(cost, np.zeros(inputs.shape[1] * len(sounds)), jac=True, method="L-BFGS-B")
        return cls(sounds, centre, spread, best.x.reshape(-1, len(sounds)), corrects=True)

    def probabilities(self, traits: ArrayLike, built_in: ArrayLike) -> Numbers:
        """The chance of each sound: a row for each box, and a column for each `Sound`."""
        inputs = _with_bias((np.asarray(traits)[:, : len(self.centre)] - self.centre) / self.spread)
        start = _starting_logits(built_in, self.sounds) if self.corrects else 0
        result = np.zeros((len(inputs), len(Sound)))
        result[:, self.sounds] = special.softmax(start + inputs @ self.weights, axis=1)
        return result

    def to_bytes(self) -> bytes:
        file = io.BytesIO()
        np.savez(file, **{field.name: getattr(self, field.name) for field in fields(self)})
        return file.getvalue()

    @classmethod
    def from_bytes(cls, data: bytes) -> "Classifier":
        with np.load(io.BytesIO(data), allow_pickle=False) as arrays:
            return cls(**arrays)


def _starting_logits(built_in: ArrayLike, sounds: NDArray[np.int64]) -> Numbers:
    """The logits that give each box its built-in score, and share the rest evenly between the other sounds."""
    orca = np.clip(np.asarray(built_in, np.float64), 1 - SUREST, SUREST)[:, None]
    return np.log(np.where(sounds == Sound.ORCA, orca, (1 - orca) / max(len(sounds) - 1, 1)))


def _with_bias(inputs: Numbers) -> Numbers:
    return np.column_stack([inputs, np.ones(len(inputs))])
