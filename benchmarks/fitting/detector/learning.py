"""Fitting the network. It is several small ones side by side, whose logits are averaged."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy import special

from analysis.detection.network import FURTHEST, KINDS, Network
from benchmarks.fitting.detector.scenes import Example
from benchmarks.fitting.detector.sources import UNNAMED

Numbers = NDArray[np.float32]

UNITS, STEPS, BATCH = 64, 2500, 128
RATE, DECAY = 0.006, 0.05
JITTER = 0.75
"""Noise on the traits, in deviations, so that no fine detail of these few sites is leaned on."""
ORCA_SHARE = 0.62
"""Over a half, since a lost orca costs more than a false box. Much more lets close humpbacks through."""


def fit(examples: Sequence[Example], members: int) -> Network:
    traits = np.array([example.traits for example in examples])
    centre, spread = traits.mean(axis=0), np.maximum(traits.std(axis=0), 0.02)
    inputs = ((traits - centre) / spread).clip(-FURTHEST, FURTHEST)
    allowed = np.array([[_may_be(example.kind, kind) for kind in KINDS] for example in examples], np.float32)
    weights, is_orca = np.array([example.weight for example in examples]), allowed[:, 0] > 0
    chances = weights * np.where(
        is_orca, ORCA_SHARE / weights[is_orca].sum(), (1 - ORCA_SHARE) / weights[~is_orca].sum()
    )
    hidden, hidden_bias, output, output_bias = zip(
        *(_member(inputs, allowed, chances, np.random.default_rng(seed)) for seed in range(members)), strict=True
    )
    return Network(
        centre, spread, np.hstack(hidden), np.hstack(hidden_bias), np.vstack(output) / members, np.mean(output_bias, 0)
    )


def _may_be(said: str, kind: str) -> bool:
    return kind not in ("orca", "voice-over") if said == UNNAMED else kind == said


def _member(inputs: Numbers, allowed: Numbers, chances: NDArray[np.float64], rng: np.random.Generator) -> list[Numbers]:
    """AdamW on the log of the probability of the kinds that an example may be."""
    shapes = ((inputs.shape[1], UNITS), (UNITS,), (UNITS, len(KINDS)), (len(KINDS),))
    arrays = [0.1 * rng.standard_normal(shape, np.float32) for shape in shapes]
    means, squares = ([np.zeros_like(array) for array in arrays] for _ in range(2))
    hidden, hidden_bias, output, output_bias = arrays
    noise = JITTER * rng.standard_normal((20_000, inputs.shape[1]), np.float32)
    for step, rows in enumerate(rng.choice(len(inputs), (STEPS, BATCH), p=chances), 1):
        batch = inputs[rows] + noise[rng.integers(len(noise), size=BATCH)]
        units = np.maximum(batch @ hidden + hidden_bias, 0)
        guess = special.softmax(units @ output + output_bias, axis=1)
        truth = (guess + 1e-9) * allowed[rows]
        error = (guess - truth / truth.sum(axis=1, keepdims=True)) / BATCH
        back = error @ output.T * (units > 0)
        slopes = (batch.T @ back, back.sum(axis=0), units.T @ error, error.sum(axis=0))
        rate = RATE * (1 - step / STEPS)
        for array, slope, mean, square in zip(arrays, slopes, means, squares, strict=True):
            mean += 0.1 * (slope - mean)
            square += 0.01 * (slope**2 - square)
            array -= rate * (mean / (np.sqrt(square / (1 - 0.99**step)) + 1e-8) + DECAY * array)
    return arrays
