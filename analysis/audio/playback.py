"""A mono 16-bit WAV that exists nowhere: any range of its bytes is made on demand.

Browsers cannot play AIFF or extreme rates, and seek badly in MP3. They all play this, exact to the sample.
"""

import math
import struct
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import soxr

from analysis.audio.chunks import wav_header
from analysis.audio.loudness import limit_softly
from analysis.clip import Band, Clip, Samples

# Every browser plays these rates.
_LOWEST_RATE, _HIGHEST_RATE = 8_000, 96_000
# Sound is made in fixed blocks, so that a byte is the same whichever range asks for it.
_BLOCK = 1 << 17
_MARGIN = 1 << 12
_MOST_SOURCE_FRAMES = 8_000_000


@dataclass(frozen=True, eq=False)
class Playback:
    read: Callable[[int, int], Samples]
    """Frames of the source, counted from the first that is played. It is also asked for some beyond both ends."""
    frames: int
    source_rate: int
    speed: float = 1.0
    offset: float = 0.0
    gain: float | None = None
    """The gain, applied with soft limiting. Without one, the samples stay as they are."""
    band: Band | None = None

    @classmethod
    def of_clip(cls, clip: Clip) -> "Playback":
        samples = clip.samples if len(clip.samples) else np.zeros(1, np.float32)
        return cls(lambda start, end: samples.take(np.arange(start, end), mode="clip"), len(samples), clip.rate)

    @cached_property
    def rate(self) -> int:
        """The sample rate in the WAV's header. Where it can, this alone changes the speed."""
        wanted = self.source_rate * self.speed
        if _LOWEST_RATE <= wanted <= _HIGHEST_RATE and abs(wanted - round(wanted)) < 1e-6:
            return round(wanted)
        return 16_000 if wanted < 16_000 else 48_000

    @cached_property
    def _step(self) -> float:
        """Frames of the source for each sample of the WAV."""
        step = self.source_rate * self.speed / self.rate
        return 1.0 if abs(step - 1) < 1e-9 else step

    @cached_property
    def _length(self) -> int:
        return max(round(self.frames / self._step), 1)

    @cached_property
    def _header(self) -> bytes:
        return wav_header(struct.pack("<HHIIHH", 1, 1, self.rate, 2 * self.rate, 2, 16), 2 * self._length)

    @property
    def size(self) -> int:
        return len(self._header) + 2 * self._length

    @property
    def affordable_bytes(self) -> int:
        """How many bytes can be made in a fraction of a second: few, where ultrasound is resampled."""
        return 2 * int(_MOST_SOURCE_FRAMES / self._step)

    def bytes_between(self, start: int, end: int) -> bytes:
        first, last = (max(min(byte, self.size) - len(self._header), 0) for byte in (start, end))
        blocks = range(first // (2 * _BLOCK), math.ceil(last / (2 * _BLOCK)))
        skipped = 2 * _BLOCK * blocks.start
        return self._header[start:end] + b"".join(map(self._block, blocks))[first - skipped : last - skipped]

    def _block(self, index: int) -> bytes:
        start, count = index * _BLOCK, min(_BLOCK, self._length - index * _BLOCK)
        if self.band:
            samples = self._band_passed(self._at_own_rate(start - _MARGIN, start + count + _MARGIN), self.band)
        else:
            samples = self._at_own_rate(start, start + count)
        if self.gain is not None:
            samples = limit_softly(samples * np.float32(self.gain))
        return np.rint(samples * 32768).clip(-32768, 32767).astype("<i2").tobytes()

    def _at_own_rate(self, start: int, end: int) -> Samples:
        if self._step == 1:
            return self.read(start, end) - np.float32(self.offset)
        # Begin at a sample that falls on a frame of the source, or blocks would not join. The filter settles there.
        settling = math.ceil(256 * max(1 / self._step, 1))
        candidates = np.arange(start - settling, start - settling - _MARGIN, -1)
        positions = candidates * self._step
        first = int(candidates[np.abs(positions - np.rint(positions)).round(6).argmin()])
        source = self.read(round(first * self._step), math.ceil((end + settling) * self._step))
        resampled: Samples = soxr.resample(source - np.float32(self.offset), self._step, 1)
        return resampled[start - first : end - first]

    def _band_passed(self, samples: Samples, band: Band) -> Samples:
        """The samples without their margins, through a filter that delays nothing."""
        from scipy import fft  # Slow to load, and most sound is played unfiltered.

        low, high = (min(2 * hz * self.speed / self.rate, 1) for hz in band)
        lags = np.arange(-_MARGIN, _MARGIN + 1)
        # Edges about a tenth as wide as the band: sharper ones would ring after every click.
        reach = min(64 / max(min(high - low, low or 1), 1e-9), _MARGIN)
        taper = np.cos(np.pi / 2 * np.clip(lags / reach, -1, 1)) ** 4
        taps = ((high * np.sinc(high * lags) - low * np.sinc(low * lags)) * taper).astype(np.float32)
        size = fft.next_fast_len(len(samples), real=True)
        passed: Samples = fft.irfft(fft.rfft(samples, size) * fft.rfft(taps, size), size)
        return passed[2 * _MARGIN : len(samples)]
