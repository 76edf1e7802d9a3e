"""Invented call types for the encoder to tell apart, and the ways in which one whale's call differs from another's."""

from dataclasses import dataclass, replace
from typing import Literal, TypeAlias

import numpy as np
from numpy.random import Generator

from analysis.simulation.voices import Signal
from benchmarks.fitting.detector.simulated import between

Kind: TypeAlias = Literal["tone", "buzz", "gap", "chirps"]
LOWEST, HIGHEST = np.log(20), np.log(7000)
FAMILY = 4
"""A new type and its relatives, which are the hardest to tell from it."""


@dataclass(frozen=True, eq=False)
class InventedPart:
    """One part of the low voice. Pitches here are natural logs of hertz."""

    kind: Kind
    seconds: float
    knots: Signal
    level_db: float
    formant_hz: float
    flick: tuple[float, float] = (0, 0)
    """How far the pitch turns in the part's first and last moments."""
    warble: tuple[float, float] = (1, 0)
    """Its rate in hertz, and its depth. For chirps, their rate and how far each sweeps."""


@dataclass(frozen=True, eq=False)
class HighVoice:
    span: tuple[float, float]
    """In shares of the low voice's length. It may start first."""
    knots: Signal
    rise: float
    """How far under its pitch it starts."""
    leap: tuple[float, float]
    """The share of its length at which it leaps, and how far."""


@dataclass(frozen=True, eq=False)
class InventedType:
    parts: tuple[InventedPart, ...]
    high: HighVoice | None


def invent_types(count: int, rng: Generator) -> list[InventedType]:
    """Call types in families, whose members share parts as those of a real repertoire do."""
    types: list[InventedType] = []
    while len(types) < count:
        kin = len(types) % FAMILY
        types.append(_relative(types[-1 - rng.integers(kin)], rng) if kin else _new_type(rng))
    return types


def utter(call_type: InventedType, rng: Generator) -> InventedType:
    """The type as one whale says it once, heard from one side. Its endings and its voices may barely show."""
    pace, pitch = rng.lognormal(0, 0.2), rng.normal(0, 0.09)
    longest_s = max(part.seconds for part in call_type.parts)
    parts = []
    for part in call_type.parts:
        slight = part.seconds < 0.6 * longest_s or (part.kind == "buzz" and len(call_type.parts) > 1)
        middle = part.knots.mean()
        knots = (
            middle + (part.knots - middle) * rng.lognormal(0, 0.4) + rng.normal(0, 0.02 + 0.1 * np.ptp(part.knots), 4)
        )
        parts.append(
            replace(
                part,
                seconds=part.seconds * pace * rng.lognormal(0, 0.32),
                knots=knots + pitch + rng.normal(0, 0.3 if part.kind == "buzz" else 0.06),
                level_db=part.level_db + rng.normal(0, 4) - (slight and rng.random() < 0.25) * rng.uniform(6, 18),
                formant_hz=(part.formant_hz * between(900, 6000, rng)) ** 0.5 * rng.lognormal(0, 0.4),
                flick=(part.flick[0] * rng.exponential(), part.flick[1] * rng.exponential() + rng.normal(0, 0.06)),
                warble=(part.warble[0] * rng.lognormal(0, 0.12), part.warble[1] * rng.lognormal(0, 0.25)),
            )
        )
    if rng.random() < 0.2:
        # Whales ornament a call, with a part that says nothing of its type.
        parts.insert(rng.choice((0, len(parts))), replace(_new_part(None, rng), seconds=between(0.06, 0.3, rng)))
    if high := call_type.high:
        start, end = np.add(high.span, rng.normal(0, 0.08, 2)).tolist()
        high = replace(high, span=(start, end), knots=high.knots + rng.normal(0, 0.02, 6) + rng.normal(0, 0.06))
    return InventedType(tuple(parts), high)


def _new_type(rng: Generator) -> InventedType:
    if rng.random() < 0.25:
        # A long, nearly level note is the commonest shape at sea, and only its ends tell its type.
        note = _tone(between(450, 1700, rng), between(0.5, 1.1, rng), rng.choice((0.015, 0.05, 0.1)), rng)
        opening = (_short_part(note, rng),) * (rng.random() < 0.35)
        ending = tuple(_short_part(note, rng) for _ in range(rng.choice(3, p=(0.15, 0.65, 0.2))))
        return InventedType((*opening, note, *ending), _high_voice(rng) if rng.random() < 0.2 else None)
    parts: list[InventedPart] = []
    for _ in range(1 + rng.choice(5, p=(0.12, 0.33, 0.3, 0.17, 0.08))):
        parts.append(_new_part(parts[-1] if parts else None, rng))
    return InventedType(tuple(parts), _high_voice(rng) if rng.random() < 0.4 else None)


def _relative(call_type: InventedType, rng: Generator) -> InventedType:
    parts = list(call_type.parts)
    main = int(np.argmax([part.seconds * (part.kind != "gap") for part in parts]))
    way = rng.choice(("part", "ending", "added", "pitch"), p=(0.35, 0.35, 0.15, 0.15))
    if way == "part":
        place = int(np.argmax([part.seconds * rng.random() * (part.kind != "gap") for part in parts]))
        parts[place] = replace(_new_part(None, rng), seconds=parts[place].seconds)
    elif way == "ending":
        parts[main + 1 :] = [_short_part(parts[main], rng) for _ in range(rng.integers(1, 3))]
        if rng.random() < 0.5:
            parts[main] = replace(parts[main], flick=(parts[main].flick[0], rng.normal(0, 0.3)))
    elif way == "added":
        parts.insert(rng.choice((0, len(parts))), replace(_new_part(None, rng), seconds=between(0.15, 0.5, rng)))
    else:
        shift = rng.choice((-1, 1)) * rng.uniform(0.35, 0.7)
        parts = [replace(part, knots=(part.knots + shift).clip(LOWEST, HIGHEST)) for part in parts]
    return InventedType(tuple(parts), call_type.high if rng.random() < 0.8 else _high_voice(rng))


def _new_part(last: InventedPart | None, rng: Generator) -> InventedPart:
    kind = rng.choice(("tone", "buzz", "gap", "chirps"), p=(0.7, 0.16, 0.08, 0.06) if last else (0.62, 0.31, 0, 0.07))
    start_hz = between(180, 2200, rng) if rng.random() < 0.9 else between(1500, 4000, rng)
    if kind == "buzz":
        start_hz = between(25, 260, rng)
    elif last and last.kind == kind == "tone" and rng.random() < 0.5:
        start_hz = np.exp(last.knots[-1] + last.flick[1])
    seconds = between(0.04, 0.25, rng) if kind == "gap" else between(0.07, 0.9, rng)
    part = _tone(start_hz, seconds, rng.choice((0.02, 0.08, 0.22, 0.45), p=(0.25, 0.3, 0.3, 0.15)), rng)
    if kind == "tone" and rng.random() < 0.08:
        sweep = np.linspace(0, rng.choice((-1, 1), p=(0.3, 0.7)) * rng.uniform(0.6, 1.6), 4)
        return replace(part, seconds=between(0.05, 0.3, rng), knots=(part.knots + sweep).clip(LOWEST, HIGHEST))
    if kind == "chirps":
        return replace(part, kind=kind, warble=(between(3.5, 12, rng), rng.normal(0.7, 0.7)))
    if rng.random() < 0.15:
        return replace(part, kind=kind, warble=(between(3, 25, rng), between(0.01, 0.35, rng)))
    return replace(part, kind=kind)


def _short_part(note: InventedPart, rng: Generator) -> InventedPart:
    """A brief opening or ending for a note, most often lower than it."""
    if rng.random() < 0.2:
        return replace(_tone(between(30, 260, rng), between(0.1, 0.4, rng), 0.2, rng), kind="buzz")
    start_hz = np.exp(np.clip(note.knots[-1] + rng.normal(-0.35, 0.5), np.log(150), np.log(5000)))
    return _tone(start_hz, between(0.07, 0.35, rng), rng.choice((0.04, 0.12, 0.3)), rng)


def _tone(start_hz: float, seconds: float, bend: float, rng: Generator) -> InventedPart:
    knots = np.log(start_hz) + np.cumsum(np.append(0, rng.normal(0, bend, 3)))
    opening, closing = (rng.normal(0, 0.25, 2) * (rng.random(2) < 0.3)).tolist()
    return InventedPart(
        "tone", seconds, knots.clip(LOWEST, HIGHEST), rng.normal(0, 3), between(900, 6000, rng), (opening, closing)
    )


def _high_voice(rng: Generator) -> HighVoice:
    start = rng.uniform(-0.6, 0.5) * (rng.random() < 0.7)
    knots = np.log(between(3200, 9000, rng)) + np.cumsum(rng.normal(0, rng.choice((0.02, 0.06, 0.18)), 6))
    leap = rng.uniform(0.1, 0.7), rng.normal(0, 0.3) * (rng.random() < 0.25)
    return HighVoice((start, rng.uniform(max(start, 0) + 0.3, 1.3)), knots, rng.exponential(0.3), leap)
