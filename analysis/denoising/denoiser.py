"""Split a clip into the call and everything else."""

from dataclasses import dataclass

import numpy as np

from analysis.clip import Band, Clip, Samples, Span
from analysis.denoising.frames import Framing
from analysis.denoising.separation import separate
from analysis.denoising.trimming import Frames, find_calls, trim

VERSION = 1
CALL_BAND: Band = (150.0, 22_000.0)
HIGHEST_RATE = 48_000
"""The rate at which faster audio is analysed. It holds all of `CALL_BAND`."""
SHORTEST_S = 0.05
FADE_S = 0.03


@dataclass(frozen=True, eq=False)
class Denoised:
    """A clip split into its call and the rest.

    `cleaned` and `residual` sum to the input. `span` and `band` bound the call, and are None if there is none.
    """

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
    cleaned = np.zeros(len(clip.samples), np.float32)
    bounds = None
    box = _within(box, (0.0, clip.duration_s))
    band = _within(band, (CALL_BAND[0], min(CALL_BAND[1], clip.rate / 2)))
    if clip.duration_s >= SHORTEST_S:
        working = _at_working_rate(clip)
        framing = Framing(working.rate)
        samples, activity = separate(working, band)
        calls = find_calls(activity)
        _silence_between(calls, samples, framing)
        restored = Clip(samples, working.rate).resampled(clip.rate).samples[: len(cleaned)]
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


def _at_working_rate(clip: Clip) -> Clip:
    if clip.rate <= HIGHEST_RATE:
        return clip
    # The resampler would turn a DC offset into a click at each end.
    return Clip(clip.samples - clip.samples.mean(), clip.rate).resampled(HIGHEST_RATE)


def _silence_between(calls: list[Frames], samples: Samples, framing: Framing) -> None:
    fade_out = np.linspace(1, 0, round(FADE_S * framing.rate), dtype=np.float32)
    edges = [0, *(frame * framing.hop for call in calls for frame in (call.first, call.last)), len(samples)]
    for number, (start, end) in enumerate(zip(edges[::2], edges[1::2], strict=True)):
        pause = samples[start:end]
        gain = np.zeros_like(pause)
        if number > 0:
            gain[: len(fade_out)] = fade_out[: len(pause)]
        if number < len(calls):
            gain[::-1][: len(fade_out)] = fade_out[: len(pause)]
        pause *= gain
