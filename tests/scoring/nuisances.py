"""Simulated noise that is meant to fool a call detector, with no call in it."""

from collections.abc import Callable

import numpy as np
from scipy import signal

from analysis.clip import Clip
from analysis.simulation.noise import SEA_RMS, simulate_noise
from analysis.simulation.voices import Signal

Nuisance = Callable[[Signal, int, np.random.Generator], Signal]
"""Given the time of each sample and the rate, a sound whose level is beside the sea's."""


def _wander(times_s: Signal, every_s: float, rng: np.random.Generator) -> Signal:
    knots_s = np.arange(0, times_s[-1] + 2 * every_s, every_s)
    return np.asarray(np.interp(times_s, knots_s, rng.normal(size=len(knots_s))))


def _harmonics(hz: Signal, count: int, rate: int, rng: np.random.Generator) -> Signal:
    phase = 2 * np.pi * np.cumsum(hz) / rate
    numbers = [number for number in range(1, count + 1) if number * hz.max() < rate / 2]
    return np.asarray(sum(rng.uniform(0.2, 1) / number**0.5 * np.sin(number * phase) for number in numbers))


def engine_starting(times_s: Signal, rate: int, rng: np.random.Generator) -> Signal:
    start_s = rng.uniform(0.1, 0.5) * times_s[-1]
    running = (times_s > start_s) & (times_s < start_s + rng.uniform(6, 20))
    gain = rng.uniform(0.2, 3) * running
    return np.asarray(gain * _harmonics(np.full(len(times_s), rng.uniform(150, 900)), 8, rate, rng))


def drifting_whine(times_s: Signal, rate: int, rng: np.random.Generator) -> Signal:
    hz = rng.uniform(400, 1500) * (1 + 0.01 * _wander(times_s, 5, rng))
    return rng.uniform(0.1, 2) * _harmonics(hz, 4, rate, rng)


def fading_whine(times_s: Signal, rate: int, rng: np.random.Generator) -> Signal:
    gain = rng.uniform(0.1, 1) * 10 ** (4 * _wander(times_s, 1.5, rng) / 20)
    return np.asarray(gain * _harmonics(np.full(len(times_s), rng.uniform(400, 1500)), 5, rate, rng))


def tape_hum(times_s: Signal, rate: int, rng: np.random.Generator) -> Signal:
    """A buzzing mains hum under a cassette's wow."""
    hz = rng.choice((50, 60)) * (1 + 0.003 * np.sin(2 * np.pi * rng.uniform(0.5, 3) * times_s))
    return rng.uniform(0.5, 4) * _harmonics(hz, 30, rate, rng)


def _struck(times_s: Signal, per_s: float, sound: Signal, rate: int, rng: np.random.Generator) -> Signal:
    blows = (rng.random(len(times_s)) < per_s / rate) * rng.lognormal(0, 0.7, len(times_s))
    return np.asarray(signal.oaconvolve(blows, sound)[: len(times_s)])


def shrimp(times_s: Signal, rate: int, rng: np.random.Generator) -> Signal:
    snap = np.exp(-np.arange(6) / 1.5) * np.cos(np.arange(6) * 1.5)
    return 25 * _struck(times_s, rng.uniform(5, 60), snap, rate, rng)


def echoing_clicks(times_s: Signal, rate: int, rng: np.random.Generator) -> Signal:
    """Trains in which every click has the same echoes, and so the same comb in its spectrum."""
    click = rng.normal(size=rate // 200) * np.exp(-np.arange(rate // 200) / (0.001 * rate))
    ticks = np.diff(np.floor(times_s * rng.uniform(4, 20)), prepend=0) * (_wander(times_s, 2, rng) > 0.3)
    return np.asarray(rng.uniform(3, 20) * signal.oaconvolve(ticks, click)[: len(times_s)])


def knocks(times_s: Signal, rate: int, rng: np.random.Generator) -> Signal:
    ring_s = np.arange(rate // 5) / rate
    ring = sum(np.sin(2 * np.pi * hz * ring_s) for hz in rng.uniform(150, 2000, 3)) * np.exp(-ring_s / 0.012)
    return 8 * _struck(times_s, 0.5, ring, rate, rng)


def splashes(times_s: Signal, rate: int, rng: np.random.Generator) -> Signal:
    low_hz = rng.uniform(300, 1800)
    hiss = signal.sosfilt(
        signal.butter(4, (low_hz, 2 * low_hz), "band", fs=rate, output="sos"), rng.normal(size=len(times_s))
    )
    return np.asarray(15 * hiss * np.maximum(_wander(times_s, 0.6, rng) - 0.8, 0))


NUISANCES: tuple[Nuisance, ...] = (
    engine_starting,
    drifting_whine,
    fading_whine,
    tape_hum,
    shrimp,
    echoing_clicks,
    knocks,
    splashes,
)


def _every(period_s: float, hz: Signal, levels: tuple[float, ...], duration_s: float, rate: int) -> Clip:
    phase = 2 * np.pi * np.cumsum(hz) / rate
    sound = np.hanning(len(hz)) ** 0.5 * sum(level * np.sin(k * phase) for k, level in enumerate(levels, 1))
    sea = simulate_noise(duration_s, np.random.default_rng(0), rate).samples
    repeated = np.resize(np.pad(sound, (round(period_s * rate) - len(sound), 0)), len(sea))
    return Clip((sea + 2 * SEA_RMS * repeated).astype(np.float32), rate)


def squeaks(duration_s: float, rate: int) -> Clip:
    """A hinge, at an orca's pitch."""
    return _every(1.4, np.linspace(1100, 1400, round(0.35 * rate)), (1, 0.7, 0.5, 0.3), duration_s, rate)


def moans(duration_s: float, rate: int) -> Clip:
    """Like a humpback's song."""
    hz = 230 + 90 * np.sin(np.linspace(0, 2.2, round(1.6 * rate)))
    return _every(3, hz, (4, 3, 1.5, 0.6, 0.2), duration_s, rate)


def noise_with(nuisance: Nuisance, duration_s: float, rate: int, rng: np.random.Generator) -> Clip:
    """The nuisance over the sea, with a boat, hum, echolocation and gain steps of random strengths."""
    sea = simulate_noise(
        duration_s,
        rng,
        rate,
        boat_db=rng.uniform(-15, 12),
        hum_db=rng.uniform(-20, 6),
        click_trains_per_minute=rng.uniform(0, 25),
        gain_steps=int(rng.integers(4)),
    )
    added = SEA_RMS * nuisance(np.arange(len(sea.samples)) / rate, rate, rng)
    return Clip((sea.samples + added).astype(np.float32), rate)
