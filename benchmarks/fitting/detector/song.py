"""Simulated humpback song: units of several kinds, in phrases that are sung again and again."""

from collections.abc import Callable
from itertools import cycle, islice
from typing import TypeAlias

import numpy as np
from numpy.random import Generator
from scipy import signal

from analysis.clip import Clip
from analysis.detection.whitening import RATE
from analysis.simulation.voices import Signal
from benchmarks.fitting.detector.simulated import (
    Bout,
    between,
    chorus_of,
    contour,
    falling_levels,
    in_a_canyon,
    tone,
    wobble,
)

Unit: TypeAlias = Callable[[], Signal]
"""Sings one unit, a little differently each time."""


def humpbacks(rng: Generator) -> Bout:
    """One singer's phrase, or a chorus of several that sing it."""
    makers = rng.choice(len(UNITS), rng.integers(1, 4), p=list(UNITS.values()))
    sounds = (unit() for unit in cycle([list(UNITS)[maker](rng) for maker in makers]))
    place = rng.choice(("open water", "canyon", "deep water", "chorus"), p=(0.37, 0.28, 0.2, 0.15))
    while place == "chorus":
        yield in_a_canyon(chorus_of(list(islice(sounds, 8)), 8, rng), rng)
    response = _deep_echoes(rng)
    for sound in sounds:
        if place == "deep water":
            yield signal.fftconvolve(sound, response)[: len(sound) + 3 * RATE // 2]
        else:
            yield in_a_canyon(sound, rng) if place == "canyon" else sound


def distant_singers(duration_s: float, rng: Generator) -> Clip:
    """Several singers, so far off that only their low notes arrive."""
    units = [_sung(between(180, 700, rng) * _walk(rng), between(0.6, 3, rng), _fading(rng), rng) for _ in range(4)]
    sounds = [unit() for unit in islice(cycle(units), round(duration_s * rng.uniform(0.3, 0.9)))]
    return Clip(in_a_canyon(chorus_of(sounds, duration_s, rng), rng).astype(np.float32), RATE)


def _deep_echoes(rng: Generator) -> Signal:
    """An impulse response: the direct sound, and then its return from a deep bottom, which rings for seconds."""
    times_s = np.arange(3 * RATE) / RATE - rng.uniform(0.1, 1)
    response = rng.normal(size=len(times_s)) * np.exp(-times_s / rng.uniform(0.5, 1.5)) * (times_s > 0)
    response *= between(0.3, 1.5, rng) / np.linalg.norm(response)
    response[0] = 1
    return np.asarray(response)


def _walk(rng: Generator) -> Signal:
    return np.asarray(np.exp(np.cumsum(rng.normal(0.02, between(0.02, 0.25, rng), rng.integers(2, 6)))))


def _fading(rng: Generator) -> Signal:
    return falling_levels(3, rng.uniform(2.5, 5), rng)


def _rolled_off(pitch_hz: float, corner_hz: float, rng: Generator) -> Signal:
    return falling_levels(90, 0, rng) / (1 + (pitch_hz * np.arange(1, 91) / corner_hz) ** rng.uniform(1.3, 3))


def _sung(knots_hz: Signal, duration_s: float, levels: Signal, rng: Generator, roughest: float = 0.03) -> Unit:
    roughness, edge = between(roughest / 15, roughest, rng), rng.uniform(0.05, 0.4)

    def sing() -> Signal:
        varied_hz = knots_hz * rng.normal(1, 0.03) * rng.normal(1, 0.04 / len(knots_hz), len(knots_hz))
        hz = contour(varied_hz, duration_s * rng.uniform(0.85, 1.15))
        return tone(hz * (1 + roughness * wobble(len(hz), 0.025, rng)), levels, edge)

    return sing


def _moan(rng: Generator) -> Unit:
    """A moan or groan, with its energy in the first harmonics."""
    knots_hz = between(60, 650, rng) * _walk(rng)
    return _sung(knots_hz, between(0.4, 3.5, rng), _rolled_off(knots_hz.mean(), between(300, 1200, rng), rng), rng)


def _squeal(rng: Generator) -> Unit:
    knots_hz = between(1500, 5000, rng) * np.exp(rng.normal(0, between(0.02, 0.25, rng), rng.integers(6, 16)))
    return _sung(knots_hz, between(0.4, 3.5, rng), falling_levels(3, 2, rng), rng)


def _cry(rng: Generator) -> Unit:
    """A long note at an orca's pitch, with many harmonics under a much louder fundamental. Its end often turns up."""
    places = np.linspace(0, 1, 14)
    bends = rng.normal(0, 0.08) * places + rng.normal(0, 0.06) * np.sin(np.pi * places * rng.uniform(1, 3))
    bends += rng.normal(0.02, 0.15) * np.exp(-places / 0.08)
    bends += (rng.random() < 0.65) * rng.uniform(0.15, 0.9) * np.exp((places - 1) / between(0.05, 0.35, rng))
    levels = falling_levels(14, rng.uniform(0.2, 1.8), rng)
    levels[0] = levels.max() * between(2, 10, rng)
    return _sung(between(430, 1300, rng) * np.exp(bends), between(0.7, 2.6, rng), levels, rng, 0.015)


def _shriek(rng: Generator) -> Unit:
    """A rough sweep through an octave or two, most often upwards."""
    rise = np.array([0, *np.sort(rng.random(3)), 1]) + rng.normal(0, 0.06, 5)
    knots_hz = between(600, 1400, rng) * between(1.7, 3.8, rng) ** rise
    levels = falling_levels(5, rng.uniform(1.5, 3.5), rng)
    return _sung(knots_hz[:: 1 if rng.random() < 0.8 else -1], between(0.4, 1.5, rng), levels, rng, 0.06)


def _whoops(rng: Generator) -> Unit:
    """A train of short sweeps up from a low note, at a steady pace."""
    knots_hz = between(90, 450, rng) * between(1.8, 7, rng) ** (np.linspace(0, 1, 5) ** rng.uniform(1, 2.5))
    levels = falling_levels(int(rng.integers(4, 25)), rng.uniform(0.8, 2), rng)
    return _train(_sung(knots_hz, between(0.08, 0.35, rng), levels, rng, 0.1), rng)


def _grunts(rng: Generator) -> Unit:
    """A train of low, noisy grunts, each followed by a short chirp."""
    colour = signal.butter(2, (between(100, 250, rng), between(400, 1100, rng)), "band", fs=RATE, output="sos")
    grunt_s, gap_s, chirp_s = between(0.06, 0.2, rng), between(0.01, 0.2, rng), between(0.06, 0.22, rng)
    pitch_hz, loudness = between(600, 2400, rng), between(0.1, 1, rng)
    levels = falling_levels(6, rng.uniform(0.5, 2), rng)

    def grunt() -> Signal:
        noise = signal.sosfilt(colour, rng.normal(size=round(grunt_s * RATE))) * np.hanning(round(grunt_s * RATE))
        knots_hz = pitch_hz * np.exp(np.cumsum(rng.normal(0.06, 0.14, 4)))
        chirp = _sung(knots_hz, chirp_s * rng.lognormal(0, 0.25), levels, rng, 0.12)()
        return np.concatenate([noise / noise.std(), np.zeros(round(gap_s * RATE)), loudness * chirp / chirp.std()])

    return _train(grunt, rng)


def _train(unit: Unit, rng: Generator) -> Unit:
    every_s = between(0.45, 1.3, rng)

    def spaced() -> Signal:
        sound = unit()
        return np.pad(sound, (0, max(round(every_s * rng.normal(1, 0.06) * RATE) - len(sound), 0)))

    return lambda: np.concatenate([spaced() for _ in range(rng.integers(4, 12))])


def _roar(rng: Generator) -> Unit:
    """A rough, low unit from close by, whose harmonics reach several kilohertz."""
    knots_hz = between(60, 450, rng) * _walk(rng)
    levels = _rolled_off(knots_hz.mean(), between(600, 1600, rng), rng)
    levels[:2] *= between(1, 5, rng)
    return _sung(knots_hz, between(0.4, 1.5, rng), levels, rng, 0.12)


UNITS = {_moan: 0.33, _squeal: 0.06, _cry: 0.24, _shriek: 0.12, _whoops: 0.07, _grunts: 0.11, _roar: 0.07}
"""Each kind of unit, with its share."""
