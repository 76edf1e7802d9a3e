"""Naming a release, and freezing it: whole, or not at all."""

import hashlib
import json
import shutil
import tempfile
import zipfile
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from datetime import datetime
from functools import cached_property
from itertools import pairwise, starmap
from pathlib import Path
from typing import IO, Any

from django.db import IntegrityError, transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.text import slugify

from annotations.calls.choices import Status
from annotations.core.errors import Refused
from annotations.core.site_address import site_address
from annotations.exchange.exporting.export import Export
from annotations.exchange.models import Release
from annotations.exchange.releasing.contents import clips_of, documents_of
from annotations.exchange.releasing.presence_tables import write_tables
from annotations.exchange.releasing.rows import CALL, NEGATIVE, Row, call_rows, negative_rows
from annotations.exchange.releasing.splits import SHARES, assign, joined_days
from annotations.jobs.models import Job
from annotations.people.models import Level
from annotations.presence.encounters.assembly import usual_gap_s
from annotations.recordings.models import Collection, RecordingQuerySet
from annotations.recordings.storage.locations import flush_to_disk, site_folder
from annotations.vocabulary.models import Catalog

FREEZE = "exchange.freeze"
BOXED_BY = "Boxed by: "
MOST_CALLS = 500_000
ZIP, ROWS, SUMS = "release.zip", "rows.jsonl", "SHA256SUMS"


def slug_of(name: str) -> str:
    """
    >>> slug_of(" Haro Strait v1.2 "), slug_of("Косатки")
    ('haro-strait-v1-2', 'косатки')
    """
    return slugify(name.replace(".", " "), allow_unicode=True)


@dataclass(frozen=True)
class ReleaseSelection(Export):
    """What a release holds: real collections or, with none, simulated ones. Private ones need a private release."""

    private: bool = False

    @cached_property
    def places(self) -> RecordingQuerySet:
        asked = Export(self.visitor, self.filters).places
        allowed = asked if self.private else asked.filter(collection__private=False)
        if not self.private and not allowed.exists() and asked.exists():
            raise Refused("These recordings are private, so only a private release can hold them.")
        real = allowed.filter(collection__simulated=False)
        return real if real.exists() else allowed


def selection_of(release: Release) -> ReleaseSelection:
    if release.author and release.author.level < Level.EXPERT:
        raise Refused("Only an expert can make a release.")
    return ReleaseSelection(release.author, {**release.filters, "status": Status.VERIFIED}, private=release.private)


def check(release: Release) -> None:
    """Refuse what cannot be frozen, and settle the licence. It is quick, so that a form can say so at once."""
    selection = selection_of(release)
    if not selection.picked.exists():
        raise Refused(f"No verified call{'' if release.private else ' in a public collection'} matches.")
    if selection.picked[MOST_CALLS:].exists():
        raise Refused(f"A release holds up to {MOST_CALLS:,} calls. Narrow the filters.")
    if not release.licence:
        held = selection.places.filter(pk__in=selection.picked.values("recording")) | selection.places.filter(
            pk__in=selection.stretches.values("recording")
        )
        licences = set(held.values_list("collection__licence", flat=True).distinct())
        if len(licences) > 1 or not (licence := licences.pop()):
            raise Refused("A release needs a licence, and its collections do not state one between them.")
        release.licence = licence


def reserve(release: Release) -> Release:
    """Store an empty release under its name. One whose freezing failed or was killed gives the name up."""
    release.name = " ".join(release.name.split())
    release.slug = slug_of(release.name)
    if not release.slug or len(release.name) > 100 or len(release.licence) > 200 or len(release.authors) > 300:
        raise Refused("A release needs a name of up to 100 characters. Its licence has up to 200, and its authors 300.")
    if release.slug == "new":
        raise Refused("A release needs a more telling name than that.")
    check(release)
    try:
        with transaction.atomic():
            unfrozen = Release.objects.filter(slug=release.slug, sha256="")
            unfrozen.exclude(job__in=Job.objects.unfinished()).delete()
            release.save()
    except IntegrityError:
        raise Refused("Another release has this name, or one just like it.") from None
    return release


@dataclass
class _Tally:
    """What has to be known of all the rows before the first clip is written."""

    days: dict[str, Counter[tuple[str, str]]] = field(default_factory=lambda: defaultdict(Counter))
    edges: dict[str, tuple[float, float]] = field(default_factory=dict)
    recordings: set[int] = field(default_factory=set)
    people: set[str] = field(default_factory=set)
    catalogs: set[str] = field(default_factory=set)
    rows: int = 0

    def add(self, rows: Iterable[Row], frozen: IO[str]) -> None:
        for row in rows:
            frozen.write(json.dumps(row) + "\n")
            self.rows += 1
            self.days[row["day"]][row["kind"], row["label"]] += 1
            self.recordings.add(row["recording"])
            if row["kind"] == CALL:
                self.people.update(filter(None, row["boxed_by"].split("; ")))
                self.catalogs.add(row["catalog"])
                if row["start_utc"]:
                    start = datetime.fromisoformat(row["start_utc"]).timestamp()
                    first, last = self.edges.get(row["day"], (start, start))
                    self.edges[row["day"]] = min(first, start), max(last, start + row["end_s"] - row["start_s"])

    def near(self) -> set[str]:
        """Days whose last call is soon followed by the next day's first, as on recordings without a station."""
        days = sorted(self.edges.items())
        return {day for (day, (_, last)), (_, (first, _)) in pairwise(days) if first - last < usual_gap_s()}


@dataclass
class _Draft:
    """A release whose rows have been read into a folder, where its zip is being written."""

    folder: str
    rows: int
    recordings: list[int]
    splits: dict[str, str]
    summary: dict[str, Any]
    made_at: str
    clips_written: int = 0


def freeze(release: Release, job: Job) -> None:
    """Write a release's zip. People can work on meanwhile, since the rows are read first. Safe to run again."""
    selection, place, releases = selection_of(release), job.take_place(), site_folder("releases")
    draft = _Draft(**place) if place and (releases / place["folder"] / ZIP).exists() else None
    folder = releases / (draft.folder if draft else tempfile.mkdtemp(".part", dir=releases))
    try:
        draft = draft or _read_rows(release, selection, folder)
        release.splits, release.summary = draft.splits, draft.summary
        release.made_at = datetime.fromisoformat(draft.made_at)
        if is_whole := _write_zip(release, draft, folder, job):
            flush_to_disk(folder / ZIP)
            with (folder / ZIP).open("rb") as written:
                release.sha256, release.size = hashlib.file_digest(written, "sha256").hexdigest(), written.tell()
            (folder / ZIP).replace(release.file)
    except BaseException:
        shutil.rmtree(folder, ignore_errors=True)
        raise
    if not is_whole:
        job.pause(asdict(draft))
    shutil.rmtree(folder)
    with transaction.atomic():
        made = {name: getattr(release, name) for name in ("sha256", "size", "summary", "splits", "made_at")}
        if not Release.objects.filter(pk=release.pk, sha256="").update(**made):
            raise Refused("Somebody else has made a release of this name meanwhile.")
        link = Release.recordings.through
        link.objects.bulk_create((link(release=release, recording_id=pk) for pk in draft.recordings), 1000)


def _read_rows(release: Release, selection: ReleaseSelection, folder: Path) -> _Draft:
    """Write the release's rows into the folder as they now stand, and deal their days to the splits."""
    tally = _Tally()
    (folder / ZIP).touch()
    with (folder / ROWS).open("w", encoding="ascii") as frozen:
        tally.add(call_rows(selection), frozen)
        if not tally.rows:
            raise Refused("No verified call matches any more.")
        tally.add(negative_rows(selection, tally.rows), frozen)
    collections = _collections_of(tally.recordings, selection)
    tally.recordings |= write_tables(folder, collections, selection.places)
    earlier: dict[str, str] = {}
    for splits in Release.objects.exclude(sha256="").order_by("pk").values_list("splits", flat=True):
        earlier |= splits
    sizes = {day: counts.total() for day, counts in tally.days.items()}
    release.splits = assign(joined_days(sizes, collections, tally.near()), sizes, earlier)
    release.made_at = timezone.now()
    summary = _summary(release, tally, collections)
    return _Draft(folder.name, tally.rows, list(tally.recordings), release.splits, summary, release.made_at.isoformat())


def _write_zip(release: Release, draft: _Draft, folder: Path, job: Job) -> bool:
    """Add to the zip until the job should pause, and say whether it is whole. The checksums come last."""
    with (
        zipfile.ZipFile(folder / ZIP, "a", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        (folder / ROWS).open(encoding="ascii") as frozen,
        (folder / SUMS).open("a+b") as sums,
    ):

        def add(name: str, chunks: Iterable[bytes]) -> bytes:
            digest = hashlib.sha256()
            with archive.open(name, "w", force_zip64=True) as entry:
                for chunk in chunks:
                    digest.update(chunk)
                    entry.write(chunk)
            return f"{digest.hexdigest()}  {name}\n".encode()

        if not draft.clips_written:
            sums.writelines(starmap(add, documents_of(release, frozen, folder)))
        for clip in clips_of(release, frozen, draft.clips_written):
            sums.write(add(*clip))
            draft.clips_written += 1
            job.report(draft.clips_written / draft.rows)
            if job.should_pause():
                return False
        sums.seek(0)
        add(SUMS, sums)
    return True


def _collections_of(recordings: set[int], selection: ReleaseSelection) -> QuerySet[Collection]:
    pairs = selection.within.values_list("pk", "collection").iterator()
    return Collection.objects.filter(pk__in={collection for pk, collection in pairs if pk in recordings})


def _summary(release: Release, tally: _Tally, collections: QuerySet[Collection]) -> dict[str, Any]:
    by_label: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for day, counts in tally.days.items():
        for kind, count in counts.items():
            by_label[kind][release.splits[day]] += count
    order = list(SHARES)[::-1]
    labels = [
        {"name": "negatives" if kind == NEGATIVE else label, "counts": [counts[split] for split in order]}
        for (kind, label), counts in sorted(by_label.items())
    ]
    sources: list[tuple[str, Any]] = [("Recordings", each) for each in collections]
    sources += [("Call types", each) for each in Catalog.objects.filter(name__in=tally.catalogs)]
    credits = [
        f"{what}: {each.name}{' (simulated)' * each.simulated}. Credit: {each.credit.rstrip('.') or 'not stated'}. "
        f"Licence: {each.licence or 'not stated'}"
        for what, each in sources
    ]
    title = f"({release.made_at.year}). {release.name} [Data set]. Orchive."
    authors = release.authors or "; ".join(dict.fromkeys(each.credit or each.name for each in collections))
    address = f"{site}{release.get_absolute_url()}" if (site := site_address()) else ""
    return {
        "calls": sum(sum(counts.values()) for (kind, _), counts in by_label.items() if kind == CALL),
        "negatives": sum(sum(counts.values()) for (kind, _), counts in by_label.items() if kind == NEGATIVE),
        "labels": labels,
        "days": [sum(split == each for each in release.splits.values()) for split in order],
        "simulated": any(each.simulated for each in collections),
        "credits": [*credits, *([f"{BOXED_BY}{', '.join(sorted(tally.people))}"] if tally.people else [])],
        "citation": f"{authors.rstrip('.')} {title} {address}".strip(),
        "authors": authors,
        "address": address,
    }
