import re
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import PurePosixPath
from typing import NamedTuple

from annotations.core.errors import Refused
from annotations.core.streams import table, zipped
from annotations.exchange.exporting import tables
from annotations.exchange.exporting.clips import clip_files
from annotations.exchange.exporting.export import CallRow, Export
from annotations.exchange.exporting.textgrid import textgrid
from annotations.recordings.models import Recording

FORMATS = {
    "csv": "CSV, with each call's measurements",
    "raven": "Raven selection table",
    "audacity": "Audacity labels; a zip for several recordings",
    "textgrid": "Praat TextGrid; a zip for several recordings",
    "contours": "Contours, as CSV",
    "stretches": "The stretches marked fully annotated, as CSV",
    "file-labels": "The imported labels of whole files, as CSV",
    "clips": "A zip of clips with a manifest, for machine learning",
}
SUFFIXES = {"audacity": ".txt", "textgrid": ".TextGrid"}
MOST_CLIPS = 100_000
CSV, TEXT, ZIP = "text/csv", "text/plain", "application/zip"


class Download(NamedTuple):
    name: str
    media_type: str
    chunks: Iterator[bytes]


def download(export: Export, form: str) -> Download:
    some = list(islice(export.recordings(), 2)) or list(export.places[:2])
    only = some[0] if len(some) == 1 else None
    stem = _stem(export, only) if only else "orchive"
    match form:
        case "raven":
            return Download(f"{stem}.Table.1.selections.txt", TEXT, table(tables.raven(export), tabs=True))
        case "audacity" | "textgrid" if only:
            return Download(f"{stem}{SUFFIXES[form]}", TEXT, _label_file(only, export.calls(only), form))
        case "audacity" | "textgrid":
            return Download(f"orchive-{form}.zip", ZIP, zipped(_label_files(export, form)))
        case "clips":
            if export.all[MOST_CLIPS:].exists():
                raise Refused(f"A zip holds up to {MOST_CLIPS:,} clips. Narrow the filters, such as to one year.")
            return Download(f"{stem}-clips.zip", ZIP, zipped(clip_files(export)))
        case "contours":
            return Download(f"{stem}-contours.csv", CSV, table(tables.contours(export)))
        case "stretches":
            return Download(f"{stem}-stretches.csv", CSV, table(tables.stretches(export)))
        case "file-labels":
            return Download(f"{stem}-file-labels.csv", CSV, table(tables.file_labels(export)))
    return Download(f"{stem}.annotations.csv", CSV, table(tables.calls(export)))


def _stem(export: Export, recording: Recording) -> str:
    """The stem of a recording's exported file.

    A namesake's folders follow its name, as in 449A.2005, where an import looks for them.
    """
    *folders, name = export.file_name(recording).replace("\\", "_").split("/")
    stem = PurePosixPath(name).stem.lstrip(".") or "recording"
    return ".".join([stem, *(re.sub(r'[<>:"|?*]', "_", folder) for folder in folders)])


def _label_file(recording: Recording, calls: Iterator[CallRow], form: str) -> Iterator[bytes]:
    return textgrid(recording, calls) if form == "textgrid" else table(tables.audacity(recording, calls), tabs=True)


def _label_files(export: Export, form: str) -> Iterator[tuple[str, Iterable[bytes]]]:
    taken = set()
    for recording, calls in export.rows():
        name = f"{_stem(export, recording)}{SUFFIXES[form]}"
        yield f"{recording.pk}/{name}" if name.lower() in taken else name, _label_file(recording, calls, form)
        taken.add(name.lower())
