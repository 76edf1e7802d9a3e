"""Tables and zips that are written as they are sent."""

import csv
import io
import zipfile
from collections.abc import Iterable, Iterator
from typing import Any

from django.http import StreamingHttpResponse
from django.utils.http import content_disposition_header
from numpy import format_float_positional

from annotations.core.cells import escaped

CHUNK = 2**16


def cell(value: Any) -> str:
    match value:
        case str():
            return escaped(value)
        case None:
            return ""
        case bool():
            return "yes" if value else "no"
        case float():
            return format_float_positional(value, 9, trim="0")
    return str(value)


def table(rows: Iterable[Iterable[Any]], *, tabs: bool = False, marked: bool = True) -> Iterator[bytes]:
    """CSV, with the mark that tells Excel of UTF-8; or, for Raven and Audacity, one line a row and nothing quoted."""
    text = io.StringIO()
    writer = csv.writer(text)
    text.write("\ufeff" if marked and not tabs else "")
    for row in rows:
        if tabs:
            # An opening quotation mark would make most readers take in the cells that follow.
            cells = (" ".join(value.split()).replace('"', "”") if isinstance(value, str) else value for value in row)
            text.write("\t".join(map(cell, cells)) + "\n")
        else:
            writer.writerow(map(cell, row))
        if text.tell() > CHUNK:
            yield _drain(text).encode()
    yield _drain(text).encode()


def _drain(text: io.StringIO) -> str:
    written = text.getvalue()
    text.seek(0)
    text.truncate()
    return written


class _Pipe(io.RawIOBase):
    def __init__(self) -> None:
        self.written = bytearray()

    def write(self, data: Any) -> int:
        self.written += data
        return len(data)

    def drain(self) -> bytes:
        data, self.written = bytes(self.written), bytearray()
        return data


def zipped(files: Iterable[tuple[str, Iterable[bytes]]]) -> Iterator[bytes]:
    """A zip of named files, piece by piece. Its directory stays in memory until the end, at 0.7 kB a file."""
    pipe = _Pipe()
    with zipfile.ZipFile(pipe, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, chunks in files:
            with archive.open(name, "w", force_zip64=True) as entry:
                for chunk in chunks:
                    entry.write(chunk)
                    yield pipe.drain()
    yield pipe.drain()


def attachment(name: str, chunks: Iterable[bytes]) -> StreamingHttpResponse:
    headers = {"Content-Disposition": content_disposition_header(True, name), "Cache-Control": "private, no-store"}
    media_type = "application/zip" if name.endswith(".zip") else "text/csv; charset=utf-8"
    return StreamingHttpResponse(chunks, content_type=media_type, headers=headers)
