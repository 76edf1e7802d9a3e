"""Where calls start and end. Tonal peaks mark a call, and the buzzes and click trains that adjoin them belong to it."""

from dataclasses import dataclass

import numpy as np

from analysis.clip import Band, Span
from analysis.denoising.activity import Activity
from analysis.denoising.frames import HOP_S, runs

AUDIBLE_LEVEL = 6
"""The least power in a sounding frame's peaks and pulses, as a multiple of the background's in one bin."""
LONGEST_GAP_S = 0.25
"""The longest silence inside one call. Such gaps usually last 0.1 to 0.2 s."""
LEAST_EVIDENCE = 4.0
"""What makes a sound a call: 0.1 s of one clear harmonic, or of a buzz."""

EDGE_RANGE_DB = 20
"""How far under a call's loud frames a sound may be, and still extend it."""
PLAIN_LEVEL = 500
"""The level from which a sound extends a call, however loud the call is."""
SILENCE_COST = 0.25
"""The share of the silence between them that a clear sound must last, to join a call."""
FAINT_SHARE = 0.25
"""The share of a call's weight under which its neighbour is an echo or a distant whale."""
NEARBY_S = 3
BAND_PERCENTILE = 10
BAND_MARGIN_HZ = 120


@dataclass(frozen=True)
class Frames:
    """The frames from `first` up to, but without, `last`."""

    first: int
    last: int

    def of(self, activity: Activity) -> Activity:
        return activity[self.first : self.last]


def find_calls(activity: Activity) -> list[Frames]:
    """The stretches that hold a call and its echoes. Clicks, knocks and splashes on their own are none."""
    sounds = runs(np.flatnonzero(activity["level"] > AUDIBLE_LEVEL), LONGEST_GAP_S / HOP_S)
    stretches = [Frames(int(frames[0]), int(frames[-1]) + 1) for frames in sounds]
    return [stretch for stretch in stretches if _is_call(stretch, activity)]


def trim(calls: list[Frames], activity: Activity, hop_s: float, box: Span) -> tuple[Span, Band] | None:
    """The bounds of the calls in the box, without echoes, faint neighbours, or neighbours that it only clips."""
    start, end = (round(time_s / hop_s) for time_s in box)
    cores, clipped = [], []
    for call in calls:
        boxed = Frames(max(call.first, start), min(call.last, end))
        if boxed.first < boxed.last and _is_call(boxed, activity) and (core := _core(boxed, activity)):
            cores.append(core)
            if _weight(boxed, activity) < _weight(call, activity) / 2:
                clipped.append(core)
    if not cores:
        return None
    clear = _without_faint_neighbours(cores, activity)
    kept = [core for core in clear if core not in clipped] or clear
    frames = np.concatenate([core.of(activity) for core in kept])
    frames = frames[frames["high_hz"] > 0]
    if not len(frames):
        return None
    low_hz = np.percentile(frames["low_hz"], BAND_PERCENTILE) - BAND_MARGIN_HZ
    high_hz = np.percentile(frames["high_hz"], 100 - BAND_PERCENTILE) + BAND_MARGIN_HZ
    return (kept[0].first * hop_s, kept[-1].last * hop_s), (float(low_hz), float(high_hz))


def _is_call(stretch: Frames, activity: Activity) -> bool:
    return bool(stretch.of(activity)["evidence"].sum() >= LEAST_EVIDENCE)


def _weight(stretch: Frames, activity: Activity) -> float:
    return float(np.sqrt(stretch.of(activity)["direct"]).sum())


def _core(call: Frames, activity: Activity) -> Frames | None:
    """The stretch in which clear frames most outweigh silent ones, so a stray speck cannot pull an end outwards."""
    direct = call.of(activity)["direct"]
    least = np.clip(np.percentile(direct, 85) * 10 ** (-EDGE_RANGE_DB / 10), AUDIBLE_LEVEL, PLAIN_LEVEL)
    worth = np.clip(np.log10(direct / least + 1e-3), -SILENCE_COST, 1)
    total = np.concatenate([[0], np.cumsum(worth)])
    last = int(np.argmax(total - np.minimum.accumulate(total)))
    return Frames(call.first + int(np.argmin(total[:last])), call.first + last) if last else None


def _without_faint_neighbours(cores: list[Frames], activity: Activity) -> list[Frames]:
    weights = np.array([_weight(core, activity) for core in cores])
    firsts, lasts = np.array([(core.first, core.last) for core in cores]).T
    reach = NEARBY_S / HOP_S
    return [
        core
        for core, weight in zip(cores, weights, strict=True)
        if weight >= FAINT_SHARE * weights[(firsts < core.last + reach) & (lasts > core.first - reach)].max()
    ]
