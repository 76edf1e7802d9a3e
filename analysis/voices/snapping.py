"""Pull a line drawn by hand onto the ridge that it follows."""

import numpy as np

from analysis.clip import Band, Clip
from analysis.contour import Contour
from analysis.voices.paths import PathCosts, best_path
from analysis.voices.ridges import excerpt, find_ridges
from analysis.voices.salience import compressed
from analysis.voices.track_repair import refined, smoothed
from analysis.voices.voices import Points, Voice, contour_through

REACH = {"low": 0.25, "high": 0.1}
"""How far the line may move, in octaves. Less than the gap to a neighbouring ridge."""
HARMONICS = {"low": 10, "high": 1}
STEPS = 30
PULL = 0.5
"""What the furthest move costs in each frame, so that the line stays as drawn where there is no ridge."""
COSTS = PathCosts(glide=0.08, jump=8.0, switch=8.0)
LONGEST_S = 20


def snap_to_ridge(clip: Clip, points: Points, voice: Voice, band: Band | None = None) -> Contour:
    """The ridge that a drawn line follows, every 5 ms from its first point to its last, in the clip's seconds.

    The low voice snaps by its harmonics as well, so its fundamental may be missing.
    """
    drawn = contour_through(points)
    if not len(drawn):
        return drawn
    start_s, end_s = max(drawn.times_s[0], 0), min(drawn.times_s[-1], clip.duration_s)
    if end_s - start_s > LONGEST_S:
        raise ValueError(f"A line of at most {LONGEST_S} s can be snapped at once.")
    if end_s <= start_s or clip.duration_s < 0.02:
        return drawn
    sound = excerpt(clip, (start_s, end_s), band)
    line_hz = np.interp(sound.times_s, drawn.times_s, drawn.frequencies_hz)
    ridges = find_ridges(sound, 0.05 if np.median(line_hz) < 250 else 0.02)
    levelled = compressed(ridges)
    moves = np.linspace(-1, 1, 2 * STEPS + 1)[:, None]
    choices_hz = line_hz * 2 ** (REACH[voice] * moves)
    heights = sum(levelled.along(k * choices_hz)[0] * k**-0.7 for k in range(1, HARMONICS[voice] + 1))
    # Every frame earns something, for the person has said that the voice sounds here.
    evidence = (heights - PULL * moves**2 + PULL + 2 * COSTS.switch).astype(np.float32)
    chosen = best_path(evidence, COSTS), np.arange(len(line_hz))
    return Contour(
        sound.times_s, smoothed(refined(choices_hz[chosen], ridges, min(HARMONICS[voice], 5))), np.ones(len(line_hz))
    )
