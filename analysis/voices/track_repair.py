"""What only a whole stretch of a track shows: that it is an echo, a stray sound, or one harmonic of its neighbour.

A track is each frame's frequency, and NaN where the voice is silent.
"""

from itertools import pairwise
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from analysis.voices.ridges import HOP_S, Ridges
from analysis.voices.salience import HARMONICS, HIGH_HZ, on_harmonic

Track: TypeAlias = NDArray[np.float64]

JUMP_OCTAVES = 0.15
SHORTEST_S = 0.04
NEAR_S = 0.06
FADED_DB = 19
"""How far under its body the end of a stretch must lie to be an echo."""
STRAY_DB = 17
"""How far under the call's loudest a stretch with little evidence of its own must lie to be background."""
CONVINCING = 40
"""Evidence, summed over frames, that keeps a stretch however quiet it is."""
RUMBLE_TOP_HZ = 180
"""The top of the band in which surf and engines mimic a faint voice."""
SAME_SOUND_S = 3.0
ECHO_S, ECHO_RATIO = 0.3, 4
HIGHEST_NOTE_HZ, LONGEST_CHIRP_S = 2600, 0.13
CHIRP_OCTAVES = 0.04
"""A voice that moves this far in every frame leaves no ridge by which to judge it."""
CLEAR_CREST_DB = 4
LEAST_HIGH_S = 0.06
LEAST_HIGH_EVIDENCE, LEAST_HIGH_PER_FRAME = 11, 0.2


def stretches(track: Track) -> list[slice]:
    """The runs of frames with neither a silence nor a jump."""
    joined, sounding = np.abs(np.diff(np.log2(track))) < JUMP_OCTAVES, ~np.isnan(track)
    starts, lasts = (
        np.flatnonzero(sounding & ~np.append(False, joined)),
        np.flatnonzero(sounding & ~np.append(joined, False)),
    )
    return [slice(start, last + 1) for start, last in zip(starts.tolist(), lasts.tolist(), strict=True)]


def correct_octaves(track: Track, evidence: Track) -> Track:
    """The track with each leap to a harmonic undone. Where a comb fades, a track leaps to the harmonic that lasts."""
    track = track.copy()
    for before, after in pairwise(stretches(track)):
        if (after.start - before.stop) * HOP_S > 2 * NEAR_S:
            continue
        ratio = np.median(track[after][:5]) / np.median(track[before][-5:])
        upper, lower, ratio = (after, before, ratio) if ratio > 1 else (before, after, 1 / ratio)
        harmonic = round(ratio)
        fainter = evidence[upper].mean() < 0.6 * np.quantile(evidence[lower], 0.75)
        lesser = evidence[upper].sum() < 1.5 * evidence[lower].sum()
        if fainter and lesser and 2 <= harmonic <= 6 and abs(ratio / harmonic - 1) < 0.04:
            track[upper] /= harmonic
    return track


def without_whistles(low: Track, ridges: Ridges) -> Track:
    """The low voice without what is a whistle: long stretches in the high voice's range, and combs with few teeth."""
    low = low.copy()
    numbers = np.arange(1, HARMONICS + 1)
    heights_db = ridges.along(numbers[:, None] * low)[0]
    for part in stretches(low):
        too_high = (low[part] > HIGHEST_NOTE_HZ).sum() * HOP_S > LONGEST_CHIRP_S and low[part].min() > 0.95 * HIGH_HZ[0]
        teeth = numbers[heights_db[:, part].mean(axis=1) > 0.15 * heights_db[:, part].mean(axis=1).max()]
        spacing = np.gcd.reduce(teeth)
        if too_high or (spacing > 3 and spacing * low[part].min() > HIGHEST_NOTE_HZ):
            low[part] = np.nan
    return low


def without_strays(
    track: Track, evidence: Track, ridges: Ridges, harmonics: int = HARMONICS, least_in_rumble: float = 0
) -> Track:
    """The track without echo tails, specks, and faint sounds beside a loud call."""
    power = ridges.along(np.arange(1, harmonics + 1)[:, None] * track)[1].sum(axis=0)
    level_db = 10 * np.log10(power + 1e-12)
    parts = stretches(track)
    bodies_db = np.array([np.quantile(level_db[part], 0.75) for part in parts])
    middles_s = np.array([(part.start + part.stop) / 2 * HOP_S for part in parts])
    kept = np.full_like(track, np.nan)
    for part, body_db, middle_s in zip(parts, bodies_db, middles_s, strict=True):
        if np.median(np.abs(np.diff(np.log2(track[part]), append=np.log2(track[part][-1])))) > CHIRP_OCTAVES:
            kept[part] = track[part]
            continue
        under_db = bodies_db[np.abs(middles_s - middle_s) < SAME_SOUND_S].max() - body_db
        if under_db > STRAY_DB and evidence[part].sum() < CONVINCING:
            continue
        if np.median(track[part]) < RUMBLE_TOP_HZ and evidence[part].mean() < least_in_rumble:
            continue
        end = part.start + np.flatnonzero(level_db[part] >= body_db - FADED_DB)[-1] + 1
        kept[part.start : end] = track[part.start : end]
    for part in stretches(kept):
        if len(kept[part]) * HOP_S < SHORTEST_S:
            kept[part] = np.nan
    return kept


def without_harmonics(high: Track, evidence: Track, low: Track, ridges: Ridges) -> Track:
    """The stretches of the high voice that part from the low voice's harmonics, and are no echo of one."""
    own = ~on_harmonic(high, low)
    power = ridges.along(high)[1]
    # When the low voice moves on or stops, its echo holds the frequency that it left, more quietly.
    for lag in range(2, round(ECHO_S / HOP_S), 3):
        now, then = slice(lag, None), slice(None, -lag)
        if len(high) > lag:
            earlier = ridges.power[ridges.bins(np.nan_to_num(high[now])), np.arange(len(high) - lag)]
            own[now] &= ~(on_harmonic(high[now], low[then]) & (earlier > ECHO_RATIO * power[now]) & (power[now] > 0))
    kept = np.full_like(high, np.nan)
    for part in stretches(high):
        shown = evidence[part][own[part]]
        needed = max(LEAST_HIGH_EVIDENCE, LEAST_HIGH_PER_FRAME * len(high[part]))
        if len(shown) * HOP_S >= LEAST_HIGH_S and shown.sum() >= needed:
            kept[part] = high[part]
    return kept


def reassign_overlap(low: Track, high: Track) -> tuple[Track, Track]:
    """Both tracks, with any low stretch that runs on as the high voice given to that voice. Their ranges overlap."""
    low, high = low.copy(), high.copy()
    reach = round(NEAR_S / HOP_S)
    for part in stretches(low):
        if low[part].min() < 0.95 * HIGH_HZ[0]:
            continue
        edges = (part.start, part.stop - 1)
        if any((np.abs(high[max(at - reach, 0) : at + reach] / low[at] - 1) < 0.12).any() for at in edges):
            high[part], low[part] = low[part], np.nan
    return low, high


def refined(track: Track, ridges: Ridges, harmonics: int) -> Track:
    """The track moved onto the crests of its first harmonics, which are far sharper than the evidence."""
    numbers = np.arange(1, harmonics + 1)[:, None]
    crests_hz, heights_db = ridges.crests_near(numbers * track)
    weights = numbers * np.maximum(heights_db - CLEAR_CREST_DB, 0)
    return np.asarray((track + (weights * crests_hz / numbers).sum(axis=0)) / (1 + weights.sum(axis=0)))


def smoothed(track: Track) -> Track:
    """The track without the jitter of single frames."""
    track = track.copy()
    for part in stretches(track):
        padded = np.pad(track[part], 2, "reflect", reflect_type="odd")
        track[part] = np.convolve(padded, np.array([1, 2, 3, 2, 1]) / 9, "valid")
    return track
