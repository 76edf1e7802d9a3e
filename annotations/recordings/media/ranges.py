"""Byte ranges of sound over HTTP (RFC 9110), in replies small enough that a stalled listener holds no thread."""

import re
from itertools import chain

from django.http import HttpRequest, HttpResponse, HttpResponseBase, StreamingHttpResponse
from rest_framework.request import Request

from analysis.audio.playback import Playback

LARGEST_REPLY = 2 * 2**20
# Waitress buffers 16 MiB for a slow client. A larger download holds a thread of the downloads' lane throughout.
LARGEST_BUFFERED = 12 * 2**20

_WAV = "audio/wav"


def requested_range(header: str, size: int) -> range | None:
    """The first range that is asked for: empty if it cannot be met, and None where the header is to be ignored.

    >>> requested_range("bytes=10-", 100), requested_range("bytes=-10", 100), requested_range("", 100)
    (range(10, 100), range(90, 100), None)
    """
    unit, _, ranges = header.partition("=")
    if unit.strip().lower() != "bytes":
        return None
    found = re.fullmatch(r"([0-9]{0,30})-([0-9]{0,30})", ranges.partition(",")[0].strip())
    if not found or not any(found.groups()):
        return range(0)
    first, last = found.groups()
    if not first:
        return range(max(size - int(last), 0), size)
    return range(int(first), min(int(last) + 1, size) if last else size)


def ranged_response(request: HttpRequest | Request, sound: Playback) -> HttpResponseBase:
    wanted = requested_range(request.headers.get("Range", ""), sound.size)
    largest = min(LARGEST_REPLY, sound.affordable_bytes)
    response: HttpResponseBase
    if wanted is None:
        head = request.method == "HEAD"
        response = HttpResponse(content_type=_WAV) if head else _whole(sound, largest)
        response["Content-Length"] = sound.size
    elif not wanted:
        response = HttpResponse(status=416, headers={"Content-Range": f"bytes */{sound.size}"})
    else:
        end = min(wanted.stop, wanted.start + largest)
        response = HttpResponse(sound.bytes_between(wanted.start, end), _WAV, 206)
        response["Content-Range"] = f"bytes {wanted.start}-{end - 1}/{sound.size}"
    response["Accept-Ranges"] = "bytes"
    return response


def _whole(sound: Playback, step: int) -> HttpResponseBase:
    if sound.size <= min(LARGEST_BUFFERED, 2 * sound.affordable_bytes):
        return HttpResponse(sound.bytes_between(0, sound.size), _WAV)
    # The first part is made now, while a failure can still be told.
    first = sound.bytes_between(0, step)
    rest = (sound.bytes_between(start, start + step) for start in range(step, sound.size, step))
    return StreamingHttpResponse(chain([first], rest), _WAV)
