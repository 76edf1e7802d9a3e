"""What else a hydrophone hears, and calls mixed into it at a known signal-to-noise ratio."""

import numpy as np
from scipy import fft

from analysis.clip import Band, Clip, Samples
from analysis.simulation.voices import Signal

SEA_RMS = 0.006
MAINS_HZ = 60
ENGINE_HARMONICS = 14


def simulate_noise(
    duration_s: float,
    rng: np.random.Generator,
    rate: int = 44100,
    *,
    boat_db: float | None = -6.0,
    hum_db: float | None = -16.0,
    click_trains_per_minute: float = 6.0,
    gain_steps: int = 0,
) -> Clip:
    """The sea, with a boat, mains hum, echolocation and steps in the recorder's gain.

    Levels are beside the sea's; None leaves a source out.
    """
    length = round(duration_s * rate)
    if length == 0:
        return Clip(np.zeros(0, np.float32), rate)
    noise = _rumble(length, rate, rng, corner_hz=350, slope=0.8) * _drift(length, rate, rng, every_s=3, by_db=0.6)
    if boat_db is not None:
        noise += 10 ** (boat_db / 20) * _boat(length, rate, rng)
    if hum_db is not None:
        noise += 10 ** (hum_db / 20) * _tones(MAINS_HZ, np.array([1, 0.3, 0.6, 0.1, 0.3]), length, rate, rng)
    for _ in range(rng.poisson(click_trains_per_minute * duration_s / 60)):
        _add_click_train(noise, rate, rng)
    for number, at in enumerate(np.sort(rng.uniform(0.1, 0.9, gain_steps))):
        noise[round(at * length) :] *= 10 ** ((-1) ** number * rng.uniform(5, 10) / 20)
    return Clip((SEA_RMS * noise).astype(np.float32), rate)


def mix(call_clip: Clip, noise_clip: Clip, snr_db: float, at_s: float, band: Band | None = None) -> Clip:
    """The noise with the call added at `at_s`; see `place` for what `snr_db` means."""
    return Clip(noise_clip.samples + place(call_clip, noise_clip, snr_db, at_s, band).samples, noise_clip.rate)


def place(call_clip: Clip, noise_clip: Clip, snr_db: float, at_s: float, band: Band | None = None) -> Clip:
    """The call alone, as it is in the mix: at the noise's rate and length, and cut off where the noise ends.

    `snr_db` compares the two within `band`, over the stretch that holds the middle 99% of the call's energy. Where
    either is silent there is no ratio, and the call keeps its level.
    """
    rate = noise_clip.rate
    start = round(at_s * rate)
    noise = noise_clip.samples[max(start, 0) :]
    call = call_clip.resampled(rate).samples[max(-start, 0) :][: len(noise)]
    placed = np.zeros_like(noise_clip.samples)
    if len(call):
        energy = np.cumsum(np.square(call, dtype=np.float64))
        first, last = np.searchsorted(energy, (0.005 * energy[-1], 0.995 * energy[-1]))
        call_energy, noise_energy = (_energy(part[first : last + 1], rate, band) for part in (call, noise))
        gain = 10 ** (snr_db / 20) * np.sqrt(noise_energy / call_energy) if call_energy and noise_energy else 1
        placed[max(start, 0) :][: len(call)] = gain * call
    return Clip(placed, rate)


def _energy(samples: Samples, rate: int, band: Band | None) -> float:
    low_hz, high_hz = band or (0, rate / 2)
    size = fft.next_fast_len(len(samples), real=True)
    hz = fft.rfftfreq(size, 1 / rate)
    spectrum = fft.rfft(samples - samples.mean(dtype=np.float64), size)
    return float(np.sum(np.abs(spectrum[(hz >= low_hz) & (hz <= high_hz)]) ** 2))


def _rumble(length: int, rate: int, rng: np.random.Generator, corner_hz: float, slope: float) -> Samples:
    """Unit noise whose amplitude falls as frequency ** -slope above a corner. Wind noise falls 5 dB an octave."""
    size = fft.next_fast_len(max(length, 256), real=True)
    hz = fft.rfftfreq(size, 1 / rate).astype(np.float32)
    gain = hz / (hz + 40) * (1 + (hz / corner_hz) ** 2) ** (-slope / 2)
    noise = fft.irfft(rng.standard_normal(2 * len(hz), np.float32).view(np.complex64) * gain, size)
    return np.asarray(noise[:length] / noise.std())


def _drift(length: int, rate: int, rng: np.random.Generator, every_s: float, by_db: float) -> Samples:
    """A gain that wanders round 1."""
    step = round(every_s * rate)
    knots = 10 ** (rng.normal(0, by_db, length // step + 2) / 20)
    return np.interp(np.arange(length), np.arange(len(knots)) * step, knots).astype(np.float32)


def _tones(base_hz: float, levels: Signal, length: int, rate: int, rng: np.random.Generator) -> Samples:
    """Steady harmonics of unit power. One second is made and repeated, so `base_hz` is rounded to whole hertz."""
    hz = round(base_hz) * np.arange(1, len(levels) + 1)
    spectrum = np.zeros(rate // 2 + 1, complex)
    audible = hz < rate / 2
    spectrum[hz[audible]] = (levels * np.exp(2j * np.pi * rng.random(len(levels))))[audible]
    second = fft.irfft(spectrum, rate)
    return np.resize((second / second.std()).astype(np.float32), length)


def _boat(length: int, rate: int, rng: np.random.Generator) -> Samples:
    """Cavitation that throbs with the propeller's blades, the engine's harmonics, and the whine of its gears."""
    throb = 1 + 0.15 * _tones(rng.uniform(7, 16), np.ones(1), length, rate, rng)
    boat = _rumble(length, rate, rng, corner_hz=600, slope=1.1) * throb
    levels = rng.random(ENGINE_HARMONICS) ** 2 / np.sqrt(np.arange(1, ENGINE_HARMONICS + 1))
    boat += 0.5 * _tones(rng.uniform(70, 130), levels, length, rate, rng)
    boat += 0.1 * _tones(rng.uniform(0.6, 1) * min(3000, 0.4 * rate), np.ones(1), length, rate, rng)
    return np.asarray(0.9 * boat * _drift(length, rate, rng, every_s=8, by_db=2), np.float32)


def _add_click_train(noise: Samples, rate: int, rng: np.random.Generator) -> None:
    """Echolocation: 4 to 12 clicks a second, swelling and fading as the whale's beam sweeps past."""
    count = int(rng.integers(8, 30))
    intervals_s = np.linspace(rng.uniform(0.085, 0.25), rng.uniform(0.085, 0.25), count) * rng.normal(1, 0.04, count)
    starts = rng.integers(len(noise)) + (np.cumsum(intervals_s) * rate).astype(int)
    levels = rng.uniform(6, 16) * np.hanning(count + 2)[1:-1] * rng.lognormal(0, 0.25, count)
    times_s = np.arange(round(0.006 * rate)) / rate
    centre_hz = min(rng.uniform(9000, 15000), 0.35 * rate)
    pulse = np.cos(2 * np.pi * centre_hz * times_s) * np.exp(-times_s * centre_hz * 1.2)
    for start, level in zip(starts, levels, strict=True):
        scatter = np.diff(rng.normal(size=len(times_s) + 1)) * np.exp(-times_s / 0.0012)
        stretch = noise[start : start + len(pulse)]
        stretch += (level * (pulse + 0.12 * scatter))[: len(stretch)]
