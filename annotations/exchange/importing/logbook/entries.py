"""Reading each row of a logbook, before anything is known of the site."""

import re
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from annotations.core.cells import NO_VALUE, unescaped
from annotations.core.errors import Refused
from annotations.core.numbers import CLOCK, PLAIN, SECONDS, Notation, split_unit
from annotations.exchange.importing.clocks import Calendar
from annotations.exchange.importing.logbook import dates
from annotations.exchange.importing.logbook.layout import LOG_ROLES, LogLayout
from annotations.exchange.importing.plan import RowStatus
from annotations.recordings.segments.starts import Precision, Start

MOST_ROWS = 100_000
DITTO = {'"', "''", "”", "“", "″", "〃", "do.", "ditto", "same", "as above"}
TAPE_AND_SIDE = re.compile(r"(.*\d)[ _/-]*(?:side ?)?([ab])", re.IGNORECASE)
SIDE_NUMBERS = {"1": "A", "2": "B"}
EDGES = {"from": ("start", "beginning"), "to": ("end", "end of side", "end of tape")}


@dataclass(eq=False)
class Entry:
    """One row: a stretch of a tape, and what the log says of it."""

    line: int
    cells: dict[str, str]
    """By heading, with dittos written out."""
    tape: str = ""
    side: str = ""
    file: str = ""
    year: int | None = None
    """Which year's tape it is."""
    from_s: float | None = None
    to_s: float | None = None
    has_bare_numbers: bool = False
    """Whether those had no unit, and so may be minutes or a deck's counter."""
    is_placed: bool = False
    """Whether those could be read. Then it bounds its neighbours, even if it has another problem."""
    start: Start = Start()  # noqa: RUF009
    station: str = ""
    pods: str = ""
    notes: str = ""
    speed: float | None = None
    status: RowStatus = RowStatus.NEW
    problem: str = ""

    @property
    def tape_name(self) -> str:
        return self.file or f"{self.tape}{self.side}{f' of {self.year}' * bool(self.year)}"

    def refuse(self, problem: str) -> None:
        """Give it a problem, unless it has one."""
        self.status, self.problem = RowStatus.PROBLEM, self.problem or problem

    @contextmanager
    def refusing(self) -> Iterator[None]:
        try:
            yield
        except Refused as error:
            self.refuse(str(error))


class EntryReader:
    """Reads the file once to learn how it writes dates and numbers, and then each row."""

    def __init__(self, layout: LogLayout) -> None:
        if not layout.is_whole:
            raise Refused(f"no tape with a date was found among its columns: {', '.join(layout.headings)}")
        self.layout, self.columns, self._calendar = layout, layout.columns, Calendar()
        named = {heading for heading, cell in zip(layout.headings, layout.header[1], strict=False) if cell}
        self._others = [each for each in layout.headings if each in named - set(self.columns.values())]
        self._entries = list(self._rows())
        for entry in self._entries:
            self._calendar.learn(dates.bare_date(dates.split_time(self._said(entry)["date"])[0]))
        offsets = [self._said(entry)[role] for entry in self._entries for role in EDGES]
        self._notation = Notation.of(offsets, layout.grid.separator)
        # A spreadsheet takes 31:10 for hours and minutes, and no tape lasts a day.
        in_hours = any(int(found[1] or 0) >= 24 for found in map(CLOCK.fullmatch, offsets) if found)
        usual = "m:ss" if in_hours and self._notation.whole_minutes else ""
        self._units = {role: split_unit(self.columns.get(role, ""), SECONDS)[1] or usual for role in EDGES}

    def entries(self) -> list[Entry]:
        for entry in self._entries:
            said = self._said(entry)
            for read in (self._read_tape, self._read_offsets, self._read_words, self._read_start, self._read_speed):
                with entry.refusing():
                    read(entry, said)
        return self._entries

    def _rows(self) -> Iterator[Entry]:
        """A ditto repeats the cell above, and so does an empty tape, as under a merged cell."""
        headings, above = self.layout.headings, dict[str, str]()
        tape, side, file = (self.columns.get(role, "") for role in ("tape", "side", "file"))
        for count, (number, cells) in enumerate(self.layout.lines()):
            if count >= MOST_ROWS:
                raise Refused(f"it has more than {MOST_ROWS:,} rows; split it")
            row = dict.fromkeys(headings, "") | dict(zip(headings, map(unescaped, cells), strict=False))
            row |= {name: above.get(name, "") for name, cell in row.items() if cell.lower() in DITTO}
            # A first cell by itself is a title, which may name the tape of the rows under it.
            if not any(cells[1:]):
                above = {tape: cells[0]} if re.fullmatch(r"(tape)?[ #]*\d+ ?(side )?[ab]?", cells[0], re.I) else {}
                continue
            if tape and not (row[tape] or row.get(file)):
                row |= {name: row[name] or above.get(name, "") for name in filter(None, (tape, side))}
            entry = Entry(number, above := row)
            if any(cells[len(headings) :]):
                entry.refuse("it has more cells than the header; put a note that holds a separator in quotation marks")
            yield entry

    def _said(self, entry: Entry) -> dict[str, str]:
        cells = {role: entry.cells.get(self.columns.get(role, ""), "") for role in LOG_ROLES}
        cells |= {role: unicodedata.normalize("NFKC", cells[role]) for role in ("tape", "side", "station", *EDGES)}
        return {role: "" if cell.lower() in NO_VALUE else cell for role, cell in cells.items()}

    def _read_tape(self, entry: Entry, said: dict[str, str]) -> None:
        both = TAPE_AND_SIDE.fullmatch(said["tape"])
        side = said["side"].upper().removeprefix("SIDE").removesuffix(".0").strip()
        entry.file, entry.tape = said["file"], both[1] if both else said["tape"]
        entry.side = SIDE_NUMBERS.get(side, side) or (both[2].upper() if both else "")
        if not (entry.tape or entry.file):
            raise Refused("it names no tape")
        if both and both[2].upper() != entry.side:
            raise Refused(f"its tape is {said['tape']}, but its side is {said['side']}")

    def _read_offsets(self, entry: Entry, said: dict[str, str]) -> None:
        offsets = []
        for role, words in EDGES.items():
            text = "" if said[role].lower() in words else re.sub(r"^(\d+)['’m] ?(\d\d)[\"”s]?$", r"\1:\2", said[role])
            try:
                offsets.append(round(self._notation.seconds(text, self._units[role]), 2) if text else None)
            except Refused as error:
                raise Refused(f"in {self.columns[role]}, {error}") from error
            entry.has_bare_numbers |= bool(offsets[-1] and PLAIN.fullmatch(text) and self._units[role] in ("", "m:ss"))
        entry.from_s, entry.to_s = offsets
        if (entry.from_s or 0) < 0 or (entry.to_s is not None and entry.to_s <= (entry.from_s or 0)):
            raise Refused(f"it cannot run from {said['from'] or 'the start'} to {said['to'] or 'the end'}")
        entry.is_placed = True

    def _read_words(self, entry: Entry, said: dict[str, str]) -> None:
        entry.station = "" if said["station"].lower() in dates.NOT_KNOWN else " ".join(said["station"].split())
        others = [f"{name}: {entry.cells[name]}" for name in self._others if entry.cells[name].lower() not in NO_VALUE]
        if "?" in entry.station:
            entry.station, others = "", [f"Station: {entry.station}", *others]
        entry.pods, entry.notes = said["pods"], "\n".join(filter(None, [said["notes"].replace("\r\n", "\n"), *others]))

    def _read_start(self, entry: Entry, said: dict[str, str]) -> None:
        """A time that is vague, or on a day that is not known, goes to the notes."""
        year = dates.read_date(said["year"], self._calendar).date
        entry.year = year.year if year else None
        day, with_day = dates.split_time(said["date"])
        start = dates.read_date(day, self._calendar, str(entry.year or ""))
        entry.year = entry.year or (start.date.year if start.date else None)
        entry.start, time = start, with_day if said["time"].lower() in dates.NOT_KNOWN else said["time"]
        if not time:
            return
        if not start.date:
            raise Refused("it has a time but no date")
        if start.precision == Precision.DAY and not dates.VAGUE_TIME.fullmatch(time):
            entry.start = Start.at(dates.read_moment(start.date, time, self.layout.zone))
        else:
            entry.notes = f"{entry.notes}\nTime: {time}".strip()

    def _read_speed(self, entry: Entry, said: dict[str, str]) -> None:
        """A factor, or a percentage such as 103% or +3%."""
        if text := said["speed"]:
            number = Notation(frozenset(".,")).number(text.rstrip("% "))
            entry.speed = round(number / 100 + (abs(number) < 25), 6) if text.endswith("%") else number
