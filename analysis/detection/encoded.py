"""What the encoder hears in a box: the course of its two voices, the balance of its harmonics, and its mean frame."""

import numpy as np
from numpy.typing import NDArray

from analysis.clip import Clip
from analysis.detection.evidence import Evidence
from analysis.detection.whitening import BIN_HZ, BINS, FRAME_S, RATE, Grid, frames
from analysis.encoder.boxes import encode_box
from analysis.encoder.network import FRAME_LENGTH, LOW_VOICE_HZ, SHAPE_LENGTH, Encoding

COUNT = 32 + FRAME_LENGTH
MEAN_FRAME = slice(-FRAME_LENGTH, None)
"""Where the box's mean frame lies among its traits."""
PITCH_BANDS = 10
LEAP_OCTAVES = 0.25
LAGS = (2, 6, 16)
HARMONIC_GROUPS = (0, 1, 2, 3, 5)
HARMONICS = np.arange(1, 11)
FLOOR_S = 2.0


def traits(evidence: Evidence, call: slice) -> NDArray[np.float64]:
    """The box's `COUNT` traits, which are all 0 if it is silent."""
    encoding = encode_box(Clip(evidence.samples, RATE), (call.start * FRAME_S, call.stop * FRAME_S))
    if encoding is None:
        return np.zeros(COUNT)
    weights = encoding.sounding * np.sqrt(encoding.loudness + 0.01) + 1e-6
    weights /= weights.sum()
    low_voice, high_voice = np.exp(encoding.low_voice[:, 1:]), 1 - np.exp(encoding.high_voice[:, 0])
    hz, votes = LOW_VOICE_HZ[low_voice.argmax(axis=1)], weights * low_voice.max(axis=1) + 1e-9
    parts = (
        [encoding.sounding.mean(), encoding.sounding.max(), weights @ high_voice, np.quantile(high_voice, 0.9)],
        np.sqrt((weights @ low_voice).reshape(PITCH_BANDS, -1).sum(axis=1)),
        [votes.sum()],
        _course(np.log2(hz), votes / votes.sum()),
        _harmonics(evidence, call, hz, votes / votes.sum()),
        _steadiness(encoding, weights),
        weights @ encoding.frames,
    )
    return np.hstack(parts, dtype=np.float64)


def _course(octaves: NDArray[np.float64], votes: Grid) -> NDArray[np.float64]:
    """The low voice's height, spread and trend, and how it glides and leaps. An orca's leaps between a call's parts."""
    middle, places = votes @ octaves, np.cumsum(votes) - votes / 2 - 0.5
    steps, pairs = np.diff(octaves), np.minimum(votes[1:], votes[:-1])
    leaping = np.abs(steps) > LEAP_OCTAVES
    gliding = pairs * ~leaping / (pairs @ ~leaping + 1e-9)
    course = (
        middle,
        np.sqrt(votes @ (octaves - middle) ** 2),
        np.tanh(12 * votes @ (places * octaves)),
        gliding @ steps,
        np.sqrt(gliding @ np.abs(steps)),
        gliding @ (steps == 0),
        np.log1p(len(pairs) * pairs @ leaping),
    )
    return np.array(course, np.float64)


def _harmonics(evidence: Evidence, call: slice, hz: NDArray[np.float64], votes: Grid) -> NDArray[np.float64]:
    """The low voice's power by harmonic, and its strongest harmonic's pitch. A humpback's lies mostly in the first."""
    around = evidence.power[max(call.start - frames(FLOOR_S), 0) : call.stop + frames(FLOOR_S) : 6]
    added = np.maximum(evidence.power[call] - 6 * np.sort(around, axis=0)[len(around) // 4], 0)
    added[:, min(evidence.whitened.shape[1], BINS - 1) :] = 0
    bins = np.rint(hz[:, None] * HARMONICS / BIN_HZ).astype(int)
    rows = np.minimum(np.arange(len(hz)), len(added) - 1)[:, None]
    powers = sum(added[rows, (bins + step).clip(0, BINS - 1)] for step in (-1, 0, 1)) + np.float64(1e-30)
    shares = votes @ (powers / powers.sum(axis=1, keepdims=True))
    strongest = votes @ np.log2(hz * HARMONICS[powers.argmax(axis=1)])
    return np.append(np.sqrt(np.add.reduceat(shares, HARMONIC_GROUPS)), strongest)


def _steadiness(encoding: Encoding, weights: Grid) -> list[float]:
    """How much the frames' shape is like that some frames later, and like the whole box's."""
    shapes = encoding.frames[:, :SHAPE_LENGTH] * np.sqrt(weights)[:, None]
    lagged = [float(np.vdot(shapes[lag:], shapes[:-lag])) for lag in LAGS]
    return [*lagged, float(np.linalg.norm(weights @ encoding.frames[:, :SHAPE_LENGTH]))]
