"""A call's measurements: those of its contours, and those of its original sound."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from scipy import fft, ndimage

from analysis.clip import Band, Clip, Span
from analysis.contour import Contour
from analysis.spectrogram.levels import band_levels
from analysis.voices.ridges import CONTEXT_S, LEAST_CONTEXT_S, RUMBLE_HZ, Grid, power_spectra
from analysis.voices.voices import Voices

WINDOW_S = 0.024
MOST_FRAMES = 4000
ENERGY_BOUNDS = (0.05, 0.95)
OVER_NOISE = 5
"""The multiple of the background's power at which a cell, with its neighbours in time, belongs to the call."""
DYNAMIC_RANGE = 1e-9


@dataclass(frozen=True)
class VoiceMeasurements:
    duration_s: float
    start_hz: float
    end_hz: float
    lowest_hz: float
    highest_hz: float


@dataclass(frozen=True)
class ContourMeasurements:
    """What a call's contours measure.

    `duration_s` runs from the first sounding frame of either voice to the last. What is silent is None.
    """

    duration_s: float | None
    low: VoiceMeasurements | None
    high: VoiceMeasurements | None


@dataclass(frozen=True)
class SoundMeasurements:
    """Measurements of the energy that stands above the background. Times are the clip's."""

    peak_hz: float
    time_5_s: float
    time_95_s: float
    frequency_5_hz: float
    frequency_95_hz: float
    snr_db: float
    """The call's power over the background's, within the band and between the two times."""
    rms_dbfs: float
    """The level of all the sound in the box, background included."""
    peak_dbfs: float


def measure_contours(voices: Voices) -> ContourMeasurements:
    """Measure both voices of a call.

    >>> measure_contours(Voices.from_points(low=[[1, 700], [1.5, 900], [2, 800]])).low
    VoiceMeasurements(duration_s=1.0, start_hz=700.0, end_hz=800.0, lowest_hz=700.0, highest_hz=900.0)
    """
    times_s = np.concatenate([voices.low.times_s, voices.high.times_s])
    duration_s = round(float(np.ptp(times_s)), 4) if len(times_s) else None
    return ContourMeasurements(duration_s, _measure_voice(voices.low), _measure_voice(voices.high))


def _measure_voice(contour: Contour) -> VoiceMeasurements | None:
    if not len(contour):
        return None
    hz = contour.frequencies_hz
    frequencies_hz = (round(float(value), 1) for value in (hz[0], hz[-1], hz.min(), hz.max()))
    return VoiceMeasurements(round(float(np.ptp(contour.times_s)), 4), *frequencies_hz)


def measure_sound(clip: Clip, box: Span | None = None, band: Band | None = None) -> SoundMeasurements | None:
    """Measure what stands above the background in a box, or None if nothing does.

    The sound round it is the background.
    """
    start_s, end_s = (max(box[0], 0), min(box[1], clip.duration_s)) if box else (0, clip.duration_s)
    size = fft.next_fast_len(round(WINDOW_S * clip.rate), real=True)
    hz = fft.rfftfreq(size, 1 / clip.rate)
    low_hz, high_hz = band or (0, clip.rate)
    heard = (hz >= max(low_hz, RUMBLE_HZ)) & (hz <= high_hz)
    inside = clip.between(start_s, end_s)
    if len(inside.samples) < size or not heard.any():
        return None
    power, hop = _spectrogram(inside, size)
    sides = clip.between(start_s - CONTEXT_S, start_s), clip.between(end_s, end_s + CONTEXT_S)
    context = [_spectrogram(side, size)[0] for side in sides if side.duration_s >= LEAST_CONTEXT_S]
    noise = _background(power, context)[heard, None] + DYNAMIC_RANGE * power.max()
    power, hz = power[heard], hz[heard]
    energy = np.maximum(power - noise, 0) * (ndimage.uniform_filter1d(power, 7, axis=1) > OVER_NOISE * noise)
    if not energy.any():
        return None
    times_s = start_s + (size / 2 + hop * np.arange(power.shape[1], dtype=np.float64)) / clip.rate
    first_s, last_s = _bounds(energy.sum(axis=0), times_s, hop / clip.rate)
    during = np.abs(times_s - (first_s + last_s) / 2) <= (last_s - first_s + hop / clip.rate) / 2
    spectrum = energy.sum(axis=1)
    lowest_hz, highest_hz = _bounds(spectrum, hz, clip.rate / size)
    snr = max(power[:, during].sum() / (noise.sum() * during.sum()) - 1, energy[:, during].mean() / noise.mean(), 1e-6)
    return SoundMeasurements(
        round(_peak_hz(spectrum, hz, clip.rate / size), 1),
        round(first_s, 4),
        round(last_s, 4),
        round(lowest_hz, 1),
        round(highest_hz, 1),
        round(float(10 * np.log10(snr)), 1),
        *(round(level, 1) for level in band_levels(inside, band)),
    )


def _spectrogram(clip: Clip, size: int) -> tuple[Grid, int]:
    samples = np.nan_to_num(clip.samples, posinf=0, neginf=0)
    hop = max(size // 4, len(samples) // MOST_FRAMES)
    return power_spectra(sliding_window_view(samples - samples.mean(), size)[::hop], size), hop


def _background(power: Grid, context: list[Grid]) -> Grid:
    """Each bin's mean power with no call. Noise power is exponential, so its mean follows from any quantile."""
    if context:
        return np.asarray(np.median(np.hstack(context), axis=1) / np.log(2), np.float32)
    # With no context, a steady line may be the call, so the background is what lies between the lines.
    quiet = np.quantile(power, 0.25, axis=1) / -np.log(0.75)
    return np.asarray(ndimage.median_filter(quiet, 15, mode="nearest"), np.float32)


def _bounds(energy: Grid, centres: NDArray[np.float64], step: float) -> tuple[float, float]:
    edges = np.append(centres - step / 2, centres[-1] + step / 2)
    running = np.append(0, np.cumsum(energy, dtype=np.float64))
    first, last = np.interp(np.multiply(ENERGY_BOUNDS, running[-1]), running, edges)
    return float(first), float(last)


def _peak_hz(spectrum: Grid, hz: NDArray[np.float64], step_hz: float) -> float:
    """The centre of the energy round the strongest bin."""
    near = np.abs(hz - hz[spectrum.argmax()]) < 1.5 * step_hz
    return float(np.average(hz[near], weights=spectrum[near]))
