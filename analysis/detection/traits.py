"""The numbers that tell a whale from a voice or a noise, whatever the recorder's gain."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from analysis.detection import bouts, boxes, encoded, repeats, timbre
from analysis.detection.evidence import HZ, Evidence
from analysis.detection.whitening import FRAME_S, frames

Traits: TypeAlias = NDArray[np.float32]

BAND_STARTS = np.searchsorted(HZ, (70, 200, 400, 700, 1100, 1700, 2500, 3600, 5200, 7400))
CONTEXT_S = 4.0
QUIET_SHARE = 0.25
LEAST_ENCODED = 0.42
"""The salience under which no score is likely, and so the bout's and the encoder's traits are left at 0."""


def traits_of(evidence: Evidence, call: slice) -> Traits:
    """A box's traits. The network reads them by their places, so a change needs a new fit."""
    parts = (_outline(evidence, call), timbre.traits(evidence, call), repeats.traits(evidence, call))
    if boxes.salience(evidence, call) < LEAST_ENCODED:
        return np.pad(np.concatenate(parts), (0, bouts.COUNT + encoded.COUNT)).astype(np.float32)
    return np.concatenate([*parts, bouts.traits(evidence, call), encoded.traits(evidence, call)]).astype(np.float32)


def _outline(evidence: Evidence, call: slice) -> Traits:
    cells = evidence.cells[call]
    strength, reach = cells.sum(axis=1), frames(CONTEXT_S)
    before, after = slice(max(call.start - reach, 0), call.start), slice(call.stop, call.stop + reach)
    around = np.add.reduceat(evidence.power[before.start : after.stop], BAND_STARTS, axis=1)
    bands = np.add.reduceat(evidence.power[call], BAND_STARTS, axis=1) / np.quantile(around, QUIET_SHARE, axis=0)
    rise = np.log(bands.mean(axis=0)).clip(-2, 10)
    level = np.log(bands.mean(axis=1))
    neighbours = sum(float(evidence.cells[side].sum()) for side in (before, after))
    amounts = [strength.sum() * FRAME_S, strength.max(), neighbours * FRAME_S, (cells > 0).sum(axis=1).mean()]
    parts = (
        np.log(np.add(amounts, 0.05)),
        [np.log(len(cells) * FRAME_S), (strength > 0).mean()],
        np.sqrt(_shares(np.add.reduceat(cells.sum(axis=0), BAND_STARTS))),
        _shares(evidence.by_shape[call].sum(axis=0)),
        rise - rise.mean(),
        np.log1p([max(rise.mean(), 0), level.std(), np.abs(np.diff(level, prepend=level[0])).mean()]),
    )
    return np.concatenate(parts).astype(np.float32)


def _shares(amounts: NDArray[np.float32]) -> NDArray[np.float32]:
    return np.asarray(amounts / (amounts.sum() + 1e-6))
