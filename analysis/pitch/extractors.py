"""Trace a call's pulse rate."""

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from analysis.clip import Clip
from analysis.contour import Contour
from analysis.pitch import periodicity
from analysis.pitch.periodicity import HOP, RATE
from analysis.pitch.tracking import Costs, best_path, candidates
from analysis.pitch.whitening import whitened

VERSION = 3

_EXTRACTORS = {
    "praat": (periodicity.praat, Costs(voicing_threshold=0.5, octave=0.08, jump=1.4, switch=1.0)),
    "yin": (periodicity.yin, Costs(voicing_threshold=0.4, octave=0.05, jump=1.2, switch=0.9)),
    "sacf": (periodicity.sacf, Costs(voicing_threshold=0.22, octave=0.05, jump=0.7, switch=0.55)),
}
METHODS = tuple(_EXTRACTORS)
# Frames this far below the call's loudest may be echo or background, and at twice as far they are.
QUIET_DB = 8
SHORTEST_CLIP_S = 0.02
# A note ends at a gap or at a step of this many octaves. Brief or comparatively weak ones are chance finds in noise.
NOTE_STEP_OCTAVES, SHORTEST_NOTE_S, WEAKEST_NOTE_SHARE = 0.15, 0.05, 0.5


def trace_contour(clip: Clip, method: str = "sacf", min_hz: float = 80, max_hz: float = 2400) -> Contour:
    """The pulse rate of the strongest voice in `clip`, every 5 ms where it sounds."""
    if method not in _EXTRACTORS:
        raise ValueError(f"Unknown extractor {method!r}; choose from {', '.join(METHODS)}.")
    if not 0 < min_hz < max_hz:
        raise ValueError("The lowest pulse rate must be above zero and below the highest.")
    if clip.duration_s < SHORTEST_CLIP_S or np.ptp(clip.samples) == 0:
        return Contour(np.empty(0), np.empty(0), np.empty(0))
    measure, costs = _EXTRACTORS[method]
    samples = whitened(Clip(clip.samples - clip.samples.mean(), clip.rate).resampled(RATE).samples)
    hz, heights = candidates(measure(samples, 1 / min_hz), min_hz, max_hz, costs.octave)

    power = ndimage.uniform_filter1d(samples.astype(np.float64) ** 2, 6 * HOP)
    level_db = 10 * np.log10(np.maximum(np.append(power, power[-1])[::HOP][: len(hz)], 1e-20))
    quietness = np.clip((np.percentile(level_db, 97) - level_db - QUIET_DB) / QUIET_DB, 0, 1)
    octaves = np.log2(hz / np.sqrt(min_hz * max_hz))
    path = best_path(
        octaves, heights + costs.octave * octaves, costs.voicing_threshold + quietness, costs.jump, costs.switch
    )
    voiced = np.flatnonzero(path < hz.shape[1])
    chosen = voiced, path[voiced]
    kept = _in_clear_notes(voiced, octaves[chosen], heights[chosen])
    return Contour(
        voiced[kept] * HOP / RATE, np.clip(hz[chosen][kept], min_hz, max_hz), np.clip(heights[chosen][kept], 0, 1)
    )


def _in_clear_notes(
    frames: NDArray[np.int64], octaves: NDArray[np.float64], strength: NDArray[np.float64]
) -> NDArray[np.bool_]:
    if not len(frames):
        return np.zeros(0, bool)
    notes = np.append(0, np.cumsum((np.diff(frames) > 1) | (np.abs(np.diff(octaves)) > NOTE_STEP_OCTAVES)))
    lengths = np.bincount(notes)
    means = np.bincount(notes, strength) / lengths * (lengths * HOP / RATE >= SHORTEST_NOTE_S)
    return np.asarray(means[notes] > WEAKEST_NOTE_SHARE * means.max())
