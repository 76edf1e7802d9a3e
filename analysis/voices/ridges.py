"""How far each cell of a spectrogram stands out from the sea, from clicks and from echoes. Grids are [bin, frame]."""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike, NDArray
from scipy import fft, ndimage

from analysis.clip import Band, Clip, Samples, Span

Grid: TypeAlias = NDArray[np.float32]

RATE = 25_600
HOP = 128
HOP_S = HOP / RATE
CONTEXT_S = 1.5
"""How much is heard on each side of the box, for the noise."""
LEAST_CONTEXT_S = 0.3
NOISE_STEP_S = 0.08
RUMBLE_HZ = 60
DYNAMIC_RANGE_DB = 50
FRAME_RANGE_DB = 40
ECHO_DB, ECHO_DECAY_DB_S = 17, 40
"""How far under an earlier cell of the same frequency an echo lies, and how fast that cell fades."""
CHANCE_DB = 3
"""How far above its mean noise often rises."""
LONGEST_STEADY_CALL_S = 6
HUM_TOP_HZ, HUM_LEVEL = 300, 1000
"""The top of the band of mains hum, and how far above the floor hum may stand there."""
CREST_REACH = 4


@dataclass(frozen=True, eq=False)
class RidgeWindow:
    """A box at the tracker's rate, with the sound before and after it."""

    samples: Samples
    first: int
    """The sample at the centre of the box's first frame."""
    times_s: NDArray[np.float64]
    band: Band


def excerpt(clip: Clip, box: Span, band: Band | None) -> RidgeWindow:
    start_s = max(box[0] - CONTEXT_S, 0)
    heard = np.nan_to_num(clip.between(start_s, box[1] + CONTEXT_S).samples, posinf=0, neginf=0)
    heard = heard - heard.mean()
    samples = Clip(heard / max(float(np.abs(heard).max()), 1e-12), clip.rate).resampled(RATE).samples
    low_hz, high_hz = band or (0, RATE)
    times_s = box[0] + HOP_S * np.arange(int((box[1] - box[0]) / HOP_S + 1e-6) + 1, dtype=np.float64)
    heard_band = max(low_hz, RUMBLE_HZ), min(high_hz, 0.49 * min(clip.rate, RATE))
    return RidgeWindow(samples, round((box[0] - start_s) * RATE), times_s, heard_band)


@dataclass(frozen=True, eq=False)
class Ridges:
    """Each cell's height in decibels over whatever else could explain it, and 0 where it has none."""

    heights_db: Grid
    power: Grid
    bin_hz: float

    def at(self, hz: ArrayLike) -> Grid:
        """The rows nearest to some frequencies. The last row, which lies outside every band, stands for all above."""
        return self.heights_db[self.bins(hz)]

    def loudness(self) -> Grid:
        """Each ridge's share of the loudest one's power."""
        power = self.power * (self.heights_db > 0)
        return np.asarray(power / (power.max() + 1e-30))

    def along(self, hz: NDArray[np.floating]) -> tuple[Grid, Grid]:
        """The height and the power under tracks [..., frame], which are NaN where silent. Noise has neither."""
        cells = self.bins(np.nan_to_num(hz)), np.arange(hz.shape[-1])
        return self.heights_db[cells], self.power[cells] * (self.heights_db[cells] > 0)

    def crests_near(self, hz: NDArray[np.float64]) -> tuple[NDArray[np.float64], Grid]:
        """The exact frequency and the height of the crest beside tracks [..., frame]; no height where there is none."""
        reach = np.arange(-CREST_REACH, CREST_REACH + 1).reshape(-1, *[1] * hz.ndim)
        bins, frames = self.bins(np.nan_to_num(hz) + reach * self.bin_hz), np.arange(hz.shape[-1])
        best = self.power[bins, frames].argmax(axis=0)
        crest = np.clip(np.take_along_axis(bins, best[None], 0)[0], 1, len(self.power) - 2)
        below, top, above = (np.log(self.power[crest + side, frames] + 1e-12) for side in (-1, 0, 1))
        offset = np.clip(0.5 * (below - above) / np.minimum(below - 2 * top + above, -1e-6), -0.5, 0.5)
        return (crest + offset) * self.bin_hz, self.heights_db[crest, frames] * (best % (2 * CREST_REACH) != 0)

    def bins(self, hz: ArrayLike) -> NDArray[np.intp]:
        return np.asarray(np.clip(np.rint(np.divide(hz, self.bin_hz)), 0, len(self.heights_db) - 1), np.intp)


def find_ridges(sound: RidgeWindow, window_s: float, top_hz: float = RATE / 2) -> Ridges:
    size = round(window_s * RATE)
    bin_hz = RATE / (2 * size)
    windows = sliding_window_view(np.pad(sound.samples, (size // 2, size + HOP)), size)
    last = sound.first + (len(sound.times_s) - 1) * HOP
    count = round(top_hz / bin_hz) + 1
    power = power_spectra(windows[sound.first : last + 1 : HOP], 2 * size, count)
    sides = [windows[size // 2 : max(sound.first - size // 2, 0)], windows[last + size // 2 : len(sound.samples)]]
    context = [
        power_spectra(side[:: size // 2], 2 * size, count) for side in sides if len(side) >= LEAST_CONTEXT_S * RATE
    ]
    hz = bin_hz * np.arange(len(power))
    outside = (hz < sound.band[0]) | (hz > min(sound.band[1], top_hz - bin_hz))
    noise = _noise(power, context, size, bin_hz)
    power[outside] = 0
    least = max(float(power.max()) * 10 ** (-DYNAMIC_RANGE_DB / 10), 1e-12)
    noise = np.maximum(noise, least)[:, None]
    level_db = 10 * np.log10(np.maximum(ndimage.uniform_filter1d(power, 3, axis=1) / noise, 0.5))
    heights_db = np.maximum(level_db - _floor_db(level_db) - CHANCE_DB, 0)
    heights_db[outside] = 0
    return Ridges(heights_db, power, bin_hz)


def power_spectra(windows: Grid, size: int, bins: int | None = None) -> Grid:
    spectra = fft.rfft(windows * np.hanning(windows.shape[1]).astype(np.float32), size)[:, :bins]
    return np.ascontiguousarray((spectra.real**2 + spectra.imag**2).T)


def _steps(power: Grid, frames: int) -> Grid:
    frames = min(max(frames, 1), power.shape[1])
    return np.asarray(power[:, : power.shape[1] // frames * frames].reshape(len(power), -1, frames).mean(axis=2))


def _noise(power: Grid, context: list[Grid], size: int, bin_hz: float) -> Grid:
    """The background's mean power in each bin: a smooth floor, and the lines of boats and hum that stand on it."""
    in_box = _steps(power, round(NOISE_STEP_S / HOP_S))
    around = [_steps(side, round(NOISE_STEP_S * RATE / (size // 2))) for side in context]
    steps = np.sort(np.hstack([in_box, *around]), axis=1)
    quiet = steps[:, steps.shape[1] // 4]
    width = max(round(600 / bin_hz), 21) | 1
    floor = 1.35 * ndimage.median_filter(quiet, width, mode="mirror")
    if around:
        # A neighbour's call, or this call's echo, lies on one side only.
        lines = 1.3 * np.min([np.median(side, axis=1) for side in around], axis=0)
        return np.asarray(np.maximum(floor, np.minimum(lines, 2 * quiet)))
    # A warble passes through every step, so the background is also sought between its passes.
    between = np.sort(power[:, ::4], axis=1)[:, power.shape[1] // 20] / -np.log(0.8)
    floor = np.minimum(floor, 1.5 * ndimage.median_filter(between, width, mode="mirror"))
    lines = np.minimum(2.5 * steps[:, steps.shape[1] // 20], 2 * between)
    if power.shape[1] * HOP_S < LONGEST_STEADY_CALL_S and _is_the_call(lines, steps.mean(axis=1), floor, bin_hz):
        return np.asarray(floor)
    return np.asarray(np.maximum(floor, lines))


def _is_the_call(lines: Grid, spectrum: Grid, floor: Grid, bin_hz: float) -> bool:
    """Whether steady lines make up most of what stands out in a box. With no context, they are then the call itself."""
    least = np.where(bin_hz * np.arange(len(floor)) < HUM_TOP_HZ, HUM_LEVEL, 3) * floor + 1e-5 * spectrum.max() + 1e-12
    steady, everything = (np.maximum(part / least - 1, 0).sum() for part in (lines, spectrum))
    return bool(steady > 0.5 * everything)


def _floor_db(level_db: Grid) -> Grid:
    """What explains a cell if it is no ridge: the noise, a broadband sound, a louder cell's leakage, or an echo."""
    broadband = ndimage.uniform_filter1d(level_db, 41, axis=0, mode="mirror")
    fade = np.arange(level_db.shape[1], dtype=np.float32) * np.float32(ECHO_DECAY_DB_S * HOP_S)
    echo = np.maximum.accumulate(level_db + fade, axis=1) - fade - ECHO_DB
    leakage = np.maximum(level_db.max(axis=0) - FRAME_RANGE_DB, 0)
    return np.asarray(np.maximum(np.maximum(broadband, echo), leakage))
