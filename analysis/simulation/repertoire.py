"""Invented call types. They borrow the shapes of resident killer whales' calls, but copy no real type."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class SimulatedSubunit:
    """An unbroken stretch of one voice, whose pulse rate passes smoothly through evenly spaced knots.

    Under about 100 Hz it is a buzz, and under about 40 Hz one hears the single clicks.
    """

    start_s: float
    end_s: float
    knots_hz: tuple[float, ...]
    level_db: float = 0.0


@dataclass(frozen=True)
class CallType:
    """The subunits of the low and the high voice, each in time order, and the low voice's timbre."""

    name: str
    pods: tuple[str, ...]
    low: tuple[SimulatedSubunit, ...]
    high: tuple[SimulatedSubunit, ...] = ()
    formants_hz: tuple[float, ...] = (2200, 5500)
    fundamental_db: float = -6.0
    """The first harmonic's level beside what the formants alone would give it; `-inf` leaves it out."""

    @property
    def duration_s(self) -> float:
        return max(subunit.end_s for subunit in self.low + self.high)


REPERTOIRE: tuple[CallType, ...] = (
    # A long rising note that drops to a short, rough ending.
    CallType(
        "SIM01",
        ("X",),
        (SimulatedSubunit(0, 0.85, (930, 1040, 1070, 1130, 1290)), SimulatedSubunit(0.85, 1.15, (620, 520, 560), -2)),
    ),
    # A buzz, then an upsweep that levels off.
    CallType(
        "SIM02",
        ("X", "Y"),
        (SimulatedSubunit(0, 0.3, (85, 110, 150), -4), SimulatedSubunit(0.3, 1.05, (650, 820, 1650, 1900, 1950, 1850))),
        formants_hz=(3200, 6500),
    ),
    # A high voice that leads, and a low arch under it.
    CallType(
        "SIM03",
        ("Y",),
        (SimulatedSubunit(0.25, 1.3, (520, 760, 830, 800, 700, 480)),),
        (SimulatedSubunit(0, 1.2, (4300, 5900, 6250, 6350, 6400, 6450, 6300), -5),),
        formants_hz=(1700, 4000),
    ),
    # A falling note with no fundamental.
    CallType(
        "SIM04",
        ("X", "Z"),
        (SimulatedSubunit(0, 0.95, (1150, 1380, 1300, 1080, 760, 520, 450)),),
        formants_hz=(2800, 6000),
        fundamental_db=-np.inf,
    ),
    # Three chirps, then a low note.
    CallType(
        "SIM05",
        ("Z",),
        (
            SimulatedSubunit(0, 0.13, (1200, 1900, 2200)),
            SimulatedSubunit(0.26, 0.39, (1200, 1950, 2250)),
            SimulatedSubunit(0.52, 0.65, (1250, 2000, 2300)),
            SimulatedSubunit(0.78, 1.3, (430, 590, 610, 560), 1),
        ),
        formants_hz=(2400, 4500),
        fundamental_db=-2,
    ),
    # A warble.
    CallType(
        "SIM06",
        ("Y", "Z"),
        (SimulatedSubunit(0, 1.2, (800, 1450, 1000, 1550, 1050, 1600, 1100, 750)),),
        formants_hz=(2000, 4800),
        fundamental_db=-3,
    ),
    # A click train that speeds up into a low note, which jumps an octave.
    CallType(
        "SIM07",
        ("X",),
        (
            SimulatedSubunit(0, 0.35, (28, 40, 75), -5),
            SimulatedSubunit(0.35, 0.85, (340, 410, 420, 430)),
            SimulatedSubunit(0.85, 1.25, (980, 1010, 930, 760), 1),
        ),
        formants_hz=(1800, 4200),
        fundamental_db=-14,
    ),
    # Two voices: a dip and a rise below, a flat whistle that steps up above.
    CallType(
        "SIM08",
        ("Z",),
        (SimulatedSubunit(0, 0.55, (1500, 1000, 860, 840)), SimulatedSubunit(0.68, 1.35, (700, 760, 980, 1500, 1750))),
        (SimulatedSubunit(0.1, 0.7, (7200, 7600, 7650), -7), SimulatedSubunit(0.7, 1.3, (8700, 8900, 9300), -7)),
        formants_hz=(2100, 4600),
    ),
)


def random_repertoire(n_types: int, rng: np.random.Generator) -> tuple[CallType, ...]:
    """Any number of call types, of which about a third have two voices and a quarter open with a buzz."""
    return tuple(_random_type(f"SIM{number:02}", rng) for number in range(1, n_types + 1))


def _random_type(name: str, rng: np.random.Generator) -> CallType:
    low: list[SimulatedSubunit] = []
    if rng.random() < 0.25:
        low.append(SimulatedSubunit(0, rng.uniform(0.15, 0.4), (rng.uniform(30, 110), rng.uniform(80, 180)), -4))
    n_notes = int(rng.integers(1, 4))
    for _ in range(n_notes):
        gap_s = rng.uniform(0.11, 0.18) if rng.random() < 0.3 else 0.0
        start_s = low[-1].end_s + gap_s if low else 0.0
        end_s = start_s + rng.uniform(0.45, 1.3) / n_notes**0.7
        low.append(SimulatedSubunit(start_s, end_s, _random_knots(250, 2200, 0.25, rng), rng.uniform(-3, 1)))
    high: tuple[SimulatedSubunit, ...] = ()
    if rng.random() < 0.33:
        start_s, end_s = low[-1].end_s * rng.uniform((0, 0.65), (0.3, 1))
        high = (SimulatedSubunit(start_s, end_s, _random_knots(3500, 10500, 0.08, rng), rng.uniform(-9, -2)),)
    return CallType(
        name,
        (str(rng.choice(("X", "Y", "Z"))),),
        tuple(low),
        high,
        formants_hz=(rng.uniform(1400, 3400), rng.uniform(4000, 7500)),
        fundamental_db=-np.inf if rng.random() < 0.15 else rng.uniform(-15, 0),
    )


def _random_knots(min_hz: float, max_hz: float, step: float, rng: np.random.Generator) -> tuple[float, ...]:
    """A random walk in log frequency, moved to a random place between two limits."""
    walk = np.cumsum(rng.normal(0, step, rng.integers(3, 7)))
    room = np.log(max_hz / min_hz)
    walk = np.minimum(walk - walk.min(), room)
    return tuple((min_hz * np.exp(walk + rng.uniform(0, room - walk.max()))).tolist())
