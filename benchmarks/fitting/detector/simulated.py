"""Simulated sounds of every kind. Each function gives a bout: what one source utters, in turn and without end."""

import subprocess
import tempfile
from collections.abc import Iterator
from functools import cache
from itertools import repeat
from typing import TypeAlias

import numpy as np
from numpy.random import Generator
from scipy import fft, signal
from scipy.interpolate import PchipInterpolator

from analysis.audio.reading import read_clip
from analysis.clip import Clip
from analysis.detection.whitening import RATE
from analysis.simulation.calls import simulate_call
from analysis.simulation.repertoire import REPERTOIRE, random_repertoire
from analysis.simulation.voices import Signal

Bout: TypeAlias = Iterator[Signal]

SENTENCES = 120
LANGUAGES = ("en", "en-us", "en-gb-scotland", "en-029", "fr", "de", "nb", "es")
VARIANTS = (
    "m1",
    "m2",
    "m4",
    "m5",
    "m6",
    "m7",
    "f1",
    "f2",
    "f4",
    "klatt",
    "klatt2",
    "klatt3",
    "Annie",
    "linda",
    "steph",
)
"""None is a voice of the accuracy benchmark."""
WORDS = (
    "now we are recording again here near a small boat with seven animals going north slowly and one large male "
    "follows close behind them it was very calm today but wind came from south at half eleven okay end of reel three "
    "July nineteen eighty five left channel right station maybe you can hear their calls really well good evening"
)


def between(low: float, high: float, rng: Generator) -> float:
    """Evenly on a logarithmic scale."""
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def contour(knots_hz: Signal, duration_s: float) -> Signal:
    coarse = PchipInterpolator(np.linspace(0, 1, len(knots_hz)), knots_hz)(np.linspace(0, 1, 200))
    return np.asarray(np.interp(np.linspace(0, 199, round(duration_s * RATE)), np.arange(200), coarse))


def wobble(length: int, every_s: float, rng: Generator) -> Signal:
    knots = rng.normal(size=round(length / RATE / every_s) + 2)
    return np.asarray(np.interp(np.linspace(0, len(knots) - 1, length), np.arange(len(knots)), knots))


def tone(hz: Signal, levels: Signal, edge: float) -> Signal:
    """Harmonics of the given levels, which swell and fade over the share `edge` of the sound."""
    cycle = fft.irfft(np.append(0, -1j * levels[: max(int(RATE / 2 / hz.max()), 1)]), 4096)
    sound = cycle[(np.cumsum(hz) * (4096 / RATE)).astype(int) % 4096] * (hz < 0.48 * RATE)
    places = np.linspace(0, 1, len(hz))
    return np.asarray(sound * np.minimum(np.minimum(places, 1 - places) / edge, 1))


def falling_levels(count: int, slope: float, rng: Generator) -> Signal:
    return np.asarray(rng.lognormal(0, 0.5, count) / np.arange(1, count + 1) ** slope)


def orcas(rng: Generator) -> Bout:
    types = REPERTOIRE if rng.random() < 0.45 else random_repertoire(4, rng)
    chosen = rng.integers(len(types), size=rng.integers(1, 5))
    while True:
        call = simulate_call(types[rng.choice(chosen)], rng, RATE, echo_db=rng.uniform(-20, -8))
        yield call.clip.samples.astype(np.float64)


def chorus_of(sounds: list[Signal], duration_s: float, rng: Generator) -> Signal:
    """Several animals at once, near and far."""
    chorus = np.zeros(round(duration_s * RATE))
    for sound in sounds:
        part = chorus[rng.integers(len(chorus)) :][: len(sound)]
        part += rng.lognormal(0, 0.6) * sound[: len(part)] / (sound.std() + 1e-9)
    return chorus


def in_a_canyon(sound: Signal, rng: Generator) -> Signal:
    """What is loud or low rings on for a second or more, along several paths."""
    times_s = np.arange(round(1.5 * RATE)) / RATE
    response = rng.normal(size=len(times_s)) * np.exp(-times_s / rng.uniform(0.15, 0.6))
    response *= between(0.3, 3, rng) / np.linalg.norm(response)
    response[0], response[rng.integers(RATE, size=3)] = 1, rng.uniform(0, 0.6, 3)
    return np.asarray(signal.fftconvolve(sound, response)[: len(sound) + RATE // 2])


def dolphins(rng: Generator) -> Bout:
    """Whistles, one by one or from a whole school, with the school's short squawks among them."""
    usual_hz = between(6000, 12_000, rng)

    def whistle() -> Signal:
        knots_hz = usual_hz * np.exp(rng.normal(0, rng.uniform(0.1, 0.35), rng.integers(2, 7)))
        return tone(contour(knots_hz.clip(3500), between(0.15, 1.3, rng)), falling_levels(2, 3, rng), 0.1)

    def squawk() -> Signal:
        hz = contour(between(200, 2000, rng) * np.exp(rng.normal(0, 0.2, 3)), between(0.08, 0.4, rng))
        return tone(hz, falling_levels(int(rng.integers(1, 12)), rng.uniform(0, 2), rng), 0.2)

    alone, whistles = rng.random() < 0.3, round(between(8, 50, rng))
    while alone:
        yield whistle()
    while True:
        sounds = [whistle() for _ in range(whistles)] + [squawk() for _ in range(rng.integers(whistles // 3))]
        yield chorus_of(sounds, 8, rng)


def sea_lions(rng: Generator) -> Bout:
    pitch_hz, duration_s, every_s = between(180, 480, rng), rng.uniform(0.15, 0.35), rng.uniform(0.35, 0.9)
    levels = falling_levels(25, 0, rng) / (1 + (pitch_hz * np.arange(1, 26) / between(700, 1800, rng)) ** 3)

    def bark() -> Signal:
        hz = contour(pitch_hz * rng.normal((0.85, 1.05, 1, 0.8), 0.03), duration_s * rng.uniform(0.85, 1.15))
        sound = tone(hz * (1 + 0.03 * wobble(len(hz), 0.008, rng)), levels, 0.25)
        return np.pad(sound, (0, max(round(every_s * rng.uniform(0.9, 1.1) * RATE) - len(sound), 0)))

    while True:
        yield np.concatenate([bark() for _ in range(rng.integers(3, 9))])


def sonar(rng: Generator) -> Bout:
    """Pings, straight sweeps and steps of pitch."""
    centre_hz = between(900, 9500, rng)

    def part() -> Signal:
        start_hz = centre_hz * rng.uniform(0.9, 1.1)
        end_hz = start_hz * (1 if rng.random() < 0.45 else rng.uniform(0.7, 1.4))
        return np.linspace(start_hz, end_hz, round(between(0.1, 2.5, rng) * RATE))

    hz = np.concatenate([part() for _ in range(rng.choice((1, 1, 2, 3)))])
    ping = tone(hz, falling_levels(3, rng.uniform(4, 8), rng), between(0.01, 0.1, rng))
    return repeat(in_a_canyon(ping, rng) if rng.random() < 0.5 else ping)


def machinery(rng: Generator) -> Bout:
    """A squeak, creak or beep that comes again and again, unchanged or nearly."""
    steps = rng.normal(0, between(0.02, 0.35, rng), rng.choice((2, 2, 3, 3, 4, 5)))
    knots_hz, duration_s = between(350, 4000, rng) * np.exp(np.cumsum(steps)), between(0.12, 0.9, rng)
    levels, edge = falling_levels(int(rng.integers(1, 10)), rng.uniform(0.3, 2), rng), between(0.03, 0.5, rng)
    hz = contour(knots_hz, duration_s)
    if rng.random() < 0.3:
        hz *= 1 + between(0.005, 0.08, rng) * np.sin(2 * np.pi * between(3, 30, rng) * np.arange(len(hz)) / RATE)
    play = 0 if rng.random() < 0.55 else between(0.002, 0.04, rng)

    while True:
        places = np.arange(0, len(hz), rng.normal(1, 3 * play))
        yield tone(hz[places.astype(int)] * rng.normal(1, play), levels, edge)


@cache
def _sentence(number: int) -> Clip:
    rng = np.random.default_rng(number)
    voice = ("-v", f"{rng.choice(LANGUAGES)}+{rng.choice(VARIANTS)}")
    manner = ("-p", str(rng.integers(20, 90)), "-s", str(rng.integers(120, 200)))
    with tempfile.NamedTemporaryFile(suffix=".wav") as file:
        words = " ".join(rng.choice(WORDS.split(), rng.integers(2, 12)))
        subprocess.run(["espeak-ng", *voice, *manner, "-w", file.name, words], check=True)
        return read_clip(file.name).resampled(RATE)


def speech(rng: Generator) -> Bout:
    while True:
        said = _sentence(int(rng.integers(SENTENCES)))
        yield Clip(said.samples, round(RATE * rng.uniform(0.9, 1.15))).resampled(RATE).samples.astype(float)
