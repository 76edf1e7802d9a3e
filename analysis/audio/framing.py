"""What MP3 frames and Ogg pages say about their own length, which FFmpeg does not pass on."""

import io
from typing import BinaryIO

TAGS = (b"ID3", b"TAG", b"APETAGEX")

# ISO 11172-3 and 13818-3, Layer III, in kbit/s.
_MPEG_1_BIT_RATES = (0, 32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320, 0)
_MPEG_2_BIT_RATES = (0, 8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160, 0)
_RATES = {3: (44100, 48000, 32000), 2: (22050, 24000, 16000), 0: (11025, 12000, 8000)}
_LONGEST_OGG_PAGE = 65307


def mp3_frame_size(data: bytes) -> int:
    """The length in bytes of the frame that some data begins with, or 0 if it begins with none.

    >>> mp3_frame_size(bytes.fromhex("fffb9064")), mp3_frame_size(b"RIFF")
    (417, 0)
    """
    if len(data) < 4 or data[0] != 0xFF or data[1] & 0xE6 != 0xE2:
        return 0
    version, bit_rate, rate, padding = data[1] >> 3 & 3, data[2] >> 4, data[2] >> 2 & 3, data[2] >> 1 & 1
    if version not in _RATES or rate == 3:
        return 0
    bits = 144_000 * _MPEG_1_BIT_RATES[bit_rate] if version == 3 else 72_000 * _MPEG_2_BIT_RATES[bit_rate]
    return bits and bits // _RATES[version][rate] + padding


def opens_like_mp3(opening: bytes) -> bool:
    """Whether some bytes open with a run of MP3 frames. Any bytes may hold something like one frame.

    Zeros may come first, or the rest of a frame where the file was cut from a stream.
    """
    opening = opening.lstrip(b"\0")
    for start in range(min(len(opening), 4096)):
        position, frames = start, 0
        while frames < 8 and (size := mp3_frame_size(opening[position : position + 4])):
            position, frames = position + size, frames + 1
        is_all_there_is = start == 0 and frames > 1 and len(opening) - position <= 128
        if frames == 8 or is_all_there_is:
            return True
    return False


def ogg_has_its_last_page(file: BinaryIO) -> bool:
    """Whether an Ogg file ends with a whole page that has the end-of-stream flag (RFC 3533)."""
    file.seek(max(file.seek(0, io.SEEK_END) - _LONGEST_OGG_PAGE, 0))
    tail = file.read()
    page = tail[tail.rfind(b"OggS\0") :]
    return len(page) > 26 and bool(page[5] & 4) and len(page) >= 27 + page[26] + sum(page[27 : 27 + page[26]])
