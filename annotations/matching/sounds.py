"""A cleaned call as it is stored, and the three sounds that are played from it."""

import io

import numpy as np
import soundfile

from analysis.clip import Clip
from annotations.calls.models import Call
from annotations.matching.excerpts import box_in_context, read_with_context
from annotations.matching.models import Cleaning

HIGHEST_RATE = 48_000
PEAK = 0.7
SOUNDS = ("original", "cleaned", "removed")


def _playable(clip: Clip) -> Clip:
    centred = Clip(clip.samples - clip.samples.mean(), clip.rate) if len(clip.samples) else clip
    return centred.resampled(min(clip.rate, HIGHEST_RATE))


def encode(original: Clip, cleaned: Clip) -> tuple[float, bytes]:
    """The gain that makes the original loud, and the cleaned sound at that gain as FLAC."""
    gain = PEAK / max(float(np.abs(_playable(original).samples).max(initial=0)), 1e-6)
    cleaned = _playable(cleaned)
    flac = io.BytesIO()
    soundfile.write(flac, np.clip(cleaned.samples * gain, -1, 1), cleaned.rate, "PCM_16", format="FLAC")
    return gain, flac.getvalue()


def sound_of(call: Call, cleaning: Cleaning, which: str) -> Clip:
    cleaned, rate = soundfile.read(io.BytesIO(cleaning.flac), dtype="float32")
    if which == "cleaned":
        return Clip(cleaned, rate)
    excerpt = read_with_context(call).between(*box_in_context(call))
    original = _playable(excerpt).samples * np.float32(cleaning.gain)
    return Clip(original if which == "original" else original - cleaned, rate)
