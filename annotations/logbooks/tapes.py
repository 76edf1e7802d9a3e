"""Finding the recordings of a tape, by the number that a log or a scanned page's name gives it."""

import re
from collections import defaultdict
from pathlib import PurePosixPath
from typing import NamedTuple

from annotations.recordings.ingest.names import YEARS
from annotations.recordings.models import RecordingQuerySet

_YEAR = re.compile(r"(?<![\da-z])(?<!tape )(?:19|20)\d\d(?![\da-z])")
_PAGE_NUMBER = re.compile(r"(?<![a-z])(?:p|pg|page|scan|sheet|img|dsc) ?\d+|\(\d+\)")
_TAPE = re.compile(r"(?:(?P<word>tape ?|\bt)|\b)(?P<tape>\d{1,4})(?: ?(?:side ?)?(?P<side>[ab]))?(?![\da-z])")


class TapeSide(NamedTuple):
    """A recording, in the few words that tell it from the others."""

    pk: int
    name: str
    side: str
    year: int | None
    collection: int


def tape_key(text: str) -> str:
    """What all spellings of a tape's number share.

    >>> {tape_key(text) for text in ("12", "012", "Tape #12", "12.0")}
    {'12'}
    """
    return re.sub(r"^(tape)?[ #]*0*(?=\w)|\.0$", "", text.casefold())


class TapeFinder:
    def __init__(self, recordings: RecordingQuerySet) -> None:
        """Read all the recordings' names at once, since a log asks very often."""
        self._by_tape: dict[str, list[TapeSide]] = defaultdict(list)
        self._by_stem: dict[str, list[TapeSide]] = defaultdict(list)
        rows = recordings.order_by("place", "pk").values_list("tape", "pk", "name", "side", "year", "collection")
        for row in rows.iterator():
            tape, found = row[0], TapeSide(*row[1:])
            self._by_stem[PurePosixPath(found.name).stem.casefold()].append(found)
            if tape:
                self._by_tape[tape_key(tape)].append(found)

    def numbered(self, tape: str, side: str = "") -> list[TapeSide]:
        """One side of a tape or, with no side, all. Tapes are numbered anew each year, so they may be of any year."""
        return [each for each in self._by_tape.get(tape_key(tape), []) if side.upper() in ("", each.side.upper())]

    def named(self, stem: str) -> list[TapeSide]:
        return self._by_stem.get(stem.casefold(), [])

    def offered_for(self, text: str) -> list[TapeSide]:
        """The sides of the one tape that a text such as "1987_12A_p2" names. Nothing if that is in doubt."""
        words = re.sub(r"[_\W]+", " ", _PAGE_NUMBER.sub(" ", text.casefold().replace("_", " ")))
        years = {int(year) for year in _YEAR.findall(words) if int(year) in YEARS}
        numbers = list(_TAPE.finditer(_YEAR.sub(" ", words)))
        plain = [each for each in numbers if each["word"] or each["side"]] or numbers
        found = self.named(text) or (self.numbered(plain[0]["tape"], plain[0]["side"] or "") if len(plain) == 1 else [])
        found = [each for each in found if not years or each.year in (None, *years)]
        return found if len({each.side for each in found}) == len(found) else []
