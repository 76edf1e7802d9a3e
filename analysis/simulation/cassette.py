"""A simulated cassette side: takes that each begin with an announcement, with hiss, hum, wow and a wrong speed."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import soxr
from scipy import signal

from analysis.clip import Clip, Samples, Span
from analysis.simulation.noise import SEA_RMS
from analysis.simulation.scene import LOUDEST_SAMPLE, PlacedCall, Scene
from analysis.simulation.voices import Signal

HUM_LEVELS = (1, 0.4, 0.7, 0.15, 0.35)
VOICE_AT_S, VOICE_RMS = 0.6, 0.06
VOWELS_HZ = ((730, 1090, 2440), (270, 2290, 3010), (300, 870, 2240), (530, 1840, 2480), (570, 840, 2410))
"""The first three formants of a man's vowels, after Peterson and Barney (1952)."""


@dataclass(frozen=True, eq=False)
class Take:
    """What was recorded between starting the recorder and stopping it."""

    scene: Scene
    voice: Clip | None = None


@dataclass(frozen=True, eq=False)
class Cassette(Scene):
    """A side as it was digitised. All times and frequencies are those of the file."""

    starts_s: list[float]
    announcements: list[Span]


def simulate_cassette(
    takes: Sequence[Take],
    rng: np.random.Generator,
    *,
    speed: float = 1.0,
    mains_hz: float = 60,
    hum_db: float | None = -8.0,
    hiss_db: float = -12.0,
    wow: float = 0.001,
) -> Cassette:
    """The takes end to end, played `speed` times as fast as they were recorded.

    Levels are beside the simulated sea's. `wow` is the share by which the speed swings as the reels turn.
    """
    rate = takes[0].scene.clip.rate
    parts: list[Samples] = []
    starts_s, announcements, calls = [], [], []
    for take in takes:
        start_s, samples = sum(map(len, parts)) / rate, take.scene.clip.samples.copy()
        if take.voice:
            voice, under = take.voice.resampled(rate).samples, samples[round(VOICE_AT_S * rate) :]
            under[: len(voice)] += voice[: len(under)] * (VOICE_RMS / voice.std())
            spoken_s = (VOICE_AT_S, VOICE_AT_S + take.voice.duration_s)
            announcements.append((start_s + spoken_s[0] / speed, start_s + spoken_s[1] / speed))
        if hum_db is not None:
            samples += SEA_RMS * 10 ** (hum_db / 20) * _hum(mains_hz, len(samples), rate, rng)
        played = _with_wow(soxr.resample(samples, speed, 1), wow, rate, rng)
        parts.append(played + np.float32(SEA_RMS * 10 ** (hiss_db / 20)) * rng.standard_normal(len(played), np.float32))
        starts_s.append(start_s)
        calls += [_as_played(call, start_s, speed) for call in take.scene.calls]
    side = np.concatenate(parts)
    side *= LOUDEST_SAMPLE / np.abs(side).max(initial=LOUDEST_SAMPLE)
    return Cassette(Clip(side, rate), calls, starts_s, announcements)


def simulate_voice(duration_s: float, rng: np.random.Generator, rate: int = 22_050) -> Clip:
    """Syllables in a man's voice, which make no words."""
    syllables: list[Signal] = []
    while (done := sum(map(len, syllables)) / (duration_s * rate)) < 1:
        syllables.append(_syllable(rng.uniform(105, 135) * (1 - 0.2 * done), rate, rng))
    voice = np.concatenate(syllables)
    return Clip((voice / np.abs(voice).max()).astype(np.float32), rate)


def _syllable(pitch_hz: float, rate: int, rng: np.random.Generator) -> Signal:
    """A hiss or a pause, and then a buzz through formants that glide from one vowel to another."""
    length = round(rng.uniform(0.12, 0.26) * rate)
    turns = np.cumsum(pitch_hz * np.linspace(1, rng.uniform(0.88, 1.1), length)) / rate
    vowel = signal.lfilter([1], [1, -0.9], np.diff(np.floor(turns), prepend=0) - pitch_hz / rate)
    steps = np.array_split(np.arange(length), length * 200 // rate)
    first, last = np.array(VOWELS_HZ)[rng.integers(len(VOWELS_HZ), size=2)]
    glide = np.linspace(first, last, len(steps))
    for formant_hz in (*glide.T, np.full(len(steps), min(3500, 0.45 * rate))):
        state, radius = np.zeros(2), np.exp(-np.pi * 90 / rate)
        for step, hz in zip(steps, formant_hz, strict=True):
            poles = [1, -2 * radius * np.cos(2 * np.pi * hz / rate), radius**2]
            vowel[step], state = signal.lfilter([sum(poles)], poles, vowel[step], zi=state)
    vowel = np.diff(vowel, prepend=0) * signal.windows.tukey(length, 0.35)
    hiss = np.diff(rng.normal(size=round(rng.uniform(0.03, 0.1) * rate)), 2)
    return np.concatenate([hiss * np.hanning(len(hiss)) * rng.choice([0, 0, 0.08]), vowel / vowel.std()])


def _hum(mains_hz: float, length: int, rate: int, rng: np.random.Generator) -> Samples:
    """Hum of unit power."""
    turn = np.linspace(0, 2 * np.pi, 1024, endpoint=False)
    cycle = np.sum([level * np.sin(k * turn + rng.uniform(0, 7)) for k, level in enumerate(HUM_LEVELS, 1)], axis=0)
    places = (np.arange(length) * (len(turn) * mains_hz / rate)).astype(np.int64) % len(turn)
    return np.asarray((cycle / cycle.std()).astype(np.float32)[places])


def _with_wow(samples: Samples, wow: float, rate: int, rng: np.random.Generator) -> Samples:
    frames, turns_hz = np.arange(len(samples)), rng.uniform(0.5, 4)
    ahead = wow * rate / (2 * np.pi * turns_hz) * np.sin(frames * (2 * np.pi * turns_hz / rate))
    return np.asarray(np.interp(frames + ahead, frames, samples), np.float32)


def _as_played(call: PlacedCall, take_start_s: float, ratio: float) -> PlacedCall:
    start_s, end_s = (take_start_s + time_s / ratio for time_s in (call.start_s, call.end_s))
    return replace(call, start_s=start_s, end_s=end_s, low_hz=call.low_hz * ratio, high_hz=call.high_hz * ratio)
