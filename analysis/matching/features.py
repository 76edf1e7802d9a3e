"""The features of a call, which serve both as a query and as a reference."""

import struct
import zlib
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from analysis.clip import Band, Clip, Span
from analysis.encoder.boxes import encode_box
from analysis.encoder.levels import Frames
from analysis.encoder.network import FRAME_LENGTH, FRAME_S, Encoding

VERSION = 4

VECTOR_LENGTH = 3 * FRAME_LENGTH
LONGEST_CALL_FRAMES = round(3.5 / FRAME_S)
# The call proper holds this middle share of the box's worth, and one frame more on each side.
CORE_SHARES, CORE_MARGIN = (0.005, 0.995), 1
# Rounding to this step adds under 1% to a frame's energy, and lets it compress to half a byte a value.
CODE_STEP = np.float32(1 / 40)
# The clearest tenth of a second says whether a box holds a call at all.
CLEAREST_FRAMES = 5
# A frame is worth its chance of a call, times the root of its share of the greatest loudness, plus this.
FAINTEST = 0.02
_HEADER = struct.Struct("<IIf")


@dataclass(frozen=True, eq=False)
class CallFeatures:
    """One short frame of evidence for every `FRAME_S` of a box."""

    codes: NDArray[np.int8]
    worth: NDArray[np.uint8]
    """What each frame counts for in a match, where the box's greatest is 255."""
    core: slice
    """The frames that hold the call, without the box's loose ends."""
    sounding: float
    """The chance that a call sounds in the box's clearest moment."""

    @classmethod
    def of(cls, encoding: Encoding) -> "CallFeatures":
        loudness = encoding.loudness / (encoding.loudness.max() + 1e-9)
        worth = encoding.sounding * np.sqrt(loudness + FAINTEST) + 1e-9
        return cls(
            codes=np.rint(encoding.frames / CODE_STEP).astype(np.int8),
            worth=np.ceil(255 * (worth / worth.max())).clip(1).astype(np.uint8),
            core=_core_of(worth),
            sounding=float(np.sort(encoding.sounding)[-CLEAREST_FRAMES:].mean()),
        )

    @property
    def is_empty(self) -> bool:
        return not len(self.codes)

    @property
    def frames(self) -> Frames:
        return self.codes * CODE_STEP

    @cached_property
    def query_weights(self) -> Frames:
        """What each frame is worth to a reference that explains it. The busiest call-long stretch sums to 1."""
        weights = self.worth.astype(np.float32)
        return np.asarray(weights / _running_sums(weights).max(), np.float32)

    @cached_property
    def reference_weights(self) -> Frames:
        """What each frame of the core is worth. They sum to 1."""
        weights = self.worth[self.core].astype(np.float32)
        return np.asarray(weights / weights.sum())

    @cached_property
    def vector(self) -> Frames:
        """The call's mean frame and its slowest changes. Dot products of these foretell the full match's score."""
        if self.is_empty:
            return np.zeros(VECTOR_LENGTH, np.float32)
        weights = self.reference_weights
        progress = np.cumsum(weights) - weights / 2
        waves = np.cos(np.pi * np.arange(VECTOR_LENGTH // FRAME_LENGTH)[:, None] * progress)
        vector = ((waves * weights) @ self.frames[self.core]).ravel()
        return np.asarray(vector / (np.linalg.norm(vector) + 1e-9), np.float32)

    def to_bytes(self) -> bytes:
        header = _HEADER.pack(self.core.start, self.core.stop, self.sounding)
        packer = zlib.compressobj(strategy=zlib.Z_HUFFMAN_ONLY)
        return packer.compress(header + self.worth.tobytes() + self.codes.tobytes()) + packer.flush()

    @classmethod
    def from_bytes(cls, data: bytes) -> "CallFeatures":
        data = zlib.decompress(data)
        start, stop, sounding = _HEADER.unpack_from(data)
        count = (len(data) - _HEADER.size) // (FRAME_LENGTH + 1)
        codes = np.frombuffer(data, np.int8, offset=_HEADER.size + count).reshape(count, FRAME_LENGTH)
        return cls(codes, np.frombuffer(data, np.uint8, count, _HEADER.size), slice(start, stop), sounding)


def describe(clip: Clip, box: Span | None = None, band: Band | None = None) -> CallFeatures:
    """Describe what lies in `box` and `band`. Whatever else `clip` holds is used to measure the background."""
    if encoding := encode_box(clip, box, band):
        return CallFeatures.of(encoding)
    return CallFeatures(np.empty((0, FRAME_LENGTH), np.int8), np.empty(0, np.uint8), slice(0, 0), 0.0)


def _core_of(worth: Frames) -> slice:
    """The frames of the call, within the busiest stretch that is short enough to be one."""
    first = int(np.argmax(_running_sums(worth)))
    total = np.cumsum(worth[first : first + LONGEST_CALL_FRAMES] + 1e-9, dtype=np.float64)
    start, end = (first + np.searchsorted(total, np.multiply(CORE_SHARES, total[-1]))).tolist()
    return slice(max(start - CORE_MARGIN, 0), min(end + 1 + CORE_MARGIN, len(worth)))


def _running_sums(values: Frames) -> NDArray[np.float64]:
    return np.convolve(values, np.ones(min(LONGEST_CALL_FRAMES, len(values))), "valid")
