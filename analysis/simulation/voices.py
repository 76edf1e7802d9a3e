"""The sound and the true contour of one voice."""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import fft
from scipy.interpolate import PchipInterpolator

from analysis.contour import Contour
from analysis.simulation.repertoire import SimulatedSubunit

Signal: TypeAlias = NDArray[np.float64]

CONTOUR_STEP_S = 0.005
ATTACK_S = 0.012
RELEASE_S = 0.025
TOP_HARMONIC_HZ = 22_000
WHISTLE = ((1, 1.0), (2, 0.12), (3, 0.02))
"""A high voice's harmonics and their amplitudes."""
FORMANT_OCTAVES = 0.45
"""A formant's standard deviation."""
DISPERSION_S = 0.002
"""How long a pulse lasts: its highest frequencies arrive this much after its lowest."""


def voice_contour(subunits: Sequence[SimulatedSubunit]) -> Contour:
    """The pulse rate every 5 ms while the voice sounds."""
    times_s = np.arange(0, subunits[-1].end_s if subunits else 0, CONTOUR_STEP_S, dtype=np.float64)
    frequencies_hz = np.zeros_like(times_s)
    for subunit in subunits:
        inside = (times_s >= subunit.start_s) & (times_s < subunit.end_s)
        frequencies_hz[inside] = pulse_rate(subunit, times_s[inside])
    sounding = frequencies_hz > 0
    return Contour(times_s[sounding], frequencies_hz[sounding], np.ones(sounding.sum()))


def voice_sound(
    subunits: Sequence[SimulatedSubunit],
    formants_hz: Sequence[float],
    fundamental_db: float,
    length: int,
    rate: int,
    rng: np.random.Generator,
) -> Signal:
    """`length` samples in which each subunit has its own level. With no formants, the voice is a whistle."""
    sound = np.zeros(length)
    for subunit in subunits:
        start, end = round(subunit.start_s * rate), min(round(subunit.end_s * rate), length)
        times_s = np.arange(start, end) / rate
        pulse_rate_hz = pulse_rate(subunit, times_s)
        phase = 2 * np.pi * np.cumsum(pulse_rate_hz) / rate
        harmonics = min(TOP_HARMONIC_HZ, 0.48 * rate) / pulse_rate_hz
        if formants_hz:
            source = _resonate(_pulse_train(phase, harmonics, fundamental_db), formants_hz, rate)
        else:
            partials = [level * np.clip(harmonics - k, 0, 0.1) * np.sin(k * phase) for k, level in WHISTLE]
            source = np.sum(partials, axis=0)
        loudness = np.sqrt(np.mean(source**2)) + 1e-6
        sound[start:end] += source / loudness * 10 ** (subunit.level_db / 20) * _envelope(subunit, times_s, rng)
    return sound


def pulse_rate(subunit: SimulatedSubunit, times_s: Signal) -> Signal:
    knot_times_s = np.linspace(subunit.start_s, subunit.end_s, len(subunit.knots_hz))
    return np.asarray(np.exp(PchipInterpolator(knot_times_s, np.log(subunit.knots_hz))(times_s)))


def _pulse_train(phase: Signal, harmonics: Signal, fundamental_db: float) -> Signal:
    """Equal harmonics, summed in closed form. The top one fades in and out as the rate moves, so nothing aliases."""
    whole = np.maximum(np.floor(harmonics) - 1, 0)
    half_turn = np.sin(phase / 2)
    on_pulse = np.abs(half_turn) < 1e-6
    train = np.where(on_pulse, whole, np.sin((whole + 0.5) * phase) / (2 * np.where(on_pulse, 1, half_turn)) - 0.5)
    train += np.clip(harmonics - whole - 1, 0, 1) * np.cos((whole + 1) * phase)
    train -= np.clip(harmonics - 1, 0, 1) * (1 - 10 ** (fundamental_db / 20)) * np.cos(phase)
    return np.asarray(train / np.sqrt(harmonics))


def _resonate(source: Signal, formants_hz: Sequence[float], rate: int) -> Signal:
    size = fft.next_fast_len(len(source) + round(4 * DISPERSION_S * rate), real=True)
    hz = np.maximum(fft.rfftfreq(size, 1 / rate), 1)
    gain = 0.3 / (1 + (hz / 4500) ** 2.5) / (1 + (450 / hz) ** 2)
    for order, formant_hz in enumerate(formants_hz):
        gain += 0.4**order * np.exp(-0.5 * (np.log2(hz / formant_hz) / FORMANT_OCTAVES * (1 + 0.5 * order)) ** 2)
    delay = np.exp(-1j * np.pi * DISPERSION_S * hz**2 / 10_000)
    return np.asarray(fft.irfft(fft.rfft(source, size) * gain * delay, size)[: len(source)])


def _envelope(subunit: SimulatedSubunit, times_s: Signal, rng: np.random.Generator) -> Signal:
    edges = np.minimum((times_s - subunit.start_s) / ATTACK_S, (subunit.end_s - times_s) / RELEASE_S)
    knot_times_s = np.linspace(subunit.start_s, subunit.end_s, 9)
    swell_db = np.interp(times_s, knot_times_s, rng.normal((-4, -1, 0, 0, 0, 0, 0, -1, -4), 1.2))
    return np.asarray(np.sin(np.pi / 2 * np.clip(edges, 0, 1)) ** 2 * 10 ** (swell_db / 20))
