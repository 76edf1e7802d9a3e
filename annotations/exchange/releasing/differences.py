"""What has changed from one release to another, by their manifests."""

import csv
import io
import zipfile
from collections.abc import Iterator
from typing import NamedTuple

from annotations.core.cells import unescaped
from annotations.exchange.models import Release
from annotations.exchange.releasing.rows import CALL

COMPARED = {
    "relabelled": ("label", "unsure", "catalog", "species", "ecotype", "pods"),
    "moved": ("channel", "start_s", "end_s", "low_hz", "high_hz", "start_utc"),
    "in another split": ("split",),
}
CHANGES = ("added", "removed", *COMPARED)


class Difference(NamedTuple):
    change: str
    id: str
    file: str
    start_s: str
    before: str
    after: str


def _calls(release: Release) -> Iterator[dict[str, str]]:
    with zipfile.ZipFile(release.whole_file()) as archive, archive.open("manifest.csv") as manifest:
        rows = csv.DictReader(io.TextIOWrapper(manifest, "utf-8", newline=""))
        yield from (row for row in rows if row["kind"] == CALL)


def changes(earlier: Release, later: Release) -> Iterator[Difference]:
    kept = ("file", *(name for names in COMPARED.values() for name in names))
    before = {row["id"]: tuple(row[name] for name in kept) for row in _calls(earlier)}
    for row in _calls(later):
        place = row["id"], unescaped(row["file"]), row["start_s"]
        if row["id"] not in before:
            yield Difference("added", *place, "", unescaped(row["label"]))
            continue
        was = dict(zip(kept, before.pop(row["id"]), strict=True))
        for change, names in COMPARED.items():
            if differing := [name for name in names if was[name] != row[name]]:
                yield Difference(
                    change, *place, *("; ".join(f"{n} {each[n]}" for n in differing) for each in (was, row))
                )
    for pk, values in before.items():
        was = dict(zip(kept, values, strict=True))
        yield Difference("removed", pk, unescaped(was["file"]), was["start_s"], unescaped(was["label"]), "")
