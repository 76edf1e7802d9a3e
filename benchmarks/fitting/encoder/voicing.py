"""The sound and the true pitch of an invented call, made with the simulator's voices."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from scipy import ndimage, special

from analysis.encoder.levels import HOP, HOP_S, RATE
from analysis.simulation.repertoire import SimulatedSubunit
from analysis.simulation.voices import Signal, voice_sound
from benchmarks.fitting.detector.simulated import between
from benchmarks.fitting.encoder.dialects import InventedPart, InventedType

HOPS = 192
"""The length of a scene: 2.2 s."""
SAMPLES = HOPS * HOP
KNOT_S = HOP_S / 4
SHORTEST_CALL_S, LONGEST_CALL_S = 0.15, 1.85
# A voice that is further than this under the loudest part of its call is not expected to be traced.
AUDIBLE_DB = -26
HIGHEST_LOW_NOTE_HZ = 2800
"""A note that stays above this is traced as the high voice."""


@dataclass(frozen=True, eq=False)
class VoicedCall:
    samples: Signal
    low_hz: Signal
    """The low voice's pitch at each hop, or 0."""
    high_hz: Signal


def voice_call(call: InventedType, rng: Generator) -> VoicedCall:
    """Sound the call somewhere in a scene."""
    seconds = np.array([part.seconds for part in call.parts])
    lead = max(-call.high.span[0], 0) if call.high else 0
    seconds *= np.clip(seconds.sum(), SHORTEST_CALL_S, LONGEST_CALL_S / (1 + lead)) / seconds.sum()
    first_s = rng.uniform(0.02 + lead * seconds.sum(), HOPS * HOP_S - seconds.sum() - 0.08)
    starts_s = first_s + np.cumsum(seconds) - seconds
    loudest_db = max(part.level_db for part in call.parts if part.kind != "gap")
    samples, low_hz, high_hz = np.zeros(SAMPLES), np.zeros(HOPS), np.zeros(HOPS)
    upper_formant_hz, fundamental_db = rng.uniform(3000, 9000), rng.uniform(-15, 6)
    for part, start_s, length_s in zip(call.parts, starts_s, seconds, strict=True):
        notes = _notes(part, start_s, length_s, part.level_db - loudest_db)
        roughness = between(0.01, 0.2, rng) if part.kind == "buzz" else between(0.001, 0.02, rng)
        rough = [_roughened(note, roughness, rng) for note in notes]
        samples += voice_sound(rough, (part.formant_hz, upper_formant_hz), fundamental_db, SAMPLES, RATE, rng)
        is_whistle = part.kind == "tone" and np.exp(part.knots.min()) > HIGHEST_LOW_NOTE_HZ
        _trace(notes, high_hz if is_whistle else low_hz)
    if call.high:
        # The high voice is beamed forwards, so it may be all that is heard, or be lost.
        start_s, end_s = np.minimum(first_s + np.multiply(call.high.span, seconds.sum()), HOPS * HOP_S - 0.01)
        if end_s - start_s > 0.05:
            times_s = np.arange(0, end_s - start_s, KNOT_S)
            pitch = _curve(call.high.knots, len(times_s)) - call.high.rise * np.exp(
                -times_s / between(0.015, 0.06, rng)
            )
            pitch += call.high.leap[1] * special.expit((times_s - call.high.leap[0] * times_s[-1]) / 0.015)
            note = SimulatedSubunit(start_s, end_s, tuple(np.exp(pitch).clip(1500, 10_500)), rng.normal(-5, 10))
            formants_hz = (between(4000, 10_000, rng),) * (rng.random() < 0.6)
            samples += voice_sound([_roughened(note, 0.001, rng)], formants_hz, 0, SAMPLES, RATE, rng)
            _trace([note], high_hz)
    return VoicedCall(samples, low_hz, high_hz)


def _notes(part: InventedPart, start_s: float, length_s: float, level_db: float) -> list[SimulatedSubunit]:
    """A part's unbroken stretches. Each runs a little into the next part, as its own release is gradual."""
    if part.kind == "gap":
        return []
    times_s = np.arange(max(round((length_s + 0.02) / KNOT_S), 8)) * KNOT_S
    turn_s = min(0.05, length_s / 5)
    pitch = _curve(part.knots, len(times_s))
    pitch += part.flick[0] * np.exp(-times_s / turn_s) + part.flick[1] * np.exp(-times_s[::-1] / (1.5 * turn_s))
    rate_hz, depth = part.warble
    if part.kind == "chirps":
        phase = times_s * rate_hz % 1
        pitch += depth * np.minimum(phase / 0.45, 1)
        runs = [run for (run,) in ndimage.find_objects(ndimage.label(phase < 0.45)[0]) if run.stop - run.start > 3]
    else:
        pitch += depth * np.sin(2 * np.pi * rate_hz * times_s)
        runs = [slice(0, len(times_s))]
    hz = np.exp(pitch).clip(15, 8000)
    return [
        SimulatedSubunit(start_s + times_s[run][0], start_s + times_s[run][-1], tuple(hz[run]), level_db)
        for run in runs
        if start_s + times_s[run][-1] < HOPS * HOP_S
    ]


def _curve(knots: Signal, count: int) -> Signal:
    straight = np.interp(np.linspace(0, 1, count), np.linspace(0, 1, len(knots)), knots)
    width = count // (2 * len(knots) + 2)
    padded = np.pad(straight, width, "reflect", reflect_type="odd")
    return np.convolve(padded, np.ones(2 * width + 1) / (2 * width + 1), "valid")


def _roughened(note: SimulatedSubunit, roughness: float, rng: Generator) -> SimulatedSubunit:
    knots_hz = np.minimum(note.knots_hz * rng.lognormal(0, roughness, len(note.knots_hz)), 10_500)
    return SimulatedSubunit(note.start_s, note.end_s, tuple(knots_hz), note.level_db)


def _trace(notes: list[SimulatedSubunit], pitch_hz: Signal) -> None:
    for note in notes:
        if note.level_db > AUDIBLE_DB:
            hops = np.arange(np.ceil(note.start_s / HOP_S + 0.4), min(note.end_s / HOP_S - 0.6, HOPS)).astype(int)
            knots_s = np.linspace(note.start_s, note.end_s, len(note.knots_hz))
            pitch_hz[hops] = np.interp(hops * HOP_S, knots_s, note.knots_hz)
