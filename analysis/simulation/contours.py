"""A simulated repertoire of contours, with no sound, whose call types are built from a known inventory of subunits.

Its counts are those of Shapiro, Tyack and Seneff: 31 types from 26 subunits, 11 of which occur in several types.
"""

from dataclasses import dataclass

import numpy as np
from numpy.polynomial import legendre
from numpy.typing import NDArray

from analysis.voices.voices import VOICES, Voice, Voices

FRAME_S = 0.005
LOW_ONLY, HIGH_ONLY, BOTH = 16, 3, 12
LEAST_CALLS = 10
# Deviations, as shares.
CALL_PITCH, CALL_TEMPO = 0.04, 0.1
SUBUNIT_PITCH, SUBUNIT_SHAPE, SUBUNIT_TEMPO = 0.02, 0.015, 0.1
ACCENT = 0.01
"""How differently each type pitches a subunit that it shares."""
TRACING_JITTER = 0.004
LOST_VOICE = 0.08
"""The share of two-voice calls in which one voice is too faint to trace."""
DROPOUT = 0.04
"""The share of subunits with a hole of 30 to 150 ms in their tracing."""


@dataclass(frozen=True)
class Inventory:
    shared: int
    own: int
    places: int
    """How many subunits all types have in this voice together."""
    range_hz: tuple[float, float]
    modulation: float


INVENTORIES: dict[Voice, Inventory] = {
    "low": Inventory(shared=7, own=12, places=39, range_hz=(300, 2000), modulation=0.16),
    "high": Inventory(shared=4, own=3, places=23, range_hz=(4000, 10_000), modulation=0.07),
}


@dataclass(frozen=True, eq=False)
class Shape:
    """A planted subunit: a Legendre series in log frequency."""

    name: str
    duration_s: float
    series: NDArray[np.float64]


@dataclass(frozen=True)
class Planted:
    name: str
    voice: Voice
    start_s: float
    end_s: float


@dataclass(frozen=True, eq=False)
class SimulatedContours:
    label: str
    voices: Voices
    planted: list[Planted]


def simulate_contours(rng: np.random.Generator, calls: int = 3530) -> list[SimulatedContours]:
    """Simulate labelled contours. Some types are far commoner than others, and each has at least ten calls."""
    types = _call_types(rng)
    weights = rng.lognormal(0, 0.8, len(types))
    sizes = LEAST_CALLS + rng.multinomial(calls - LEAST_CALLS * len(types), weights / weights.sum())
    simulated = []
    for number, (spelling, size) in enumerate(zip(types, sizes, strict=True), 1):
        accents = {shape.name: rng.normal(0, ACCENT) for shapes in spelling.values() for shape in shapes}
        simulated += [_utter(f"SIM{number:02}", spelling, accents, rng) for _ in range(size)]
    return simulated


def _shapes(voice: Voice, rng: np.random.Generator) -> list[Shape]:
    """A voice's subunit shapes, no two so alike that a person would call them one."""
    inventory = INVENTORIES[voice]
    shapes: list[Shape] = []
    while len(shapes) < inventory.shared + inventory.own:
        bends = rng.normal(0, inventory.modulation * np.array([1, 0.6, 0.3, 0.08, 0.05]))
        series = np.array([rng.uniform(*np.log(inventory.range_hz)), *bends])
        if all(np.linalg.norm(series - other.series) > 0.2 for other in shapes):
            shapes.append(Shape(f"{voice} {len(shapes) + 1}", rng.uniform(0.2, 0.9), series))
    return shapes


def _call_types(rng: np.random.Generator) -> list[dict[Voice, list[Shape]]]:
    """Deals the subunits out until every type differs and every shared subunit is in two types."""
    shapes = {voice: _shapes(voice, rng) for voice in VOICES}
    users = {"low": np.arange(LOW_ONLY + BOTH), "high": LOW_ONLY + np.arange(BOTH + HIGH_ONLY)}
    while True:
        types: list[dict[Voice, list[Shape]]] = [{"low": [], "high": []} for _ in range(LOW_ONLY + BOTH + HIGH_ONLY)]
        for voice, inventory in INVENTORIES.items():
            again = rng.integers(inventory.shared, size=inventory.places - len(shapes[voice]) - inventory.shared)
            dealt = rng.permutation([*range(len(shapes[voice])), *range(inventory.shared), *again])
            takers = [*users[voice], *rng.choice(users[voice], inventory.places - len(users[voice]))]
            for taker, shape in zip(takers, dealt, strict=True):
                types[taker][voice].append(shapes[voice][shape])
        names = [tuple(shape.name for voice in VOICES for shape in spelling[voice]) for spelling in types]
        if len(set(names)) == len(names) and all(len(set(spelled)) == len(spelled) for spelled in names):
            return types


def _utter(
    label: str, spelling: dict[Voice, list[Shape]], accents: dict[str, float], rng: np.random.Generator
) -> SimulatedContours:
    tempo = rng.normal(0, CALL_TEMPO)
    lost = VOICES[rng.integers(2)] if all(spelling.values()) and rng.random() < LOST_VOICE else None
    points = {voice: [np.empty((0, 2))] for voice in VOICES}
    planted = []
    for voice in (voice for voice in VOICES if voice != lost):
        pitch, start_s, last_hz = rng.normal(0, CALL_PITCH), 0.0, None
        for shape in spelling[voice]:
            usual_hz = np.exp(legendre.legval(np.array([-1.0, 1.0]), shape.series))
            # Subunits touch where a clear jump parts them. Elsewhere a silence does.
            if last_hz is not None and abs(usual_hz[0] - last_hz) < max(700, 0.15 * last_hz):
                start_s += rng.uniform(0.1, 0.22)
            frames = round(shape.duration_s * np.exp(tempo + rng.normal(0, SUBUNIT_TEMPO)) / FRAME_S)
            series = shape.series + rng.normal(0, SUBUNIT_SHAPE / np.array([1, 1, 1, 1.5, 3, 3]))
            series[0] += pitch + accents[shape.name] + rng.normal(0, SUBUNIT_PITCH)
            warped = 2 * np.linspace(0, 1, frames) ** np.exp(rng.normal(0, 0.1)) - 1
            hz = np.exp(legendre.legval(warped, series) + rng.normal(0, TRACING_JITTER, frames))
            times_s = start_s + FRAME_S * np.arange(frames)
            if rng.random() < DROPOUT:
                hz[np.abs(times_s - rng.choice(times_s)) < min(rng.uniform(0.015, 0.075), frames * FRAME_S / 4)] = 0
            points[voice].append(np.column_stack([times_s, hz]))
            planted.append(Planted(shape.name, voice, start_s, float(times_s[-1])))
            start_s, last_hz = start_s + frames * FRAME_S, usual_hz[1]
    return SimulatedContours(label, Voices.from_points(*(np.vstack(points[voice]) for voice in VOICES)), planted)
