"""The files in a release's zip."""

import json
from collections.abc import Iterable, Iterator
from functools import lru_cache, partial
from itertools import islice
from pathlib import Path
from typing import IO, Any

import yaml
from django.template.loader import render_to_string
from django.utils.text import slugify

from annotations.core.cells import without_addresses
from annotations.core.streams import table
from annotations.exchange.exporting.clips import wav_bytes
from annotations.exchange.models import Release
from annotations.exchange.releasing.presence_tables import COLUMNS
from annotations.exchange.releasing.rows import NEGATIVE, Row
from annotations.recordings.media.sound import read_whole
from annotations.recordings.models import Recording
from annotations.vocabulary.species import ORCA

MANIFEST = (
    *("clip", "kind", "split", "label", "unsure", "species", "ecotype", "pods", "catalog", "start_utc", "day"),
    *("station", "collection", "file", "channel", "start_s", "end_s", "low_hz", "high_hz", "clip_start_s"),
    *("clip_end_s", "rate", "boxed_by", "id", "recording_sha256", "simulated"),
)
DCLDE = (
    *("Soundfile", "Dataset", "LowFreqHz", "HighFreqHz", "FileEndSec", "UTC", "FileBeginSec", "ClassSpecies", "KW"),
    *("KW_certain", "Ecotype", "Provider", "AnnotationLevel", "FilePath", "FileOk", "CallType"),
)
DCLDE_ECOTYPES = {"Southern Resident": "SRKW", "Northern Resident": "NRKW", "Bigg's": "TKW", "Offshore": "OKW"}
SPDX = {
    slugify(name): name
    for name in ("CC0-1.0", "MIT", *(f"CC-BY{x}-4.0" for x in ("", "-SA", "-NC", "-NC-SA", "-ND", "-NC-ND")))
}
"""The licences that CITATION.cff can name, by the slug of how people type them."""
OF_ANIMALS = ("echolocation", "rub", "unknown")
"""General classes without a species that are not abiotic."""

Files = Iterator[tuple[str, Iterable[bytes]]]


def clip_name(row: Row) -> str:
    folder = "negatives" if row["kind"] == NEGATIVE else f"clips/{slugify(row['label']).upper() or 'other'}"
    return f"{folder}/{row['id']}.wav"


def _rows(release: Release, frozen: IO[str], first: int = 0) -> Iterator[Row]:
    frozen.seek(0)
    for row in map(json.loads, islice(frozen, first, None)):
        yield row | {"clip": clip_name(row), "split": release.splits[row["day"]]}


def documents_of(release: Release, frozen: IO[str], folder: Path) -> Files:
    """The files that come before the clips. `frozen` holds a row on each line, and `folder` the presence tables."""
    rows = partial(_rows, release, frozen)

    def with_headings(headings: Iterable[str], lines: Iterable[Iterable[Any]]) -> Iterator[Iterable[Any]]:
        yield headings
        yield from lines

    readme = render_to_string("exchange/release-readme.txt", {"release": release, **release.summary})
    yield "README.txt", [without_addresses(readme).encode()]
    yield "CREDITS.txt", [without_addresses("\n".join([*release.summary["credits"], ""])).encode()]
    yield "CITATION.txt", [f"{release.summary['citation']}\n".encode()]
    yield "CITATION.cff", [_citation_file(release).encode()]
    yield from ((name, [(folder / name).read_bytes()]) for name in COLUMNS)
    own = list(next(rows())["fields"])
    lines = ([*map(row.get, MANIFEST), *map(row.get("fields", {}).get, own)] for row in rows())
    yield "manifest.csv", table(with_headings([*MANIFEST, *own], lines), marked=False)
    calls = (_dclde(row, release) for row in rows() if row["kind"] != NEGATIVE)
    yield "dclde.csv", table(with_headings(DCLDE, calls), marked=False)


def _citation_file(release: Release) -> str:
    """The release in the Citation File Format, which GitHub, Zenodo and Zotero read."""
    summary = release.summary
    # Authors are given as entities, since a typed name cannot safely be parted into given and family names.
    names = dict.fromkeys(filter(None, (name.strip() for name in without_addresses(summary["authors"]).split(";"))))
    licence = SPDX.get(slugify(release.licence))
    fields = {
        "cff-version": "1.2.0",
        "message": "If you use this data set, please cite it." + f" Its licence: {release.licence}" * (not licence),
        "type": "dataset",
        "title": release.name,
        "authors": [{"name": name} for name in names or ["anonymous"]],
        "abstract": without_addresses(release.description),
        "date-released": f"{release.made_at:%Y-%m-%d}",
        "license": licence,
        "url": summary["address"],
    }
    return yaml.safe_dump({key: value for key, value in fields.items() if value}, allow_unicode=True, sort_keys=False)


def clips_of(release: Release, frozen: IO[str], first: int) -> Files:
    """The clip of each row, from the row `first` on."""
    recording = lru_cache(1)(lambda pk: Recording.objects.select_related("collection", "storage").get(pk=pk))
    for row in _rows(release, frozen, first):
        sound = read_whole(recording(row["recording"]), row["channel"], row["clip_start_s"], row["clip_end_s"])
        yield row["clip"], [wav_bytes(sound)]


def _dclde(row: Row, release: Release) -> list[Any]:
    species, is_orca = row["species"], row["species"] == ORCA
    kind = (
        "KW"
        if is_orca
        else "HW"
        if species == "humpback"
        else "UndBio"
        if species or row["label"] in OF_ANIMALS
        else "AB"
    )
    # Doubt about a call's type is no doubt that an orca made it.
    certain = int(bool(row["catalog"]) or not row["unsure"]) if is_orca else "NA"
    band = ["NA" if row[name] is None else row[name] for name in ("low_hz", "high_hz")]
    place = [
        row["file"].rpartition("/")[2],
        row["station"] or row["collection"],
        *band,
        row["end_s"],
        row["start_utc"] or "NA",
    ]
    said = [
        kind,
        int(is_orca),
        certain,
        DCLDE_ECOTYPES.get(row["ecotype"], "NA"),
        release.authors or row["collection"],
        "Call",
    ]
    return [*place, row["start_s"], *said, row["file"], "TRUE", row["label"] if row["catalog"] else ""]
