"""Fit `projections.npz` to simulated calls: `python -m benchmarks.fitting.projections`.

Run it after any change to the views, then raise `features.VERSION` and fit the confidence again.
"""

import numpy as np
from scipy import linalg, ndimage

from analysis.clip import Clip
from analysis.matching import views
from analysis.matching.features import core_of
from analysis.matching.frames import CallFrames, call_frames
from analysis.matching.levels import Frames, levels_above_noise
from analysis.matching.projections import FRAME_LENGTH, PATH, PITCH_SHIFTS
from benchmarks.fitting.practice_calls import practice_twins, practice_types

TYPES = 400
# Simulated calls differ from each other in fewer ways than real ones do, so their scatter is only partly believed.
SHRINKAGE = 5
TYPICAL_FRAME_NORM = 0.85


def discriminants(first: Frames, second: Frames) -> Frames:
    """The directions in which paired frames agree most, beside how much they differ."""
    shared = first.T @ second + second.T @ first
    scatter = (first - second).T @ (first - second)
    scatter = scatter / np.diag(scatter).mean() + SHRINKAGE * np.eye(len(scatter))
    directions = linalg.eigh(shared, scatter)[1][:, ::-1][:, :FRAME_LENGTH]
    directions *= np.sign(directions.sum(axis=0))
    return np.asarray(directions * TYPICAL_FRAME_NORM / np.sqrt(np.square(first @ directions).sum(axis=1).mean()))


def transposed(frames: Frames, factor: float) -> Frames:
    """Evidence as it would be at another pitch. Only the ridges and the spacing, which come first, move."""
    ridges, spacing, rest = np.split(frames, (views.PITCH_BANDS, 2 * views.PITCH_BANDS), axis=1)
    moved = [
        ndimage.shift(view, (0, np.log(factor) / np.log(hz[1] / hz[0])), order=1)
        for view, hz in ((ridges, views.RIDGE_HZ), (spacing, views.SPACING_HZ))
    ]
    return np.hstack([*moved, rest])


def _evidence(clip: Clip) -> CallFrames:
    return call_frames(levels_above_noise(clip, (0, clip.duration_s), None))


def main() -> None:
    rng = np.random.default_rng(2)
    pairs = []
    for call_type in practice_types(TYPES, rng):
        one, other = map(_evidence, practice_twins(call_type, rng))
        pairs.append(np.stack([one.frames, other.frames])[:, core_of(one.activity)])
    first, second = np.concatenate(pairs, axis=1)
    frame = discriminants(first, second)
    shifts = [np.linalg.lstsq(first @ frame, transposed(first, factor) @ frame)[0] for factor in PITCH_SHIFTS]
    np.savez(PATH, frame=frame.astype(np.float16), shifts=np.array(shifts).round(4).astype(np.float16))


if __name__ == "__main__":
    main()
