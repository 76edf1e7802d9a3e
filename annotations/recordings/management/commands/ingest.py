import os
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

from django.core.management import CommandParser
from django.template.defaultfilters import pluralize

from analysis.audio.errors import UnreadableAudio
from annotations.core.commands import SiteCommand, add_workers
from annotations.core.errors import Refused
from annotations.core.site_address import site_address, site_is_shared
from annotations.recordings.changes import FEW_RECORDINGS
from annotations.recordings.curation.publication import publish
from annotations.recordings.deployments.time_zones import zone_called
from annotations.recordings.ingest.batches import FoundFile, ingest_files
from annotations.recordings.ingest.folders import Contents, search_folder, search_playlist, search_prefix
from annotations.recordings.ingest.incoming import IngestOptions, IngestResult
from annotations.recordings.ingest.names import NamePattern
from annotations.recordings.ingest.playlists import PLAYLIST_SUFFIX
from annotations.recordings.ingest.starts import TimeHints
from annotations.recordings.models import Collection
from annotations.recordings.storage.buckets import AudioPath, BucketPath, NoSuchObject, StoreAway, audio_path

LONGEST_NAME = 120
LONGEST_STATION = 100


@dataclass(frozen=True)
class _Input:
    """A file to add, or an argument that stands for none and is refused in its turn."""

    shown: str
    root: AudioPath | None
    """The folder that it was found under."""
    passed_over: dict[str, str]
    """For the first of an argument's files, all else that was found there."""


class Command(SiteCommand):
    help = "Add audio files, or folders of them, to the archive. They stay where they lie."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "paths",
            nargs="+",
            metavar="PATH",
            help="an audio file, a folder to search, an HLS playlist, or s3://bucket/prefix",
        )
        parser.add_argument("--collection", metavar="NAME", help='made if it is new; default "Recordings"')
        audience = parser.add_mutually_exclusive_group()
        audience.add_argument("--private", action="store_true", help="show the collection only to members and admins")
        audience.add_argument(
            "--public",
            action="store_true",
            help="publish the collection; on a site that others can reach, a new one is otherwise private",
        )
        parser.add_argument(
            "--station", action="append", metavar="NAME", help="where the hydrophone lies; repeat it for each channel"
        )
        parser.add_argument(
            "--time-zone", metavar="ZONE", help="for times that state none, such as America/Vancouver or UTC-8"
        )
        parser.add_argument(
            "--pattern", metavar="STRFTIME", help="how the names give the start, such as %%m_%%d_%%Y_%%H_%%M_%%S"
        )
        add_workers(parser)

    def run(self, **options: Any) -> list[dict[str, Any]]:
        zone, pattern = options["time_zone"], options["pattern"]
        hints = TimeHints(zone_called(zone) if zone else "", NamePattern(pattern) if pattern else None)
        stations = [" ".join(_printable(name).split()) for name in options["station"] or ()]
        if any(len(name) > LONGEST_STATION for name in stations):
            raise Refused(f"A station's name has up to {LONGEST_STATION} characters.")
        found = [entry for given in options["paths"] for entry in _expand(given)]
        collection, new = _collection(options["collection"], options["private"], hints.zone or "UTC")
        if options["public"]:
            publish(collection)
        self.zone_was_given = bool(zone)
        rows = []
        try:
            how = IngestOptions(collection, hints=hints, stations=stations, one_of_many=len(found) > FEW_RECORDINGS)
            results = _results(found, how, options["workers"])
            for each, outcome in zip(self.tracked(found, "Adding recordings"), results, strict=True):
                if outcome.status == "refused":
                    self.refuse(outcome.reason, _printable(each.shown))
                passed_over = [{"path": path, "reason": reason} for path, reason in each.passed_over.items()]
                private = outcome.recording and outcome.recording.collection.private
                rows.append({"path": each.shown, **outcome.as_json(), "private": private, "passed_over": passed_over})
        finally:
            if new and not collection.recordings.exists():
                collection.delete()
        self.kept_private = collection if collection.pk and collection.private and not options["private"] else None
        return rows

    def show(self, result: list[dict[str, Any]]) -> None:
        self.table(
            ["File", "Status", "ID", "Length", "Start (UTC)", "Note"],
            (
                (
                    _printable(row["path"]),
                    row["status"],
                    row["id"] or "",
                    _length(row),
                    _start(row),
                    row["reason"] or "",
                )
                for row in result
            ),
        )
        if passed_over := [each for row in result for each in row["passed_over"]]:
            self.stdout.write("")
            self.table(["Passed over", "Because"], ((_printable(each["path"]), each["reason"]) for each in passed_over))
        counts = Counter(row["status"] for row in result)
        self.stdout.write(f"\n{counts['added']} added, {counts['known']} known, {counts['refused']} refused.")
        for zone, count in Counter(row["assumed_zone"] for row in result if row["assumed_zone"]).items():
            advice = "" if self.zone_was_given else " If that is wrong, run this again with --time-zone."
            self.stdout.write(f"{count} file{pluralize(count)} stated no time zone, so {zone} was assumed.{advice}")
        if count := sum(1 for row in result if row["id"] and not row["starts_at"] and not row["doubtful_start"]):
            advice = "If the names hold one, run this again with --pattern."
            self.stdout.write(f"{count} file{pluralize(count)} got no start time. {advice}")
        if count := sum(1 for row in result if row["doubtful_start"]):
            advice = "An expert settles that on the collection's page."
            self.stdout.write(f"{count} file{pluralize(count, ' has,s have')} a doubtful start. {advice}")
        if private := self.kept_private:
            self.stdout.write(
                f"{private} is private, so only its members and the admins can see it. To publish it, run this again "
                f"with --public, or press Publish at {site_address()}{private.get_absolute_url()}"
            )


def _collection(given: str | None, private: bool, zone: str) -> tuple[Collection, bool]:
    name = ("Private recordings" if private else "Recordings") if given is None else " ".join(_printable(given).split())
    if not 0 < len(name) <= LONGEST_NAME:
        raise Refused(f"A collection's name has 1 to {LONGEST_NAME} characters.")
    collection, new = Collection.objects.filter(name__iexact=name).first(), False
    if collection is None:
        defaults = {"private": private or site_is_shared(), "time_zone": zone}
        collection, new = Collection.objects.get_or_create(name=name, defaults=defaults)
    if collection.clips_of_id:
        raise Refused(f"{collection} holds a catalog's clips. Name another collection.")
    if private and not collection.private:
        raise Refused(
            f"The collection {collection} is public, so nothing was added. "
            "Name a new collection, or make this one private on its page."
        )
    return collection, new


def _expand(given: str) -> list[_Input]:
    """The files that an argument stands for. A file stands for itself, and so does a folder with no audio."""
    root, contents = audio_path(given), Contents()
    with suppress(UnreadableAudio, StoreAway):
        if isinstance(root, Path) and os.path.isdir(root):  # noqa: PTH112
            contents = search_folder(root)
        elif root.suffix.lower() == PLAYLIST_SUFFIX:
            root, contents = root.parent, search_playlist(root)
        elif isinstance(root, BucketPath):
            contents = search_prefix(root)
    found = [_Input(file, root, {} if at else contents.passed_over) for at, file in enumerate(contents.audio)]
    return found or [_Input(given, None, contents.passed_over)]


def _results(found: list[_Input], options: IngestOptions, workers: int) -> Iterator[IngestResult]:
    """What became of each input, in order."""
    refusals = {at: refusal for at, each in enumerate(found) if (refusal := _no_file(each))}
    files = (FoundFile(audio_path(each.shown), each.root) for at, each in enumerate(found) if at not in refusals)
    with closing(ingest_files(files, options, threads=min(workers, len(found)))) as batches:
        stored = chain.from_iterable(batches)
        for at in range(len(found)):
            yield refusals.get(at) or next(stored)


def _no_file(given: _Input) -> IngestResult | None:
    """The refusal of a folder, a prefix or a playlist that stands for no audio."""
    path = audio_path(given.shown)
    try:
        if given.root is None and path.suffix.lower() == PLAYLIST_SUFFIX:
            search_playlist(path)  # Reading it again brings out why that failed, if it did.
            return IngestResult("refused", "the playlist names no .ts piece beside it")
        if isinstance(path, BucketPath) and given.root is None and not path.exists():
            return IngestResult("refused", _why_empty(path))
        if isinstance(path, Path) and path.is_dir():
            readable = os.access(path, os.R_OK)
            return IngestResult(
                "refused", "the folder holds no audio files" if readable else "the folder cannot be opened"
            )
    except Exception as error:
        return IngestResult.refusal(error)
    return None


def _why_empty(prefix: BucketPath) -> str:
    """Why a prefix gave no audio. It asks the store again, which raises the cause if the store was at fault."""
    contents = search_prefix(prefix)
    if not contents.audio and not contents.passed_over:
        with suppress(NoSuchObject):
            prefix.version()
    return "its listing broke off; try again" if contents.audio else "it holds no audio files"


def _printable(text: str) -> str:
    return os.fsencode(text).decode(errors="replace")


def _start(row: dict[str, Any]) -> str:
    return str(row["starts_at"] or "")[:19].replace("T", " ")


def _length(row: dict[str, Any]) -> str:
    if row["duration_s"] is None:
        return ""
    minutes, seconds = divmod(round(row["duration_s"], 1), 60)
    return f"{minutes:.0f}:{seconds:04.1f}"
