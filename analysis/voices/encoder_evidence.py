"""The encoder's opinion of each voice's pitch, on the tracker's finer grid."""

import numpy as np
from numpy.typing import NDArray

from analysis.encoder.levels import Frames
from analysis.encoder.network import FRAME_S, Encoding
from analysis.voices.ridges import HOP_S, Grid

FOR_ITS_PITCH, AGAINST_OTHERS = 1.4, 1.2
"""The evidence where the encoder is sure of a voice: for its pitch, and against others."""
FAINT_DB = (-7, -2)
FAMILIAR, FAMILIAR_FRAMES = (0.6, 0.9), 6
FASTEST_SWEEP_OCTAVES = 0.7
"""From one frame to the next. A greater move is a leap."""


def pitch_chances(voice: Frames, grid_hz: NDArray[np.float64], scale_hz: NDArray[np.float64], frames: int) -> Grid:
    """By `[pitch, frame]`, the chance that a voice sounds, times each pitch's share of the likeliest's chance.

    `voice` is one of an `Encoding`, whose pitches are `grid_hz`.
    """
    chances = np.exp(voice[:, 1:]) * ((grid_hz >= scale_hz[0]) & (grid_hz <= scale_hz[-1]))
    chances = _between_frames(chances, np.arange(frames) * HOP_S / FRAME_S, _sweeps(chances, grid_hz))
    chances = chances.sum(axis=1, keepdims=True) * np.sqrt(chances / (chances.max(axis=1, keepdims=True) + 1e-12))
    return _interpolated(chances.T, np.interp(np.log(scale_hz), np.log(grid_hz), np.arange(len(grid_hz))))


def familiarity(encoding: Encoding) -> float:
    """How far to trust the encoder's silences in a box, from 0 to 1.

    It knows calls, and not every sound that has a pitch, so ridges overrule it unless it is sure of a low voice.
    """
    surest = np.sort(1 - np.exp(encoding.low_voice[:, 0]))[-FAMILIAR_FRAMES:]
    return float(np.interp(surest.mean(), FAMILIAR, (0, 1)))


def pitch_evidence(chances: Grid) -> Grid:
    """What a voice's `pitch_chances` say for one pitch and against the others."""
    return np.asarray(FOR_ITS_PITCH * chances - AGAINST_OTHERS * (chances.max(axis=0) - chances))


def silence_evidence(chances: Grid, encoding: Encoding, loudness: Grid, limits: tuple[float, float]) -> Grid:
    """What a voice's `pitch_chances` say against there being one at all, between two `limits`.

    That counts against echoes, hum and distant whales, and not against the loudest sound in the box. `loudness` is each
    frame's or cell's share of the greatest power.
    """
    faint = np.interp(10 * np.log10(loudness + 1e-9), FAINT_DB, (1, 0))
    least, most = limits
    return np.asarray((chances.max(axis=0) - 1) * (least + (most - least) * familiarity(encoding) * faint), np.float32)


def _sweeps(chances: Frames, grid_hz: NDArray[np.float64]) -> NDArray[np.intp]:
    """How many pitches the voice moves from each frame to the next, where it sweeps on over three frames; else 0."""
    peaks = np.where(chances.sum(axis=1) > 0.15, chances.argmax(axis=1), np.nan)
    moves = np.append(np.diff(peaks), np.nan)
    moves[np.abs(moves) * np.log2(grid_hz[1] / grid_hz[0]) > FASTEST_SWEEP_OCTAVES] = np.nan
    beside = np.pad(moves, 1)
    goes_on = (beside[:-2] * moves > moves**2 / 4) | (beside[2:] * moves > moves**2 / 4)
    return np.where(goes_on, moves, 0).astype(np.intp)


def _between_frames(chances: Frames, places: NDArray[np.floating], sweeps: NDArray[np.intp]) -> Frames:
    """The chances between the encoder's frames. In a sweep they slide from one to the next, and elsewhere they fade."""
    before = np.minimum(places.astype(int), len(chances) - 1)
    over, pitches = (places - before)[:, None], np.arange(chances.shape[1])

    def slid(frames: NDArray[np.intp], share: NDArray[np.floating]) -> Frames:
        sources = pitches - np.rint(share * sweeps[before, None]).astype(int)
        return np.asarray(chances[frames[:, None], sources.clip(0, len(pitches) - 1)])

    after = np.minimum(before + 1, len(chances) - 1)
    return np.asarray((1 - over) * slid(before, over) + over * slid(after, over - 1), np.float32)


def _interpolated(rows: Frames, places: NDArray[np.floating]) -> Frames:
    below = np.minimum(places.astype(int), len(rows) - 1)
    over = (places - below).astype(np.float32)[:, None]
    return np.asarray(rows[below] * (1 - over) + rows[np.minimum(below + 1, len(rows) - 1)] * over)
