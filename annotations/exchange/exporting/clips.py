"""A zip of calls as sound files, a folder to a label, with a manifest and everybody's credit."""

import io
import tempfile
from collections.abc import Iterable, Iterator
from typing import Any

from django.utils.text import slugify

from analysis.clip import Clip
from annotations.core.cells import without_addresses
from annotations.core.errors import Unavailable
from annotations.core.streams import CHUNK, table
from annotations.exchange.exporting.export import CallRow, Export
from annotations.exchange.exporting.tables import call_headings, call_row
from annotations.recordings.media.sound import read_whole
from annotations.recordings.models import Collection, Recording

SHORTEST_S, LONGEST_S = 0.01, 60


def clip_files(export: Export) -> Iterator[tuple[str, Iterable[bytes]]]:
    """The files of a zip of clips. Its manifest has a row for every call, and says why where there is no clip."""
    collections: dict[int, Collection] = {}
    with tempfile.TemporaryFile() as manifest:
        manifest.writelines(table([["clip", "left_out", *call_headings(export), "credit", "licence"]]))
        for recording, calls in export.full_rows():
            collection = collections.setdefault(recording.collection_id, recording.collection)
            for call in calls:
                name, reason = f"clips/{_folder(call)}/{call['id']}.wav", ""
                try:
                    yield name, [_wav(recording, call)]
                    export.written["clips"] += 1
                except (Unavailable, ValueError) as error:
                    name, reason = "", str(error)
                row = [name, reason, *call_row(export, call), collection.credit, collection.licence]
                manifest.write(b"".join(table([row])).decode("utf-8-sig").encode())
        manifest.seek(0)
        yield "manifest.csv", iter(lambda: manifest.read(CHUNK), b"")
    yield "CREDITS.txt", [without_addresses("\n\n".join(map(_credit, collections.values())) + "\n").encode()]


def _folder(call: CallRow) -> str:
    name = slugify(call["label"] or "").upper() or "unlabelled"
    return f"proposals/{name}" if call["source"] == "proposal" else name


def _wav(recording: Recording, call: dict[str, Any]) -> bytes:
    if not SHORTEST_S <= call["end_s"] - call["start_s"] <= LONGEST_S:
        raise ValueError(f"A clip lasts from {SHORTEST_S} to {LONGEST_S} s.")
    return wav_bytes(read_whole(recording, call["channel"], call["start_s"], call["end_s"]))


def wav_bytes(clip: Clip) -> bytes:
    """A clip as a WAV file of floats, which hold any bit depth exactly.

    It is written here because libsndfile would stamp each file with the time of its writing.
    """
    from scipy.io import wavfile

    wavfile.write(wav := io.BytesIO(), clip.rate, clip.samples)
    return wav.getvalue()


def _credit(collection: Collection) -> str:
    name = collection.name + " (simulated)" * collection.simulated
    return f"{name}\nCredit: {collection.credit or 'not stated'}\nLicence: {collection.licence or 'not stated'}"
