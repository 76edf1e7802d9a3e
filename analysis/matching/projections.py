"""The fitted linear maps that shorten evidence. `python -m benchmarks.fitting.projections` makes them."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from analysis.matching.levels import Frames

PATH = Path(__file__).with_name("projections.npz")
FRAME_LENGTH = 96
VECTOR_LENGTH = 3 * FRAME_LENGTH
# A reference's pitch over a query's. Wider shifts confuse types that differ mainly in pitch.
PITCH_SHIFTS = (1.0, 1 / 1.055, 1.055)


@dataclass(frozen=True, eq=False)
class Projections:
    frame: Frames
    """Maps a frame of evidence to the directions that tell calls apart and that distance and noise disturb least."""
    shifts: Frames
    """For each of `PITCH_SHIFTS`, from a short frame to that of the same sound at the shifted pitch."""


@cache
def projections() -> Projections:
    with np.load(PATH) as arrays:
        return Projections(**{name: arrays[name].astype(np.float32) for name in arrays.files})
