"""Levels as PNG images: grey for the browser to recolour, or in colour and ready to show."""

import io
import zlib

import numpy as np
from numpy.typing import ArrayLike, NDArray
from PIL import Image

from analysis.spectrogram.background import Background
from analysis.spectrogram.long_term import FIRST_COLOUR, GAP
from analysis.spectrogram.view import BACKGROUND_LEVEL, DB_PER_LEVEL

# Even steps along magma, the perceptually uniform map by Nathaniel Smith and Stéfan van der Walt (CC0).
_MAGMA = np.frombuffer(
    bytes.fromhex(
        "000004 0a0822 1d1147 36106b 51127c 6a1c81 832681 9c2e7f b73779"
        "d0416f e75263 f56b5c fc8961 fea772 fec488 fde2a3 fcfdbf"
    ),
    np.uint8,
).reshape(-1, 3)
_BLACK_DB = -3
# Faint recordings get more contrast, but never so much that plain noise looks like a call.
_BRIGHTEST_DB = (20, 47)


def grey_png(levels: NDArray[np.uint8]) -> bytes:
    return _png(levels, np.arange(256).repeat(3))


def colour_png(levels: NDArray[np.uint8], background: Background) -> bytes:
    above_db = (np.arange(256) - BACKGROUND_LEVEL) * DB_PER_LEVEL
    brightness = (above_db - _BLACK_DB) / (np.clip(background.loud_db + 2, *_BRIGHTEST_DB) - _BLACK_DB)
    stops = np.linspace(0, 1, len(_MAGMA))
    colours = np.column_stack([np.interp(brightness.clip(0) ** 1.15, stops, primary) for primary in _MAGMA.T])
    return _png(levels, colours.round())


def long_term_png(picture: NDArray[np.uint8]) -> bytes:
    brightness, stops = np.linspace(0, 1, 256 - FIRST_COLOUR), np.linspace(0, 1, len(_MAGMA))
    colours = np.column_stack([np.interp(brightness, stops, primary) for primary in _MAGMA.T])
    gap, waiting, bar = (0, 0, 0), (110, 120, 130), (42, 150, 180)
    return _png(picture, np.vstack([gap, waiting, bar, colours.round()]), transparency=GAP)


def _png(levels: NDArray[np.uint8], palette: ArrayLike, **options: int) -> bytes:
    """Levels as a PNG. Noise defeats PNG's filters and zlib's search for repeats, which a palette and Z_RLE spare."""
    image = Image.fromarray(levels)
    image.putpalette(np.asarray(palette, np.uint8).tobytes())
    file = io.BytesIO()
    image.save(file, "PNG", compress_type=zlib.Z_RLE, **options)
    return file.getvalue()
