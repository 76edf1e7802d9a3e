"""A call as a phone gets it. Every call in the game is drawn and encoded in this one way, whatever its source."""

import io
from dataclasses import dataclass

import numpy as np
import soundfile

from analysis.audio.loudness import MOMENT_S, comfortable_gain, limit_softly, loudness
from analysis.clip import Clip, Samples
from analysis.spectrogram.view import BACKGROUND_LEVEL, DB_PER_LEVEL
from annotations.calls.bounded import Bounded
from annotations.recordings.media.sound import read_excerpt
from annotations.recordings.storage import tile_cache

VERSION = 1
SHORTEST_S = 0.2
LONGEST_S = 6
"""The longest box that is played. A longer one holds more than one call, and three would not fit in 300 kB."""
MARGIN_S = 0.1
RATE = 22_050
TOP_HZ = 9000
WIDTH, HEIGHT = 400, 220
WINDOW_S = 0.023
OVERLAP_DB = 3
FADE_S = 0.015
# MP3 is the one compressed format that every phone plays. At this rate, LAME takes this level to mean 56 kbit/s.
MP3_COMPRESSION = 0.68
JPEG_QUALITY = 60


@dataclass(frozen=True)
class Media:
    picture: bytes
    sound: bytes
    duration_s: float


def excerpt_of(box: Bounded) -> Clip:
    end_s = min(box.end_s, box.start_s + LONGEST_S)
    # A puzzle is stored, so it takes nothing from the next file unless the call itself, and so its key, does.
    last_s = end_s + MARGIN_S if box.end_s > box.recording.duration_s else box.recording.duration_s
    span = box.unbroken.confine((box.start_s - MARGIN_S, min(end_s + MARGIN_S, last_s)))
    return read_excerpt(box.recording, box.channel, *span)


def media_of(clip: Clip) -> Media:
    samples = _levelled(clip)
    return Media(_jpeg(samples), _mp3(samples), clip.duration_s)


def reference_media(box: Bounded) -> Media:
    """A reference's picture and sound. They are shown again and again, so they are kept with the recording's files."""
    name = f"game {VERSION} {box.channel} {box.start_s} {box.end_s}"
    name += box.unbroken.key((box.start_s - MARGIN_S, box.end_s + MARGIN_S))
    picture = tile_cache.cached(box.recording.sha256, f"{name} picture", lambda: _jpeg(_levelled(excerpt_of(box))))
    sound = tile_cache.cached(box.recording.sha256, f"{name} sound", lambda: _mp3(_levelled(excerpt_of(box))))
    return Media(picture, sound, soundfile.info(io.BytesIO(sound)).duration)


def _levelled(clip: Clip) -> Samples:
    samples = Clip(clip.samples - clip.samples.mean(), clip.rate).resampled(RATE).samples
    samples = np.pad(samples, (0, max(round(SHORTEST_S * RATE) - len(samples), 0)))
    moments = np.array_split(samples, max(round(len(samples) / RATE / MOMENT_S), 1))
    return limit_softly(samples * np.float32(comfortable_gain(loudness([moment.std() for moment in moments]))))


def _mp3(samples: Samples) -> bytes:
    from_an_end_s = np.minimum(np.arange(len(samples)), np.arange(len(samples))[::-1]) / RATE
    faded = samples * np.minimum(from_an_end_s / FADE_S, 1)
    file = io.BytesIO()
    soundfile.write(file, faded, RATE, format="MP3", bitrate_mode="CONSTANT", compression_level=MP3_COMPRESSION)
    return file.getvalue()


def _jpeg(samples: Samples) -> bytes:
    # These load SciPy and Pillow, which the site can start without.
    from PIL import Image

    from analysis.spectrogram.background import estimate_background
    from analysis.spectrogram.images import colour_png
    from analysis.spectrogram.spectra import AVERAGED_FRAMES, Analyser, decibels

    analyser = Analyser(RATE, WINDOW_S)
    starts = np.linspace(0, len(samples) - analyser.length, WIDTH * AVERAGED_FRAMES).astype(np.int64)
    spectra_db = decibels(analyser.power(samples, starts.reshape(WIDTH, AVERAGED_FRAMES)))
    shown = round(TOP_HZ / analyser.bin_hz)
    background = estimate_background(spectra_db, shown, len(samples) / RATE)
    # The estimate is for independent frames. These overlap, so their quiet quantile lies lower.
    above_db = (spectra_db - background.spectrum_db)[:, :shown] - OVERLAP_DB
    levels = np.clip(BACKGROUND_LEVEL + above_db / DB_PER_LEVEL, 0, 255).astype(np.uint8)
    coloured = Image.open(io.BytesIO(colour_png(np.ascontiguousarray(levels.T[::-1]), background))).convert("RGB")
    file = io.BytesIO()
    coloured.resize((WIDTH, HEIGHT), Image.Resampling.BICUBIC).save(file, "JPEG", quality=JPEG_QUALITY, optimize=True)
    return file.getvalue()
