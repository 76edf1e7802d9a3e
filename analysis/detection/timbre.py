"""What a box sounds like: its pitch, the spacing and steadiness of its harmonics, and where its energy lies."""

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import fft

from analysis.detection.evidence import HZ, Evidence
from analysis.detection.whitening import BIN_HZ, BINS, FRAME_S, Grid, frames

NOISE_LOUDNESS = 1.2
"""What a whitened cell of noise seldom passes, as the logarithm of 1 + its power."""
LOUDEST = 4.0
PITCHES_HZ = np.geomspace(70, 9000, 169)
"""Quarter tones, from a man's voice to a dolphin's whistle."""
PITCH_BANDS = 12
LEAP_OCTAVES = 0.2
BAND_STARTS = np.searchsorted(HZ, (60, 170, 300, 450, 650, 900, 1300, 1900, 2800, 4000, 5600, 7600))
LOW_BINS = 128
"""The bins up to 2.8 kHz, under which lie most of a voice and of a humpback's song."""
RIPPLE_STARTS = np.unique(np.geomspace(5, 200, 11).astype(int))
"""The bands of spectral ripple, in cycles across 11 kHz: harmonics from 2.2 kHz down to 55 Hz apart."""
LAGS = (1, 3, 8, 20)
FLOOR_S = 4.0


def _sieves() -> Grid:
    """A column for each pitch, which credits its harmonics and debits what lies between, as Camacho's SWIPE does."""
    harmonic = HZ[:, None] / PITCHES_HZ
    sieves = np.cos(2 * np.pi * harmonic) * (harmonic > 0.25) / np.sqrt(np.maximum(harmonic, 1))
    sieves = np.where(sieves > 0, sieves**3 * np.maximum(harmonic, 1), 0.65 * sieves)
    return np.asarray(sieves / np.linalg.norm(sieves, axis=0) ** 0.7, np.float32)


_SIEVES = _sieves()


def traits(evidence: Evidence, call: slice) -> NDArray[np.float64]:
    lines = np.zeros((call.stop - call.start, BINS), np.float32)
    heard = evidence.whitened[call]
    lines[:, : heard.shape[1]] = np.log1p(heard).clip(NOISE_LOUDNESS, LOUDEST) - NOISE_LOUDNESS
    cells = evidence.cells[call]
    weights = np.sqrt(cells.sum(axis=1)) + 1e-3
    weights /= weights.sum()
    parts: list[ArrayLike] = [
        np.log(np.add.reduceat(weights @ lines, BAND_STARTS) / np.diff(BAND_STARTS, append=BINS) + 0.03),
        _pitch(lines * (0.4 + (cells > 0).astype(np.float32)), weights),
        _ripple(lines[:, :LOW_BINS], weights),
        _ripple(lines[:, LOW_BINS:], weights),
        _steadiness(lines),
        _envelope(cells.sum(axis=1)),
        _spread_hz(cells.sum(axis=0)),
        _energy(evidence, call),
    ]
    return np.hstack(parts, dtype=np.float64)


def _pitch(lines: Grid, weights: Grid) -> NDArray[np.float64]:
    fits = lines @ _SIEVES
    fits[1:-1] += (fits[:-2] + fits[2:]) / 2
    best, clearness = fits.argmax(axis=1), fits.max(axis=1).clip(0)
    votes = weights * clearness + 1e-6
    votes /= votes.sum()
    octaves = np.log2(PITCHES_HZ[best])
    middle = votes @ octaves
    steps, pairs = np.diff(octaves), np.minimum(votes[1:], votes[:-1])
    gliding = pairs * (np.abs(steps) < LEAP_OCTAVES)
    glides = np.array([steps, np.abs(steps), steps == 0]) @ gliding / (gliding.sum() + 1e-6)
    shares = np.bincount(best * PITCH_BANDS // len(PITCHES_HZ), votes, PITCH_BANDS)
    whole = [middle, np.sqrt(votes @ (octaves - middle) ** 2), np.log(weights @ clearness + 0.1), gliding.sum()]
    return np.hstack([np.sqrt(shares), whole, glides])


def _ripple(lines: Grid, weights: Grid) -> NDArray[np.float64]:
    power = weights @ np.abs(fft.rfft(lines - lines.mean(axis=1, keepdims=True), 512)) ** 2
    bands = np.log(np.add.reduceat(power, RIPPLE_STARTS)[:-1] / np.diff(RIPPLE_STARTS) + 1)
    return np.asarray(bands - bands.mean(), np.float64)


def _steadiness(lines: Grid) -> list[float]:
    centred = lines - lines.mean(axis=1, keepdims=True)
    total = float(np.vdot(centred, centred)) + 1e-3
    return [float(np.vdot(centred[lag:], centred[:-lag])) / total for lag in LAGS]


def _envelope(strength: Grid) -> list[float]:
    shares, places = (strength + 1e-6) / (strength + 1e-6).sum(), np.linspace(0, 1, len(strength))
    relative = np.sqrt(shares / shares.max())
    onsets = np.maximum(np.diff(relative), 0).sum()
    return [shares @ places, places[shares.argmax()], relative.mean(), np.log1p(onsets / (len(strength) * FRAME_S))]


def _spread_hz(amounts: Grid) -> NDArray[np.float64]:
    running = np.cumsum(amounts + 1e-30, dtype=np.float64)
    return np.asarray(np.log(np.searchsorted(running, running[-1] * np.array([0.05, 0.5, 0.95])) * BIN_HZ + 100))


def _energy(evidence: Evidence, call: slice) -> NDArray[np.float64]:
    """Where the sound adds most to the sea, in power and in proportion."""
    recorded, reach = evidence.whitened.shape[1], frames(FLOOR_S)
    around = evidence.power[max(call.start - reach, 0) : call.stop + reach, :recorded]
    around = np.sort(around[:: max(len(around) // 48, 1)], axis=0)
    floor = 3 * around[len(around) // 3]
    added = np.maximum(evidence.power[call, :recorded].mean(axis=0) - 1.5 * floor, 0) * (HZ[:recorded] > 100)
    return np.hstack([_spread_hz(added / floor.max()), _spread_hz(np.sqrt(added / floor))])
