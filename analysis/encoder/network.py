"""The encoder's layers, run by NumPy. `python -m benchmarks.fitting.encoder` fits their weights.

Levels go through small convolutions twice: as they are, for the harmonics' lines, and as a cepstrum, for their spacing.
The two are mixed, and three more layers each look further along the call, up to about 0.2 s on either side.
Part of each frame comes from those last layers, which see through noise and changes of pitch. The rest comes straight
from the lines, and keeps the detail that tells one level note from another.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import ndimage, special

from analysis.encoder.levels import HOP_S, RATE, WINDOW, Frames, tonal_loudness

WEIGHTS_FILE = Path(__file__).with_name("weights.npz")
FRAME_S = 2 * HOP_S
SHAPE_LENGTH, DETAIL_LENGTH = 40, 56
FRAME_LENGTH = SHAPE_LENGTH + DETAIL_LENGTH
DETAIL_SHARE = 0.18
"""How much of two frames' likeness is that of their detail."""
LOW_VOICE_HZ = np.geomspace(60, 7000, 200)
HIGH_VOICE_HZ = np.geomspace(2000, 11_000, 72)
BINS = slice(8, 488)
# The cepstrum is taken at these pulse rates, of what is left when a running mean of this many bins is removed.
CEPSTRUM_HZ, CEPSTRUM_SMOOTHING_BINS = np.geomspace(60, 3000, 128), 81
OUTPUT_SIZES = (1, SHAPE_LENGTH, 1 + len(LOW_VOICE_HZ), 1 + len(HIGH_VOICE_HZ), DETAIL_LENGTH)
# Long sound goes through in pieces, each with all that its frames can hear.
PIECE_FRAMES, REACH_FRAMES = 256, 12
PATCH_VALUES = 130_000
"""How many values go into one matrix product, so that they stay in the processor's cache."""


@dataclass(frozen=True)
class Layer:
    """A convolution over time and frequency. Its weights give its size."""

    name: str
    stride: tuple[int, int] = (1, 1)
    dilation: int = 1
    """Along time."""


LINES = tuple(Layer(f"lines.{n}", stride) for n, stride in enumerate([(2, 1), (1, 2), (1, 2), (1, 2), (1, 2)]))
SPACING = (Layer("spacing.0", (2, 2)), Layer("spacing.1", (1, 2)))
MIX = Layer("mix")
CONTEXT = tuple(Layer(f"context.{n}", dilation=2**n) for n in range(3))
OUT, DETAIL = Layer("out"), Layer("detail")


@dataclass(frozen=True, eq=False)
class Encoding:
    """What the network says of each frame."""

    frames: Frames
    """Vectors of unit length, whose dot products say how alike two moments of calls are."""
    sounding: Frames
    """The chance that a call is sounding."""
    low_voice: Frames
    """The log chance that the low voice is silent, and then of each of `LOW_VOICE_HZ`."""
    high_voice: Frames
    """The same for the high voice and `HIGH_VOICE_HZ`."""
    loudness: Frames
    """How far the frame's tones stand out, in decibels."""

    def __getitem__(self, frames: slice) -> "Encoding":
        return Encoding(*(values[frames] for values in vars(self).values()))


def encode(decibels: Frames) -> Encoding:
    """Run the network over levels by `[hop, bin]`. Frame `n` is centred on hop `2n`."""
    pieces = []
    for first in range(0, (len(decibels) + 1) // 2, PIECE_FRAMES):
        lead = min(first, REACH_FRAMES)
        hops = decibels[2 * (first - lead) : 2 * (first + PIECE_FRAMES + REACH_FRAMES)]
        pieces.append(_outputs(hops, shipped_weights())[lead : lead + PIECE_FRAMES])
    odds, shape, low, high, detail = np.split(np.concatenate(pieces), np.cumsum(OUTPUT_SIZES[:-1]), axis=1)
    return Encoding(
        np.hstack([_scaled(shape, 1 - DETAIL_SHARE), _scaled(detail, DETAIL_SHARE)]),
        special.expit(odds[:, 0]),
        special.log_softmax(low, axis=1),
        special.log_softmax(high, axis=1),
        tonal_loudness(decibels)[::2],
    )


@cache
def shipped_weights() -> dict[str, Frames]:
    return read_weights(WEIGHTS_FILE)


def read_weights(path: Path) -> dict[str, Frames]:
    """Each layer's bias, and its weight by `[time, frequency, input, output]`."""
    with np.load(path) as stored:
        return {name: array.astype(np.float32) for name, array in stored.items()}


@cache
def cepstrum_matrix() -> Frames:
    """The matrix that turns a hop's `BINS` into the strength of their ripple at each of `CEPSTRUM_HZ`."""
    bins = np.arange(BINS.start, BINS.stop)
    near = ndimage.uniform_filter1d(np.eye(len(bins)), CEPSTRUM_SMOOTHING_BINS, axis=0, mode="constant")
    waves = np.cos(2 * np.pi * np.outer(bins, RATE / CEPSTRUM_HZ) / WINDOW) / 12
    return np.asarray((np.eye(len(bins)) - near / near.sum(axis=0)) @ waves, np.float32)


def _outputs(decibels: Frames, weights: Mapping[str, Frames]) -> Frames:
    bels: Frames = decibels[:, BINS] * np.float32(0.1)
    views = []
    for layers, view in ((LINES, bels), (SPACING, bels @ cepstrum_matrix())):
        view = view[..., None]
        for layer in layers:
            view = _convolve(view, layer, weights)
        views.append(view.reshape(len(view), 1, -1))
    hidden = _convolve(np.concatenate(views, axis=2), MIX, weights)
    for layer in CONTEXT:
        hidden += _convolve(hidden, layer, weights)
    return np.hstack([_convolve(hidden, OUT, weights)[:, 0], _convolve(views[0], DETAIL, weights)[:, 0]])


def _scaled(rows: Frames, energy: float) -> Frames:
    return np.asarray(rows * energy**0.5 / (np.linalg.norm(rows, axis=1, keepdims=True) + 1e-9))


def _convolve(values: Frames, layer: Layer, weights: Mapping[str, Frames]) -> Frames:
    """Convolve values by `[time, frequency, channel]`, with zeros beyond their edges, as matrix products.

    All but the last layers then drop what is negative.
    """
    weight = weights[f"{layer.name}.weight"]
    times, bands = (weight.shape[0] - 1) * layer.dilation + 1, weight.shape[1]
    padded = np.zeros((len(values) + times - 1, values.shape[1] + bands - 1, values.shape[2]), np.float32)
    padded[times // 2 : times // 2 + len(values), bands // 2 : bands // 2 + values.shape[1]] = values
    windows = sliding_window_view(padded, (times, bands), axis=(0, 1))[:: layer.stride[0], :: layer.stride[1]]
    patches, matrix = windows[..., :: layer.dilation, :].transpose(0, 1, 3, 4, 2), weight.reshape(-1, weight.shape[3])
    result = np.empty((*patches.shape[:2], matrix.shape[1]), np.float32)
    step = max(PATCH_VALUES // patches[0].size, 1)
    for first in range(0, len(patches), step):
        rows = result[first : first + step].reshape(-1, matrix.shape[1])
        np.matmul(patches[first : first + step].reshape(-1, len(matrix)), matrix, out=rows)
        rows += weights[f"{layer.name}.bias"]
        if layer not in (OUT, DETAIL):
            np.maximum(rows, 0, out=rows)
    return result
