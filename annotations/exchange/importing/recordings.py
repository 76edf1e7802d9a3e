"""Finding the recording that a row is about."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from pathlib import PurePosixPath

from analysis.audio.reading import AUDIO_SUFFIXES
from annotations.core.errors import Refused
from annotations.exchange.namesakes import Whereabouts, whereabouts
from annotations.recordings.models import Recording, RecordingQuerySet

TABLE_PREFIXES = ("raven_", "audacity_", "labels_")


def _parts(path: str) -> list[str]:
    return unicodedata.normalize("NFC", path).casefold().replace("\\", "/").split("/")


def _stem(name: str) -> str:
    path = PurePosixPath(name)
    return path.stem if path.suffix in AUDIO_SUFFIXES else name


class RecordingFinder:
    def __init__(self, recordings: RecordingQuerySet, paths: Iterable[str], *, by_id: bool = False) -> None:
        """Read at once the recordings that `paths` may name or, with `by_id`, whose ids they are."""
        self._recordings = recordings.select_related("collection")
        self._by_stem: dict[str, list[Whereabouts]] = defaultdict(list)
        for each in () if by_id else whereabouts(recordings):
            parts = _parts("/".join(each.parts))
            self._by_stem[_stem(parts[-1])].append(each._replace(parts=parts))
        likely = {each.pk for path in paths for each in self._by_stem.get(_stem(_parts(path)[-1]), [])}
        self._read = self._recordings.in_bulk(set(map(int, paths)) if by_id else likely)

    def named(self, path: str, sha256: str = "") -> Recording:
        """The recording of a file name, in any letter case or audio format.

        Its hash or its folders tell namesakes apart.
        """
        parts = _parts(path)
        found = self._by_stem.get(_stem(parts[-1]), [])
        same_sound = [each for each in found if each.sha256 == sha256]
        if sha256 and not same_sound and (renamed := self._recordings.filter(sha256=sha256).first()):
            return renamed
        found = same_sound or found
        name = path.replace("\\", "/").rpartition("/")[2]
        # Tapes are numbered anew each year, so a namesake from another year is another tape.
        if not same_sound and (years := [int(part) for part in parts[:-1] if re.fullmatch(r"(19|20)\d\d", part)]):
            found, name = [each for each in found if each.year in (None, *years)], f"{name} of {years[-1]}"
        for depth in range(1, len(parts) + 1):
            found = [each for each in found if each.parts[-depth:] == parts[-depth:]] or found
        for folder in reversed(parts[:-1]):
            found = [each for each in found if folder in each.parts[:-1]] or found
        if not found:
            raise Refused(f"no recording is named {name}")
        if len(found) > 1:
            namesakes = ", ".join(f"ID {pk} in {self.with_id(pk).collection}" for pk, *_ in found[:5])
            raise Refused(f"{len(found)} recordings are named {name} ({namesakes}); choose one")
        return self.with_id(found[0].pk)

    def for_table(self, table_name: str) -> Recording:
        """The recording that a table which names no file is named after, as in tape.Table.1.selections.txt.

        What follows the name counts as its folders, as in 449A.2005.txt.
        """
        name = _parts(table_name)[-1]
        for text in (name, *(name.removeprefix(prefix) for prefix in TABLE_PREFIXES)):
            pieces = text.split(".")
            for count in range(len(pieces), 0, -1):
                if (stem := _stem(".".join(pieces[:count]))) in self._by_stem:
                    return self.named("/".join([*pieces[count:], stem]))
        raise Refused("the table names no sound file, and no recording has the table's name; choose one")

    def with_id(self, pk: int) -> Recording:
        if recording := self._read.get(pk) or self._recordings.filter(pk=pk).first():
            return self._read.setdefault(pk, recording)
        raise Refused(f"there is no recording with the ID {pk}")
