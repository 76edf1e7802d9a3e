"""Reading pictures that people upload. It needs no Django."""

import struct
from contextlib import suppress

from PIL import Image, ImageOps

DAMAGE = (OSError, EOFError, KeyError, SyntaxError, TypeError, ValueError)
"""What Pillow raises on a damaged file."""


def as_seen(image: Image.Image) -> Image.Image:
    """An opened picture, turned upright and with eight bits to a channel. The one given may be changed."""
    image.load()
    # Having turned it, Pillow writes its EXIF anew, which fails where a tag has the wrong type.
    with suppress(struct.error, AttributeError, TypeError):
        ImageOps.exif_transpose(image, in_place=True)
    # Pillow would clip sixteen bits to eight, and leave the picture white.
    return image.convert("I").point(lambda value: value / 257) if image.mode.startswith("I") else image
