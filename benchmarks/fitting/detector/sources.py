"""The real sound that the model may learn from, in folds that each hold whole sites.

All of it is under the Open Government Licence (the catalog) or the MIT licence. Nothing else may be added here.
"""

import csv
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from analysis.audio.reading import read_clip
from analysis.clip import Clip
from analysis.detection.scanner import Detection, detect
from analysis.detection.whitening import RATE

FOLDS = 5
UNNAMED = "?"
"""No orca, but its publisher did not say what it is."""
KINDS = {"humpback": "humpback", "hwsong": "humpback", "dolphin": "dolphin", "sealion": "sea lion", "sonar": "sonar"}


@dataclass(frozen=True, eq=False)
class Source:
    collection: str
    site: str
    """For the catalog, the day."""
    fold: int
    kind: str
    clip: Clip
    boxes: list[Detection]


def _rows(folder: Path) -> list[dict[str, str]]:
    with (folder / "labels.csv").open() as file:
        return list(csv.DictReader(file))


def _kind(name: str) -> str:
    return next((kind for word, kind in KINDS.items() if word in name), UNNAMED)


def _files(data: Path) -> Iterator[tuple[Path, str, str]]:
    for row in _rows(data / "no-orca"):
        if row["source"] == "noaa-onms/sanctsound":
            yield data / "no-orca" / row["file"], row["site"], _kind(row["sound"])
    for path in sorted((data / "other-species").glob("*.flac")):
        yield path, "RiptideRemix", _kind(path.name)
    for row in _rows(data / "other-orcas"):
        if not row["file"].startswith("t07"):
            yield data / "other-orcas" / row["file"], row["population"], "orca"
    for row in _rows(data / "catalog"):
        yield data / "catalog" / row["file"], f"day {row['group']}", "orca"


def real_sources(data: Path) -> list[Source]:
    files = list(_files(data))
    sites = sorted({site for _, site, _ in files})
    sources = []
    for path, site, kind in files:
        clip = read_clip(path)
        centred = Clip(clip.samples - clip.samples.mean(), clip.rate).resampled(min(clip.rate, RATE))
        sources.append(Source(path.parent.name, site, sites.index(site) % FOLDS, kind, centred, detect(clip, None)))
    return sources
