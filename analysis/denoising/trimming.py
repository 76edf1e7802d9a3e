"""Where calls start and end. Tonal peaks mark a call, and the buzzes and click trains that adjoin them belong to it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from analysis.clip import Band, Clip, Span
from analysis.denoising.frames import Framing
from analysis.denoising.pulses import is_pulse_train
from analysis.denoising.separation import Activity

AUDIBLE_LEVEL = 6
"""A frame sounds if its peaks and pulses hold this many times the background's power in one bin."""
LONGEST_GAP_S = 0.25
"""Longer silences part two calls. The gaps inside a call are about 0.1 to 0.2 s."""
LEAST_TONAL = 4.0
"""The summed probability that makes a sound a call: 0.1 s of one clear harmonic."""
LONGEST_PULSE_TEST_S = 3
FAINT_SHARE = 0.04
"""Beside a call, another with less than this share of its weight is an echo or a distant whale."""
NEARBY_S = 3
EDGE_RANGE = 10 ** (-27 / 10)
BAND_PERCENTILE = 10
BAND_MARGIN_HZ = 120


@dataclass(frozen=True)
class Call:
    """The frames from `first` up to `last`, with the echoes that follow the call."""

    first: int
    last: int


def find_calls(sound: Clip, activity: Activity) -> list[Call]:
    hop_s = Framing(sound.rate).hop_s
    calls = []
    for frames in _runs(np.flatnonzero(activity["level"] > AUDIBLE_LEVEL), LONGEST_GAP_S / hop_s):
        first, last = int(frames[0]), int(frames[-1]) + 1
        opening = sound.between(first * hop_s, min(last * hop_s, first * hop_s + LONGEST_PULSE_TEST_S))
        if activity["tonal"][first:last].sum() >= LEAST_TONAL or is_pulse_train(opening):
            calls.append(Call(first, last))
    return calls


def trim(calls: list[Call], activity: Activity, hop_s: float, box: Span) -> tuple[Span, Band] | None:
    """The bounds of the calls in the box, without echoes, faint neighbours, or the ends of calls that it only clips."""
    start, end = (round(time_s / hop_s) for time_s in box)
    inside = [
        Call(max(call.first, start), min(call.last, end)) for call in calls if call.first < end and call.last > start
    ]
    if not inside:
        return None
    weights = [float(np.sqrt(activity["direct"][call.first : call.last]).sum()) for call in inside]
    kept = [call for call, weight in zip(inside, weights) if weight >= 0.2 * max(weights)]
    frames = np.concatenate([_direct(call, activity) for call in kept])
    if len(frames) < 3:
        return None
    lows, highs = activity["low_hz"][frames], activity["high_hz"][frames]
    clear = highs > 0
    if not clear.any():
        return None
    low_hz = np.percentile(lows[clear], BAND_PERCENTILE) - BAND_MARGIN_HZ
    high_hz = np.percentile(highs[clear], 100 - BAND_PERCENTILE) + BAND_MARGIN_HZ
    return (float(frames[0] * hop_s), float(frames[-1] * hop_s)), (float(low_hz), float(high_hz))


def _direct(call, activity):
    direct = activity["direct"][call.first : call.last]
    return call.first + np.flatnonzero(direct > max(AUDIBLE_LEVEL, EDGE_RANGE * np.percentile(direct, 80)))


def _runs(frames: NDArray[np.intp], longest_gap: float) -> list[NDArray[np.intp]]:
    return np.split(frames, np.flatnonzero(np.diff(frames) > longest_gap) + 1) if len(frames) else []
