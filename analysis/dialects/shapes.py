"""What is compared of a call type's contours: measures of each call and of its subunits, and a median contour."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from analysis.dialects.differences import median_of_known
from analysis.dialects.permutation import rows_of_each
from analysis.measurements import measure_contours
from analysis.subunits.features import Numbers, Values, polynomial_fit
from analysis.subunits.segmentation import Subunit
from analysis.voices.voices import VOICES, Voice, Voices

PLACES = np.linspace(0, 1, 60)
"""Where a contour is sampled, as shares of its call's duration."""
SILENCE_S = 0.05
MOST_SUBUNITS = 4
LEAST_SHARE = 0.2
"""The share of a type's calls that must have a measure. A rarer voice is more likely the tracker's mistake."""
FREQUENCIES = ("mean", "start", "end", "lowest", "highest")


class Measure(NamedTuple):
    name: str
    title: str
    unit: str
    of_subunit: bool = False


@dataclass(frozen=True)
class CallShape:
    """One call, reduced to what is compared."""

    duration_s: float
    hz: Values
    """For each of VOICES, its frequency at each of PLACES, or NaN where it is silent."""
    frequencies_hz: dict[Voice, list[float]]
    """For each voice that sounds, its FREQUENCIES."""
    subunits: dict[Voice, list[tuple[float, float]]]
    """The duration and the mean frequency of each."""

    @classmethod
    def of(cls, voices: Voices, subunits: Sequence[Subunit]) -> Self:
        """The shape of a call in which at least one voice sounds."""
        measured, sounding = measure_contours(voices), voices.sounding()
        duration_s = measured.duration_s or 0
        times_s = min(contour.times_s[0] for contour in sounding.values()) + duration_s * PLACES
        hz, frequencies_hz, parts = np.full((len(VOICES), len(PLACES)), np.nan), {}, {}
        for voice, contour in sounding.items():
            # A person's contour may have far fewer points than the tracker's.
            reach_s = max(SILENCE_S, np.median(np.diff(contour.times_s)) if len(contour) > 1 else 0) / 2 + 1e-4
            heard = np.abs(times_s[:, None] - contour.times_s).min(axis=1) <= reach_s
            hz[VOICES.index(voice), heard] = np.interp(times_s[heard], contour.times_s, contour.frequencies_hz)
            others = [getattr(getattr(measured, voice), f"{name}_hz") for name in FREQUENCIES[1:]]
            frequencies_hz[voice] = [float(contour.frequencies_hz.mean()), *others]
            own = [each for each in subunits if each.voice == voice]
            parts[voice] = [(x.end_s - x.start_s, float(polynomial_fit(*x.frames(contour))[0][0])) for x in own]
        return cls(duration_s, hz, frequencies_hz, parts)

    def lines(self) -> dict[Voice, list[list[float]]]:
        return _lines(self.duration_s, self.hz)


def _lines(duration_s: float, hz: Values) -> dict[Voice, list[list[float]]]:
    """Each voice's `[seconds, hertz]` pairs from the call's start. Hertz are 0 where it is silent."""
    return {
        voice: [[round(duration_s * at, 3), round(value)] for at, value in zip(PLACES.tolist(), row, strict=True)]
        for voice, row in zip(VOICES, np.nan_to_num(hz).tolist(), strict=True)
        if any(row)
    }


def median_lines(shapes: Sequence[CallShape], encounters: Numbers) -> dict[Voice, list[list[float]]]:
    """The median of the encounters' median contours, stretched to their median duration, where half of them sound."""

    def median(rows: Values) -> Values:
        return np.where(np.isfinite(rows).mean(axis=0) >= 0.5, median_of_known(rows), np.nan)

    calls = np.array([[shape.duration_s, *shape.hz.ravel()] for shape in shapes])
    duration_s, *hz = median(np.array([median(calls[rows]) for rows in rows_of_each(encounters)]))
    return _lines(float(duration_s), np.reshape(hz, (len(VOICES), -1)))


def measure_shapes(shapes: Sequence[CallShape]) -> tuple[list[Measure], Values]:
    """The measures that calls of one type can be compared by, and a row of their values for each call.

    Subunits are compared by their place, among the calls that have the voice's commonest number of them.
    """
    columns = {Measure("call_duration_s", "Duration", "s"): [shape.duration_s for shape in shapes]}
    for voice in VOICES:
        for place, name in enumerate(FREQUENCIES):
            measure = Measure(f"{voice}_voice_{name}_hz", f"{voice.capitalize()} voice, {name}", "Hz")
            columns[measure] = [x.frequencies_hz[voice][place] if voice in x.frequencies_hz else np.nan for x in shapes]
    for voice in VOICES:
        counts = Counter(len(shape.subunits[voice]) for shape in shapes if voice in shape.subunits)
        usual = max(sorted(counts), key=counts.__getitem__, default=0)
        for number in range(usual if 1 < usual <= MOST_SUBUNITS else 0):
            parts = [x.subunits[voice][number] if len(x.subunits.get(voice, ())) == usual else None for x in shapes]
            for place, (name, unit) in enumerate((("duration", "s"), ("mean", "Hz"))):
                title = f"{voice.capitalize()} subunit {number + 1} of {usual}, {name}"
                measure = Measure(f"{voice}_subunit_{number + 1}_{name}_{unit.lower()}", title, unit, of_subunit=True)
                columns[measure] = [part[place] if part else np.nan for part in parts]
    kept = [measure for measure, column in columns.items() if np.isfinite(column).sum() >= LEAST_SHARE * len(shapes)]
    return kept, np.array([columns[measure] for measure in kept], np.float64).T
