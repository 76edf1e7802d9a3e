"""Telling whether a file holds the sound that it held before, or that and more, when the earlier one is gone."""

import hashlib
from array import array

import numpy as np
from numpy.typing import NDArray

from analysis.clip import Samples

STRIDE = 997
"""One frame in so many is looked at. It is prime, so that no common tone is always met at the same phase."""
UNSETTLED = 16
"""How many of the last may change as a file grows, since a lossy codec's frame may have been cut off."""


class Outline:
    """A thin sample of a file's frames. Its `sound_print` is short enough to store."""

    def __init__(self, channels: int) -> None:
        self._channels, self._values, self._frames = channels, array("f"), 0

    def add(self, block: Samples) -> None:
        """Take the next frames, as frames by channels."""
        self._values.frombytes(block[-self._frames % STRIDE :: STRIDE].tobytes())
        self._frames += len(block)

    def sound_print(self) -> str:
        """How far there is sound, a digest of its settled part, and one of all.

        Silence at the end is taken for room that is not yet filled.
        """
        sounding = self._sounding()
        return f"{sounding} {self._digest(max(sounding - UNSETTLED, 0))} {self._digest(None)}"

    def goes_on_from(self, earlier_print: str, is_longer: bool) -> bool:
        """Whether this begins with the sound of an earlier print, and has more.

        >>> noise = np.random.default_rng(1).normal(size=(90_000, 1)).astype(np.float32)
        >>> part, whole, other = Outline(1), Outline(1), Outline(1)
        >>> part.add(noise[:40_000]), whole.add(noise), other.add(noise[::-1])
        (None, None, None)
        >>> whole.goes_on_from(part.sound_print(), True), other.goes_on_from(part.sound_print(), True)
        (True, False)
        """
        count, settled, _ = earlier_print.split()
        has_more = is_longer or self._sounding() > int(count)
        return has_more and self._digest(max(int(count) - UNSETTLED, 0)) == settled

    def _kept(self) -> NDArray[np.float32]:
        return np.frombuffer(self._values, np.float32).reshape(-1, self._channels)

    def _sounding(self) -> int:
        return int(np.flatnonzero(self._kept().any(axis=1)).max(initial=-1)) + 1

    def _digest(self, count: int | None) -> str:
        return hashlib.sha256(self._kept()[:count].tobytes()).hexdigest()[:16]
