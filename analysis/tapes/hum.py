"""A tape's speed, from the mains hum that was recorded with its sound.

Mains is 50 or 60 Hz to within a few parts in ten thousand, so hum at 61.8 Hz means that the tape plays 3% fast. An
engine makes lines too. Hum is told from them by having odd harmonics, nothing between its harmonics, and a pitch and
level that hold for the whole stretch.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import fft, ndimage, signal

from analysis.clip import Clip, Span

MAINS_HZ = (50, 60)
MOST_OFF = 0.07
"""How far from its right speed a tape may be. At 9%, fast 50 Hz hum and slow 60 Hz hum would be the same."""
WINDOW_S = 4.0
FEWEST_WINDOWS, MOST_WINDOWS = 6, 40

_RATE, _PADDING, _HARMONICS = 1600, 8, 9
_BIN_HZ = 1 / (WINDOW_S * _PADDING)
_FLOOR_HZ = 12
# Wow puts sidebands this near to a line.
_SIDEBANDS_HZ = 5
_SAME_PITCH = 0.0012
_MOST_PITCH_SPREAD, _MOST_LEVEL_SPREAD_DB = 0.003, 0.8
# A propeller's blades or an engine's cylinders multiply the rate of its shaft by one of these.
_ENGINE_ORDERS = range(2, 9)

Spectra = NDArray[np.float64]


@dataclass(frozen=True)
class Hum:
    mains_hz: int
    heard_hz: float
    harmonics: tuple[int, ...]
    """Those that stand clear of the noise. The fundamental is 1."""

    @property
    def speed(self) -> float:
        """How many times as high, and as fast, as it was recorded the sound plays."""
        return self.heard_hz / self.mains_hz


@dataclass(frozen=True)
class _Line:
    hz: float
    above_noise: float
    """As a ratio of powers."""


def windows_to_hear(span: Span) -> list[Span]:
    """The windows that `find_hum` needs, spread evenly over a span. There are none if it is too short to tell.

    >>> len(windows_to_hear((0, 2700))), windows_to_hear((100, 114))[:2], windows_to_hear((0, 10))
    (40, [(100.0, 104.0), (102.0, 106.0)], [])
    """
    start_s, end_s = span
    count = min(int((end_s - start_s) / (WINDOW_S / 2)) - 1, MOST_WINDOWS)
    starts_s = np.linspace(start_s, end_s - WINDOW_S, count).tolist() if count >= FEWEST_WINDOWS else []
    return [(each, each + WINDOW_S) for each in starts_s]


def find_hum(windows: Iterable[Clip]) -> Hum | None:
    """The mains hum in the sound of `windows_to_hear`, or None if there is none or it could be something else."""
    spectra = np.array([_spectrum(window) for window in windows])
    if len(spectra) < FEWEST_WINDOWS:
        return None
    # The median leaves out calls, voices and whatever else is there for less than half of the time.
    typical = np.median(spectra, axis=0)
    coarse = ndimage.median_filter(typical[::_PADDING], round(_FLOOR_HZ * WINDOW_S), mode="mirror")
    floor = np.interp(np.arange(len(typical)), np.arange(len(coarse)) * _PADDING, coarse) + 1e-30
    lines = _lines(typical / floor, len(spectra))
    found = [hum for hum in _series(lines) if not _is_engine(hum, lines) and _is_steady(hum, spectra / floor)]
    return found[0] if len(found) == 1 else None


def _spectrum(window: Clip) -> Spectra:
    length = round(WINDOW_S * _RATE)
    samples = np.resize(np.nan_to_num(window.resampled(_RATE).samples), length).astype(np.float64)
    return np.asarray(np.abs(fft.rfft((samples - samples.mean()) * np.hanning(length), length * _PADDING)) ** 2)


def _lines(above_noise: Spectra, windows: int) -> list[_Line]:
    """The peaks that noise alone would not make, each the highest of its neighbourhood."""
    least = 1 + 14 / math.sqrt(windows)
    peaks, _ = signal.find_peaks(above_noise, height=least, distance=round(0.8 / _BIN_HZ))
    lines = [_Line(peak * _BIN_HZ, above_noise[peak]) for peak in peaks.tolist()]
    return [line for line in lines if not any(_is_sideband(line, other) for other in lines)]


def _is_sideband(line: _Line, of: _Line) -> bool:
    return abs(line.hz - of.hz) < _SIDEBANDS_HZ and of.above_noise > 10 * line.above_noise


def _line_at(hz: float, lines: list[_Line]) -> _Line | None:
    near = [line for line in lines if abs(line.hz - hz) <= 2 * _BIN_HZ + _SAME_PITCH * hz]
    return max(near, key=lambda line: line.above_noise, default=None)


def _series(lines: list[_Line]) -> list[Hum]:
    """Each series of harmonics that could be mains. They start low, and their numbers have no common factor."""
    found = []
    for line in lines:
        for number, mains_hz in ((number, mains_hz) for number in (1, 2, 3) for mains_hz in MAINS_HZ):
            if abs(line.hz / number / mains_hz - 1) > MOST_OFF:
                continue
            heard = {k: each for k in range(1, _HARMONICS + 1) if (each := _line_at(k * line.hz / number, lines))}
            # Without its fundamental, two lines of different engines could pass for a series.
            if len(heard) >= (2 if 1 in heard else 3) and math.gcd(*heard) == 1 and min(heard.keys() - {1}) <= 5:
                weights = [k * min(each.above_noise, 30) for k, each in heard.items()]
                heard_hz = float(np.average([each.hz / k for k, each in heard.items()], weights=weights))
                found.append(Hum(mains_hz, heard_hz, tuple(heard)))
    distinct: list[Hum] = []
    for hum in sorted(found, key=lambda hum: -len(hum.harmonics)):
        # Series this near to a fuller one are made of its sidebands.
        if not any(abs(hum.heard_hz / other.heard_hz - 1) < 0.006 for other in distinct):
            distinct.append(hum)
    return distinct


def _is_engine(hum: Hum, lines: list[_Line]) -> bool:
    """Whether the series is only part of a closer one."""
    for order in _ENGINE_ORDERS:
        between = [k for k in range(1, order * max(*hum.harmonics, 4)) if math.gcd(k, order) == 1]
        if sum(_line_at(k * hum.heard_hz / order, lines) is not None for k in between) >= max(len(between) / 4, 2):
            return True
    return False


def _is_steady(hum: Hum, above_noise: Spectra) -> bool:
    """Whether its pitch and its level vary between windows by little more than the noise makes them."""
    ratios = 1 + np.linspace(-0.01, 0.01, 81)
    bins = np.rint(np.outer(hum.harmonics, ratios) * hum.heard_hz / _BIN_HZ).astype(int)
    power = above_noise[:, bins].sum(axis=1)
    peaks = power.max(axis=1)
    by_noise_db = 10 * math.log10(1 + math.sqrt(2 / np.median(peaks)))
    pitch_spread, level_spread_db = _spread(ratios[power.argmax(axis=1)]), _spread(10 * np.log10(peaks + 1e-30))
    return pitch_spread <= _MOST_PITCH_SPREAD and level_spread_db <= math.hypot(_MOST_LEVEL_SPREAD_DB, by_noise_db)


def _spread(values: NDArray[np.float64]) -> float:
    """A standard deviation that a few wild values do not move."""
    return float(1.48 * np.median(np.abs(values - np.median(values))))
