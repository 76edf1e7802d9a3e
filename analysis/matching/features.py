"""The features of a call, which serve both as a query and as a reference."""

import struct
import zlib
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from analysis.clip import Band, Clip, Span
from analysis.matching.frames import FRAME_S, call_frames
from analysis.matching.levels import Frames, levels_above_noise
from analysis.matching.projections import FRAME_LENGTH, VECTOR_LENGTH, projections

VERSION = 3

SHORTEST_BOX_S = 0.05
LONGEST_CALL_FRAMES = round(3.5 / FRAME_S)
# The call proper holds this middle share of the box's tonal sound, and two frames more on each side.
CORE_SHARES, CORE_MARGIN = (0.02, 0.98), 2
# Rounding to this step adds under 1% to a frame's energy, and lets it compress to half a byte a value.
CODE_STEP = np.float32(1 / 40)
# A reference's faint parts count nearly as much as its loud ones, since all are known to belong to the call.
REFERENCE_EMPHASIS = 0.4
VECTOR_EMPHASIS = 0.7
_HEADER = struct.Struct("<IIf")


@dataclass(frozen=True, eq=False)
class CallFeatures:
    """One short frame of evidence for every `FRAME_S` of a box."""

    codes: NDArray[np.int8]
    loudness: NDArray[np.uint8]
    """Each frame's tonal amplitude, where the box's greatest is 255."""
    core: slice
    """The frames that hold the call, without the box's loose ends."""
    prominence_db: float
    """How far the tones of the most tonal frame stand out, as a root mean square over all frequencies."""

    @property
    def is_empty(self) -> bool:
        return not len(self.codes)

    @property
    def frames(self) -> Frames:
        return self.codes * CODE_STEP

    @property
    def steadiness(self) -> float:
        """How much each frame is like the next but one: about 0.3 for a call, 0.1 for noise."""
        frames, weights = self.frames, self.query_weights[2:]
        return float((frames[2:] * frames[:-2]).sum(axis=1) @ weights / (weights.sum() + 1e-9))

    @cached_property
    def query_weights(self) -> Frames:
        """What each frame is worth to a reference that explains it. The busiest call-long stretch sums to 1."""
        weights = self.loudness.astype(np.float32)
        return np.asarray(weights / _running_sums(weights).max(), np.float32)

    @cached_property
    def reference_weights(self) -> Frames:
        """What each frame of the core is worth. They sum to 1."""
        weights = self.loudness[self.core].astype(np.float32) ** REFERENCE_EMPHASIS
        return np.asarray(weights / weights.sum())

    @cached_property
    def vector(self) -> Frames:
        """The call's mean frame and its slowest changes. Dot products of these foretell the full match's score."""
        if self.is_empty:
            return np.zeros(VECTOR_LENGTH, np.float32)
        weights = self.loudness[self.core].astype(np.float32) ** VECTOR_EMPHASIS
        weights /= weights.sum()
        progress = np.cumsum(weights) - weights / 2
        waves = np.cos(np.pi * np.arange(VECTOR_LENGTH // FRAME_LENGTH)[:, None] * progress)
        vector = ((waves * weights) @ self.frames[self.core]).ravel()
        return np.asarray(vector / (np.linalg.norm(vector) + 1e-9), np.float32)

    def to_bytes(self) -> bytes:
        header = _HEADER.pack(self.core.start, self.core.stop, self.prominence_db)
        packer = zlib.compressobj(strategy=zlib.Z_HUFFMAN_ONLY)
        return packer.compress(header + self.loudness.tobytes() + self.codes.tobytes()) + packer.flush()

    @classmethod
    def from_bytes(cls, data: bytes) -> "CallFeatures":
        data = zlib.decompress(data)
        start, stop, prominence_db = _HEADER.unpack_from(data)
        count = (len(data) - _HEADER.size) // (FRAME_LENGTH + 1)
        codes = np.frombuffer(data, np.int8, offset=_HEADER.size + count).reshape(count, FRAME_LENGTH)
        return cls(codes, np.frombuffer(data, np.uint8, count, _HEADER.size), slice(start, stop), prominence_db)


def describe(clip: Clip, box: Span | None = None, band: Band | None = None) -> CallFeatures:
    """Describe what lies in `box` and `band`. Whatever else `clip` holds is used to measure the background."""
    start_s, end_s = np.clip(box or (0, np.inf), 0, clip.duration_s).tolist()
    if end_s - start_s < SHORTEST_BOX_S or np.ptp(clip.between(start_s, end_s).samples) == 0:
        return CallFeatures(np.empty((0, FRAME_LENGTH), np.int8), np.empty(0, np.uint8), slice(0, 0), 0.0)
    evidence = call_frames(levels_above_noise(clip, (start_s, end_s), band))
    frames = evidence.frames @ projections().frame
    amplitude = np.sqrt(np.maximum(ndimage.uniform_filter1d(evidence.activity, 3), 0) + 1e-9)
    return CallFeatures(
        codes=np.rint(np.clip(frames, -1, 1) / CODE_STEP).astype(np.int8),
        loudness=np.ceil(255 * (amplitude / amplitude.max())).astype(np.uint8),
        core=core_of(evidence.activity),
        prominence_db=float(np.float32(amplitude.max())),
    )


def core_of(activity: Frames) -> slice:
    """The frames of the call, within the busiest stretch that is short enough to be one."""
    first = int(np.argmax(_running_sums(activity)))
    total = np.cumsum(activity[first : first + LONGEST_CALL_FRAMES] + 1e-9, dtype=np.float64)
    start, end = (first + np.searchsorted(total, np.multiply(CORE_SHARES, total[-1]))).tolist()
    return slice(max(start - CORE_MARGIN, 0), min(end + 1 + CORE_MARGIN, len(activity)))


def _running_sums(values: Frames) -> NDArray[np.float64]:
    return np.convolve(values, np.ones(min(LONGEST_CALL_FRAMES, len(values))), "valid")
