"""Making a small PNG of an uploaded logo. Nothing else of the file is kept or served."""

import io
from typing import IO

from PIL import Image

from annotations.core.errors import Refused
from annotations.core.pictures import DAMAGE, as_seen

LARGEST_FILE, MOST_PIXELS = 10 * 2**20, 25_000_000
LARGEST_SHOWN = (480, 160)
LIMITS = f"A PNG, JPEG, WebP or GIF of up to {LARGEST_FILE // 2**20} MB and {MOST_PIXELS // 10**6} million pixels."


def logo_as_png(file: IO[bytes], size: int) -> bytes:
    if size > LARGEST_FILE:
        raise Refused(f"That file is too large. {LIMITS}")
    try:
        with Image.open(file, formats=["PNG", "JPEG", "WEBP", "GIF"]) as opened:
            if opened.width * opened.height > MOST_PIXELS:
                raise Image.DecompressionBombError
            image = as_seen(opened).convert("RGBA")
    except Image.DecompressionBombError as error:
        raise Refused(f"That picture has too many pixels. {LIMITS}") from error
    except DAMAGE as error:
        raise Refused(f"That file is damaged, or is of another kind. {LIMITS}") from error
    image.thumbnail(LARGEST_SHOWN, Image.Resampling.LANCZOS)
    image.info.clear()
    image.save(written := io.BytesIO(), "PNG")
    return written.getvalue()
