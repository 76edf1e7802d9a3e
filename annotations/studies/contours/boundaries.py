"""A contour's subunits: found by the paper's rules, except in a voice that a person has cut."""

from collections.abc import Mapping, Sequence

import numpy as np

from analysis.subunits.segmentation import Subunit, segment
from analysis.voices.voices import Voices


def subunits_of(voices: Voices, cuts: Mapping[str, Sequence[float]]) -> list[Subunit]:
    """A contour's subunits, at the given cuts or by the rules. A frame at a cut begins the later subunit.

    >>> subunits_of(Voices.from_points(low=[[t / 10, 700] for t in range(6)]), {"low": [0.2, 9]})
    [Subunit(voice='low', start_s=0.0, end_s=0.1), Subunit(voice='low', start_s=0.2, end_s=0.5)]
    """
    found, subunits = segment(voices), []
    for voice, contour in voices.sounding().items():
        if voice in cuts:
            parts = np.split(contour.times_s, np.searchsorted(contour.times_s, sorted(cuts[voice])))
            subunits += [Subunit(voice, float(part[0]), float(part[-1])) for part in parts if len(part) > 1]
        else:
            subunits += [part for part in found if part.voice == voice]
    return subunits
