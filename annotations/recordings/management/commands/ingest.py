import os
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import Any

from django.core.management import CommandParser
from django.template.defaultfilters import pluralize

from analysis.audio.errors import UnreadableAudio
from annotations.core.commands import SiteCommand, add_workers
from annotations.core.errors import Refused, Unavailable, unexpected
from annotations.recordings.buckets import AudioPath, BucketPath, StoreAway, audio_path
from annotations.recordings.folders import audio_files, audio_objects
from annotations.recordings.ingest import IngestResult, ingest_file, place_of
from annotations.recordings.models import Collection
from annotations.recordings.names import NamePattern
from annotations.recordings.read_ahead import ReadAhead
from annotations.recordings.starts import TimeHints
from annotations.recordings.time_zones import zone_called

LONGEST_NAME = 120
LONGEST_STATION = 100


class Command(SiteCommand):
    help = "Add audio files, or folders of them, to the archive. They stay where they lie."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "paths", nargs="+", metavar="PATH", help="an audio file, a folder to search, or s3://bucket/prefix"
        )
        parser.add_argument("--collection", metavar="NAME", help='made if it is new; default "Recordings"')
        parser.add_argument("--private", action="store_true", help="show the collection only to members and admins")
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
        self.zone_was_given = bool(zone)
        rows = []
        try:
            with ReadAhead(min(options["workers"], len(found))) as ahead:
                read = ahead.in_turn(_place(audio_path(shown), root) for shown, root in found)
                for (shown, root), _ in zip(self.tracked(found, "Adding recordings"), read, strict=True):
                    outcome = _ingest(audio_path(shown), root, collection, hints, stations, ahead)
                    if outcome.status == "refused":
                        self.refuse(outcome.reason, _printable(shown))
                    rows.append({"path": shown, **outcome.as_json()})
        finally:
            if new and not collection.recordings.exists():
                collection.delete()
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
        counts = Counter(row["status"] for row in result)
        self.stdout.write(f"\n{counts['added']} added, {counts['known']} known, {counts['refused']} refused.")
        for zone, count in Counter(row["assumed_zone"] for row in result if row["assumed_zone"]).items():
            advice = "" if self.zone_was_given else " If that is wrong, run this again with --time-zone."
            self.stdout.write(f"{count} file{pluralize(count)} stated no time zone, so {zone} was assumed.{advice}")
        if count := sum(1 for row in result if row["id"] and not row["starts_at"]):
            advice = "If the names hold one, run this again with --pattern."
            self.stdout.write(f"{count} file{pluralize(count)} got no start time. {advice}")


def _collection(given: str | None, private: bool, zone: str) -> tuple[Collection, bool]:
    name = ("Private recordings" if private else "Recordings") if given is None else " ".join(_printable(given).split())
    if not 0 < len(name) <= LONGEST_NAME:
        raise Refused(f"A collection's name has 1 to {LONGEST_NAME} characters.")
    collection, new = Collection.objects.filter(name__iexact=name).first(), False
    if collection is None:
        collection, new = Collection.objects.get_or_create(name=name, defaults={"private": private, "time_zone": zone})
    if collection.clips_of_id:
        raise Refused(f"{collection} holds a catalog's clips. Name another collection.")
    if private and not collection.private:
        raise Refused(
            f"The collection {collection} is public, so nothing was added. "
            "Name a new collection, or make this one private on its page."
        )
    return collection, new


def _expand(given: str) -> list[tuple[str, AudioPath | None]]:
    """The files that an argument stands for, each with the folder that was searched. An empty folder stands alone."""
    if isinstance(prefix := audio_path(given), BucketPath):
        with suppress(UnreadableAudio, StoreAway):
            if objects := [address for address, _ in audio_objects(prefix)]:
                return [(address, prefix) for address in objects]
        return [(given, None)]
    files = list(audio_files(Path(given))) if os.path.isdir(given) else []  # noqa: PTH112
    return [(str(file), Path(given)) for file in files] or [(given, None)]


def _place(path: AudioPath, root: AudioPath | None) -> AudioPath:
    try:
        return place_of(path, root)
    except (OSError, RuntimeError, ValueError):  # A loop of links, say, which is refused in its turn.
        return path


def _ingest(
    path: AudioPath,
    root: AudioPath | None,
    collection: Collection,
    hints: TimeHints,
    stations: list[str],
    ahead: ReadAhead,
) -> IngestResult:
    try:
        if isinstance(path, BucketPath) and root is None and not path.exists():
            # Listing it again brings out why that failed, if it did.
            listed = sum(1 for _ in audio_objects(path))
            return IngestResult("refused", "its listing broke off; try again" if listed else "it holds no audio files")
        if isinstance(path, Path) and path.is_dir():
            readable = os.access(path, os.R_OK)
            return IngestResult(
                "refused", "the folder holds no audio files" if readable else "the folder cannot be opened"
            )
        return ingest_file(path, collection, root=root, hints=hints, stations=stations, built=ahead.facts)
    except (Unavailable, UnreadableAudio) as error:
        return IngestResult("refused", str(error))
    except OSError as error:
        return IngestResult("refused", error.strerror or str(error))
    except Exception as error:
        return IngestResult("refused", unexpected(error))


def _printable(text: str) -> str:
    return os.fsencode(text).decode(errors="replace")


def _start(row: dict[str, Any]) -> str:
    return str(row["starts_at"] or "")[:19].replace("T", " ")


def _length(row: dict[str, Any]) -> str:
    if row["duration_s"] is None:
        return ""
    minutes, seconds = divmod(round(row["duration_s"], 1), 60)
    return f"{minutes:.0f}:{seconds:04.1f}"
