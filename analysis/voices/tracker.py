"""The two-voice tracker: the low voice, then the high voice in what that leaves.

The encoder says which voice sounds and at about what pitch, even in noise and through fast chirps. The ridges confirm
that, and give the exact pitch every 5 ms.
"""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from analysis.clip import Band, Clip, Span
from analysis.contour import Contour
from analysis.encoder.boxes import encode_box
from analysis.encoder.network import HIGH_VOICE_HZ, LOW_VOICE_HZ, Encoding
from analysis.voices import track_repair
from analysis.voices.buzzes import buzz_salience
from analysis.voices.encoder_evidence import familiarity, pitch_chances, pitch_evidence, silence_evidence
from analysis.voices.paths import SILENT, PathCosts, best_path
from analysis.voices.ridges import HOP_S, Grid, Ridges, RidgeWindow, excerpt, find_ridges
from analysis.voices.salience import HIGH_HZ, LOW_HZ, comb_salience, compressed, whistle_salience
from analysis.voices.track_repair import Track
from analysis.voices.voices import Voices

VERSION = 2

LONGEST_PIECE_S = 20
"""The longest piece of a box that is traced at once, which bounds the memory."""
LONG_S, MIDDLE_S, SHORT_S = 0.05, 0.02, 0.01
WINDOWS = {LONG_S: (77, 420), MIDDLE_S: (180, 2500), SHORT_S: (520, 2500)}
"""Window lengths, and the pulse rates that each serves: slow pulses need a long one, and sweeps a short one."""
SLOW_HARMONICS_TOP_HZ = 6400
FASTEST_BUZZ_HZ = 300
CLEAR_BUZZ = (0.9, 1.6)
"""The saliences between which a buzz comes to rule out all faster rates."""
REFINING_HARMONICS = 5
LOW_THRESHOLD, LOW_COSTS = 0.55, PathCosts(glide=0.025, jump=6.0, switch=2.0)
HIGH_THRESHOLD, HIGH_COSTS = 0.55, PathCosts(glide=0.13, jump=7.0, switch=4.0)
LOW_RIDGES_WEIGHT = 0.8
LOW_SILENCE, HIGH_SILENCE = (0.3, 1.6), (0, 0.55)
"""The least and the most evidence against each voice where the encoder hears none."""
LEAST_IN_RUMBLE = (0.45, 1.0)
"""The mean evidence that a buzz needs, in a box that is unfamiliar to the encoder and in a familiar one."""
FLANK_COST = 0.25
HIDDEN_EVIDENCE = (-0.15, 0.12)
"""The limits on a high voice's evidence on a harmonic of the low, where it can be neither seen nor ruled out."""


def trace_voices(clip: Clip, box: Span | None = None, band: Band | None = None) -> Voices:
    """Both voices within `box`, in the clip's seconds. The sound round the box gives the noise.

    Only sound within `band` counts, though the pulse rate that it shows may lie under the band.
    """
    start_s, end_s = (max(box[0], 0), min(box[1], clip.duration_s)) if box else (0, clip.duration_s)
    if end_s - start_s < track_repair.SHORTEST_S:
        return Voices.from_points()
    frames = int((end_s - start_s) / HOP_S) + 1
    edges = np.linspace(0, frames, int((end_s - start_s) / LONGEST_PIECE_S) + 2).astype(int)
    pieces = [
        _trace(clip, (start_s + first * HOP_S, start_s + (last - 1) * HOP_S), band)
        for first, last in pairwise(edges.tolist())
    ]
    low, low_evidence, high, high_evidence = np.hstack(pieces)
    return Voices(_contour(start_s, low, low_evidence), _contour(start_s, high, high_evidence))


def _trace(clip: Clip, box: Span, band: Band | None) -> NDArray[np.float64]:
    """Rows of the low voice's track and its evidence, and of the high voice's."""
    sound, encoding = excerpt(clip, box, band), encode_box(clip, box, band)
    if encoding is None:
        return np.full((4, len(sound.times_s)), np.nan)
    ridges = {window_s: find_ridges(sound, window_s) for window_s in (MIDDLE_S, SHORT_S)}
    ridges[LONG_S] = find_ridges(sound, LONG_S, SLOW_HARMONICS_TOP_HZ)
    low, low_evidence = _low_voice(sound, ridges, encoding)
    high, high_evidence = _high_voice(ridges[MIDDLE_S], encoding, low)
    least_in_rumble = float(np.interp(familiarity(encoding), (0, 1), LEAST_IN_RUMBLE))
    low = track_repair.without_strays(low, low_evidence, ridges[MIDDLE_S], least_in_rumble=least_in_rumble)
    low, high = track_repair.reassign_overlap(low, high)
    return np.array([track_repair.smoothed(low), low_evidence, track_repair.smoothed(high), high_evidence])


def _low_voice(sound: RidgeWindow, ridges: dict[float, Ridges], encoding: Encoding) -> tuple[Track, Track]:
    chances = pitch_chances(encoding.low_voice, LOW_VOICE_HZ, LOW_HZ, len(sound.times_s))
    loudness = ridges[MIDDLE_S].loudness()[: ridges[MIDDLE_S].bins(HIGH_HZ[0])].max(axis=0)
    evidence = LOW_RIDGES_WEIGHT * _low_evidence(sound, ridges)
    evidence += pitch_evidence(chances) + silence_evidence(chances, encoding, loudness, LOW_SILENCE)
    low, along = _follow(evidence, LOW_HZ, LOW_COSTS)
    low = track_repair.correct_octaves(low, along)
    low = np.where(low > WINDOWS[MIDDLE_S][0], track_repair.refined(low, ridges[MIDDLE_S], REFINING_HARMONICS), low)
    low = np.where(low < FASTEST_BUZZ_HZ, track_repair.refined(low, ridges[LONG_S], REFINING_HARMONICS), low)
    return track_repair.without_whistles(low, ridges[MIDDLE_S]), along


def _high_voice(ridges: Ridges, encoding: Encoding, low: Track) -> tuple[Track, Track]:
    # The encoder may hear a lone whistle as either voice.
    unclaimed = pitch_chances(encoding.low_voice, LOW_VOICE_HZ, HIGH_HZ, len(low)) * np.isnan(low)
    unclaimed[LOW_VOICE_HZ[-1] < HIGH_HZ] = 0
    chances = np.minimum(pitch_chances(encoding.high_voice, HIGH_VOICE_HZ, HIGH_HZ, len(low)) + unclaimed, 1)
    silence = silence_evidence(chances, encoding, ridges.loudness()[ridges.bins(HIGH_HZ)], HIGH_SILENCE)
    evidence = _high_evidence(ridges, low, silence) + pitch_evidence(chances)
    high, along = _follow(evidence, HIGH_HZ, HIGH_COSTS)
    high = track_repair.without_strays(track_repair.refined(high, ridges, 1), along, ridges, harmonics=1)
    return track_repair.without_harmonics(high, along, low, ridges), along


def _low_evidence(sound: RidgeWindow, ridges: dict[float, Ridges]) -> Grid:
    salience = np.zeros((len(LOW_HZ), len(sound.times_s)), np.float32)
    for window_s, limits in WINDOWS.items():
        rows = slice(*np.searchsorted(LOW_HZ, limits))
        salience[rows] = np.maximum(salience[rows], comb_salience(compressed(ridges[window_s]), LOW_HZ[rows]))
    buzz = buzz_salience(sound, LOW_HZ[LOW_HZ <= FASTEST_BUZZ_HZ])
    # In a dense comb every third or fifth harmonic makes as good a comb, but the envelope is not deceived.
    faster = LOW_HZ[:, None] > 1.5 * LOW_HZ[buzz.argmax(axis=0)]
    salience *= 1 - faster * np.interp(buzz.max(axis=0), CLEAR_BUZZ, (0, 0.8)).astype(np.float32)
    salience[: len(buzz)] = np.maximum(salience[: len(buzz)], buzz)
    # Loud frames are scaled down, or the path would chase their every flicker.
    return np.asarray(salience / np.sqrt(np.maximum(salience.max(axis=0), 1)) - LOW_THRESHOLD)


def _high_evidence(ridges: Ridges, low: Track, silence: Grid) -> Grid:
    salience, hidden = whistle_salience(ridges, low)
    crests = np.log1p(salience / 4) - HIGH_THRESHOLD
    evidence = np.where(hidden, np.clip(0.15 * crests, *HIDDEN_EVIDENCE), crests + silence)
    # A crest flickers between neighbouring rows, and a sweep smears it.
    for _ in range(2):
        evidence[1:] = np.maximum(evidence[1:], evidence[:-1] - FLANK_COST)
        evidence[:-1] = np.maximum(evidence[:-1], evidence[1:] - FLANK_COST)
    return evidence


def _follow(evidence: Grid, scale_hz: NDArray[np.float64], costs: PathCosts) -> tuple[Track, Track]:
    """The best track, and the evidence along it."""
    path = best_path(evidence, costs)
    return np.where(path == SILENT, np.nan, scale_hz[path]), evidence[path, np.arange(len(path))].astype(np.float64)


def _contour(start_s: float, track: Track, evidence: Track) -> Contour:
    sounding = np.flatnonzero(~np.isnan(track))
    return Contour(
        start_s + HOP_S * sounding.astype(np.float64), track[sounding], 0.5 + 0.5 * np.tanh(evidence[sounding])
    )
