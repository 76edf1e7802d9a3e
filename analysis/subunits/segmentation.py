"""Cut each voice into subunits: at silences, then at jumps, then where a gradual contour departs from its fit."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from analysis.contour import Contour
from analysis.subunits.features import PLACES, Values, polynomial_fit
from analysis.voices.voices import Voice, Voices

# Shapiro, Tyack and Seneff's rules.
SILENCE_S = 0.1
JUMP_HZ = 500
JUMP_WIDTHS_S = (0.02, 0.06, 0.12, 0.25)
MOST_GRADUAL_PARTS = 3

STEP_S = 0.01
ABRUPTNESS = 3
"""How many times as steep as the contour on either side a jump must be."""
SIDE_S = 0.08
SHORTEST_S = 0.03
GRADUAL_ERROR = 0.035
"""The RMS error of fit, as a share of the frequency, above which a stretch is split."""
SHORTEST_GRADUAL_S = 0.1


@dataclass(frozen=True)
class Subunit:
    """A stretch of one voice, from its first frame to its last."""

    voice: Voice
    start_s: float
    end_s: float

    def frames(self, contour: Contour) -> tuple[Values, Values]:
        """The times and frequencies within it. Stored times are rounded, so the ends have a little slack."""
        inside = slice(*np.searchsorted(contour.times_s, (self.start_s - 1e-4, self.end_s + 1e-4)))
        return contour.times_s[inside], contour.frequencies_hz[inside]


def segment(voices: Voices) -> list[Subunit]:
    """The low voice's subunits in time order, then the high voice's. The call's type plays no part.

    >>> segment(Voices.from_points(low=[[t / 100, 700 if t < 40 else 1400] for t in range(90)]))
    [Subunit(voice='low', start_s=0.0, end_s=0.39), Subunit(voice='low', start_s=0.4, end_s=0.89)]
    """
    subunits = []
    for voice, contour in voices.sounding().items():
        parts = [(contour.times_s, contour.frequencies_hz)]
        for find_cuts in (_silences, _jumps, _bends):
            parts = [piece for part in parts for piece in _cut(*part, find_cuts(*part))]
        spans = [(float(times_s[0]), float(times_s[-1])) for times_s, _ in parts]
        lasting = [(start_s, end_s) for start_s, end_s in spans if end_s - start_s >= SHORTEST_S]
        subunits += [Subunit(voice, *span) for span in lasting or spans]
    return subunits


def _cut(times_s: Values, hz: Values, cuts: Sequence[int]) -> Iterator[tuple[Values, Values]]:
    for start, end in pairwise(sorted({0, *cuts, len(hz)})):
        yield times_s[start:end], hz[start:end]


def _silences(times_s: Values, _: Values) -> list[int]:
    steps_s = np.diff(times_s)
    if not len(steps_s):
        return []
    frame_s = np.sort(steps_s)[(len(steps_s) - 1) // 2]
    return [int(at) + 1 for at in np.flatnonzero(steps_s - frame_s >= SILENCE_S - 1e-6)]


def _jumps(times_s: Values, hz: Values) -> list[int]:
    """Steps beyond the local slope. Taken literally, the paper's rule would cut a steady sweep into many pieces."""
    if np.ptp(hz) < JUMP_HZ:
        return []
    even_s = np.arange(times_s[0], times_s[-1], STEP_S, dtype=np.float64)
    even_hz = np.interp(even_s, times_s, hz)
    slopes = np.abs(np.diff(even_hz))
    taken = np.zeros(len(even_s), bool)
    cuts = []
    for width in (round(width_s / STEP_S) for width_s in JUMP_WIDTHS_S):
        changes_hz = np.abs(even_hz[width:] - even_hz[:-width])
        starts = np.flatnonzero(changes_hz >= JUMP_HZ)
        starts = starts[(starts > 0) & (starts + width < len(slopes))]
        side = np.arange(max(width, round(SIDE_S / STEP_S)))
        before = slopes[np.maximum(starts[:, None] - 1 - side, 0)]
        after = slopes[np.minimum(starts[:, None] + width + side, len(slopes) - 1)]
        glides_hz = width * np.sort([before, after])[:, :, len(side) // 2].max(axis=0)
        beyond_hz = changes_hz[starts] - glides_hz
        abrupt = (beyond_hz >= JUMP_HZ) & (changes_hz[starts] >= ABRUPTNESS * glides_hz)
        for start in starts[abrupt][np.argsort(-beyond_hz[abrupt], kind="stable")]:
            if not taken[start : start + width + 1].any():
                taken[start : start + width + 1] = True
                cuts.append(_halfway(times_s, hz, even_s[start], even_s[start + width]))
    return cuts


def _halfway(times_s: Values, hz: Values, start_s: float, end_s: float) -> int:
    """The first frame after `start_s` that is nearer to the frequency at `end_s`."""
    from_hz, to_hz = np.interp((start_s, end_s), times_s, hz)
    return int(np.argmax((times_s > start_s) & ((hz - from_hz) / (to_hz - from_hz) >= 0.5)))


def _bends(times_s: Values, hz: Values) -> list[int]:
    cuts = [0, len(hz)]
    for _ in range(MOST_GRADUAL_PARTS - 1):
        bends = [(*_bend(times_s[start:end], hz[start:end]), start) for start, end in pairwise(sorted(set(cuts)))]
        error, frame, start = max(bends)
        if error <= GRADUAL_ERROR:
            break
        cuts.append(start + frame)
    return cuts


def _bend(times_s: Values, hz: Values) -> tuple[float, int]:
    """The fit's relative error, and the frame away from the ends at which the contour departs most from it."""
    duration_s = times_s[-1] - times_s[0]
    inner = np.minimum(PLACES, 1 - PLACES) * duration_s >= SHORTEST_GRADUAL_S
    if not inner.any() or len(hz) < 8:
        return 0.0, 0
    coefficients, departure_hz = polynomial_fit(times_s, hz)
    at_s = times_s[0] + duration_s * PLACES[np.argmax(np.abs(departure_hz) * inner)]
    return float(np.sqrt(np.mean(departure_hz**2)) / coefficients[0]), int(np.searchsorted(times_s, at_s))
