"""Split a clip into the call and everything else."""

from dataclasses import dataclass

import numpy as np

from analysis.clip import Band, Clip, Samples, Span
from analysis.denoising.frames import Framing
from analysis.denoising.separation import separate
from analysis.denoising.trimming import Call, find_calls, trim

VERSION = 1
CALL_BAND: Band = (150.0, 22_000.0)
HIGHEST_RATE = 48_000
"""Faster audio is analysed at this rate, which holds all of `CALL_BAND`."""
SHORTEST_S = 0.05
FADE_S = 0.03


@dataclass(frozen=True, eq=False)
class Denoised:
    """`cleaned` and `residual` sum to the input. `span` and `band` bound the call, and are None if there is none."""

    cleaned: Clip
    residual: Clip
    span: Span | None
    band: Band | None


def denoise(clip: Clip, box: Span | None = None, band: Band | None = None) -> Denoised:
    """Keep the calls in the clip that lie within `band`, and find the bounds of those in `box`.

    `box` is in seconds within the clip. About a second of context on each side of it gives the best noise estimate.

    >>> denoise(Clip(np.zeros(8000, np.float32), 8000)).span is None
    True
    """
    cleaned = np.zeros_like(clip.samples)
    bounds = None
    box = _within(box, (0.0, clip.duration_s))
    band = _within(band, (CALL_BAND[0], min(CALL_BAND[1], clip.rate / 2)))
    if clip.duration_s >= SHORTEST_S:
        working = Clip(clip.samples - clip.samples.mean(), clip.rate).resampled(min(clip.rate, HIGHEST_RATE))
        framing = Framing(working.rate)
        samples, activity = separate(working, band)
        calls = find_calls(Clip(samples, working.rate), activity)
        restored = Clip(_gated(samples, calls, framing), working.rate).resampled(clip.rate).samples[: len(cleaned)]
        cleaned[: len(restored)] = restored
        bounds = trim(calls, activity, framing.hop_s, box)
    return Denoised(
        Clip(cleaned, clip.rate),
        Clip(clip.samples - cleaned, clip.rate),
        _within(bounds[0], box) if bounds else None,
        _within(bounds[1], band) if bounds else None,
    )


def _within(interval: tuple[float, float] | None, limits: tuple[float, float]) -> tuple[float, float]:
    low, high = np.clip(interval or limits, *limits).tolist()
    return low, high


def _gated(samples: Samples, calls: list[Call], framing: Framing) -> Samples:
    """The samples with silence between the calls."""
    gated = np.zeros_like(samples)
    fade = round(FADE_S * framing.rate)
    ramp = np.linspace(0, 1, fade, dtype=np.float32)
    for call in calls:
        start, end = call.first * framing.hop, call.last * framing.hop
        gated[start:end] = samples[start:end]
        lead, tail = samples[max(start - fade, 0) : start], samples[end : end + fade]
        gated[start - len(lead) : start] = lead * ramp[fade - len(lead) :]
        gated[end : end + fade] = tail * ramp[::-1][: len(tail)]
    return gated
