import os
from collections import Counter
from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from annotations.core.commands import SiteCommand
from annotations.core.errors import Refused, Unavailable
from annotations.recordings.folders import audio_files
from annotations.recordings.ingest import Outcome, ingest_file
from annotations.recordings.models import Collection

LONGEST_NAME = 120


class Command(SiteCommand):
    help = "Add audio files, or folders of them, to the archive. They stay where they lie."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("paths", nargs="+", metavar="PATH", help="an audio file, or a folder to search")
        parser.add_argument("--collection", metavar="NAME", help='made if it is new; default "Recordings"')
        parser.add_argument("--private", action="store_true", help="show the collection only to members and admins")

    def run(self, **options: Any) -> list[dict[str, Any]]:
        collection, new = _collection(options["collection"], options["private"])
        found = [entry for given in options["paths"] for entry in _expand(given)]
        rows = []
        try:
            for shown, root in self.tracked(found, "Adding recordings"):
                outcome = _ingest(Path(shown), root, collection)
                if outcome.status == "refused":
                    self.refuse(outcome.reason, _printable(shown))
                rows.append({"path": shown, **outcome.as_json()})
        finally:
            if new and not collection.recordings.exists():
                collection.delete()
        return rows

    def show(self, result: list[dict[str, Any]]) -> None:
        self.table(
            ["File", "Status", "ID", "Length", "Note"],
            (
                (_printable(row["path"]), row["status"], row["id"] or "", _length(row), row["reason"] or "")
                for row in result
            ),
        )
        counts = Counter(row["status"] for row in result)
        self.stdout.write(f"\n{counts['added']} added, {counts['known']} known, {counts['refused']} refused.")


def _collection(given: str | None, private: bool) -> tuple[Collection, bool]:
    name = ("Private recordings" if private else "Recordings") if given is None else " ".join(_printable(given).split())
    if not 0 < len(name) <= LONGEST_NAME:
        raise Refused(f"A collection's name has 1 to {LONGEST_NAME} characters.")
    collection, new = Collection.objects.filter(name__iexact=name).first(), False
    if collection is None:
        collection, new = Collection.objects.get_or_create(name=name, defaults={"private": private})
    if collection.clips_of_id:
        raise Refused(f"{collection} holds a catalog's clips. Name another collection.")
    if private and not collection.private:
        raise Refused(
            f"The collection {collection} is public, so nothing was added. "
            "Name a new collection, or make this one private on its page."
        )
    return collection, new


def _expand(given: str) -> list[tuple[str, Path | None]]:
    """The files that an argument stands for, each with the folder that was searched. An empty folder stands alone."""
    files = list(audio_files(Path(given))) if os.path.isdir(given) else []  # noqa: PTH112
    return [(str(file), Path(given)) for file in files] or [(given, None)]


def _ingest(path: Path, root: Path | None, collection: Collection) -> Outcome:
    try:
        if path.is_dir():
            readable = os.access(path, os.R_OK)
            return Outcome("refused", "the folder holds no audio files" if readable else "the folder cannot be opened")
        return ingest_file(path, collection, root=root)
    except Unavailable as error:
        return Outcome("refused", str(error))
    except OSError as error:
        return Outcome("refused", error.strerror or str(error))


def _printable(text: str) -> str:
    return os.fsencode(text).decode(errors="replace")


def _length(row: dict[str, Any]) -> str:
    if row["duration_s"] is None:
        return ""
    minutes, seconds = divmod(round(row["duration_s"], 1), 60)
    return f"{minutes:.0f}:{seconds:04.1f}"
