"""The views of a call, balanced and joined into one frame for every 23 ms."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from analysis.matching import views
from analysis.matching.levels import HOP_S, Frames, Levels

FRAME_S = 2 * HOP_S
# Each view, its weight, and the share of its mean over the clip that is put down to the recording, not the call.
VIEWS = (
    (views.ridges, 1.0, 0.5),
    (views.spacing, 1.0, 0.3),
    (views.orientation, 1.2, 0.7),
    (views.lines, 1.0, 0.7),
    (views.glide, 0.6, 0.7),
    (views.texture, 0.6, 0.9),
)
# Types differ more in how one part turns into the next than in their long notes, so what lasts is played down.
LASTING_S, LASTING_SHARE = 0.23, 0.6
# Frames are scaled against their surroundings, so that a faint call is not lost beside a loud one.
SURROUNDINGS_S, SURROUNDINGS_SHARE, CLIP_SHARE = 0.35, 0.18, 0.01


@dataclass(frozen=True, eq=False)
class CallFrames:
    frames: Frames
    """Vectors of length up to 1. Frames that are quiet for their surroundings are shorter."""
    activity: Frames
    """How much tonal sound each frame holds above the background, in squared decibels."""


def call_frames(levels: Levels) -> CallFrames:
    box = slice(levels.box.start // 2, levels.box.stop // 2)
    parts = [weight * _balanced(_paired(view(levels.decibels)), steady) for view, weight, steady in VIEWS]
    frames = np.hstack(parts) / np.linalg.norm([weight for _, weight, _ in VIEWS])
    tonal = ndimage.median_filter(_paired(views.peaks(levels.decibels) ** 2).mean(axis=1), 3)
    return CallFrames(frames[box].astype(np.float32), np.maximum(tonal - np.percentile(tonal, 25), 0)[box])


def _paired(hops: Frames) -> Frames:
    return np.asarray((hops[:-1:2] + hops[1::2]) / 2)


def _balanced(frames: Frames, steady_share: float) -> Frames:
    frames = frames - steady_share * frames.mean(axis=0)
    frames -= LASTING_SHARE * ndimage.gaussian_filter1d(frames, LASTING_S / FRAME_S, axis=0, truncate=3)
    energy = np.square(frames).sum(axis=1)
    surroundings = ndimage.gaussian_filter1d(energy, SURROUNDINGS_S / FRAME_S)
    scale = np.sqrt(energy + SURROUNDINGS_SHARE * surroundings + CLIP_SHARE * energy.mean() + 1e-12)
    return np.asarray(frames / scale[:, None])
