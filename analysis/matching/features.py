"""A call as frames of evidence: ridges on a log-frequency axis, and harmonic spacing."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import fft, ndimage, signal

from analysis.clip import Band, Clip, Span

VERSION = 1
RATE = 22_050
FRAME_S = 512 / RATE
BANDS = 96
VECTOR_LENGTH = 2 * BANDS


@dataclass(frozen=True, eq=False)
class CallFeatures:
    frames: NDArray[np.float32]

    @property
    def is_empty(self) -> bool:
        return not self.frames.any()

    @property
    def vector(self) -> NDArray[np.float32]:
        total = self.frames.sum(axis=0)
        return np.asarray(total / (np.linalg.norm(total) + 1e-9), np.float32)

    @property
    def core(self) -> slice:
        share = np.cumsum((self.frames**2).sum(axis=1) ** 2)
        start, end = np.searchsorted(share, share[-1] * np.array([0.03, 0.97]))
        return slice(int(start), int(end) + 1)

    def to_bytes(self) -> bytes:
        return np.round(self.frames * 127).astype(np.int8).tobytes()

    @classmethod
    def from_bytes(cls, data: bytes) -> "CallFeatures":
        return cls(np.frombuffer(data, np.int8).reshape(-1, VECTOR_LENGTH).astype(np.float32) / 127)


def describe(clip: Clip, box: Span | None = None, band: Band | None = None) -> CallFeatures:
    clip = clip.between(*box) if box else clip
    if clip.duration_s < 0.1 or np.ptp(clip.samples) == 0:
        return CallFeatures(np.zeros((0, VECTOR_LENGTH), np.float32))
    power = np.abs(signal.stft(clip.resampled(RATE).samples - clip.samples.mean(), nperseg=1024)[2].T) ** 2
    noise = ndimage.median_filter(np.percentile(power, 50, axis=0), 31) + np.percentile(power, 99.7) / 300 + 1e-20
    level = np.log1p(power / noise)
    ridges = np.maximum(level - ndimage.uniform_filter1d(level, 41), 0)
    views = [
        _log_bands(ridges, np.arange(513) * RATE / 1024, band or (300, 10_500), 300, 10_500),
        _log_bands(np.abs(fft.rfft(ridges, 2048)), 2 * RATE / np.arange(0.01, 1025), (70, 5000), 70, 5000),
    ]
    return CallFeatures(np.hstack(views).astype(np.float32))


def _log_bands(
    values: NDArray[np.float32], hz: NDArray[np.float64], kept: Band, low_hz: float, high_hz: float
) -> NDArray[np.float64]:
    weights = np.exp(-0.5 * (np.log((hz[:, None] + 1) / np.geomspace(low_hz, high_hz, BANDS)) / 0.03) ** 2) + 1e-12
    bands = (values * ((hz >= kept[0]) & (hz <= kept[1]))) @ (weights / weights.sum(axis=0))
    bands -= ndimage.uniform_filter1d(bands, 21)
    energy = (bands**2).sum(axis=1, keepdims=True)
    return np.asarray(bands / np.sqrt(2 * energy + energy.mean() + 1e-12))
