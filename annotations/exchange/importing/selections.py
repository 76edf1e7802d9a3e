"""The rows of an annotation file as times and frequencies, before any is compared with the site."""

import re
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import cached_property, lru_cache
from itertools import islice, starmap

from annotations.core.cells import NO_VALUE, unescaped, without_folders
from annotations.core.errors import Refused
from annotations.core.numbers import EITHER_WAY, HERTZ, SECONDS, Notation, split_unit
from annotations.core.tables import heading_key
from annotations.exchange.exporting.columns import NOT_CALLS
from annotations.exchange.importing.aplose import SEGMENT, Checks
from annotations.exchange.importing.clocks import DATED, Calendar, in_figures
from annotations.exchange.importing.headings import PROBLEM
from annotations.exchange.importing.layout import KEPT_TOO, Layout
from annotations.exchange.importing.pamguard import SampleStart, sample_rate
from annotations.exchange.namesakes import distinct_tails

BAND = ("low", "high")
NUMERIC = ("start", "end", "duration", "file_offset", *BAND)
OFFSET_ROUNDING_S = 0.001
MOST_FILES = 100_000
WHOLE_FILE = {"0", "false", "file"}
NO_OFFSET = (
    "its Begin Time may count from the start of an earlier file; add File Offset (s) in Raven, or choose "
    "Begin Time (s) as the file offset"
)


@dataclass
class Selection:
    line: int
    cells: list[str]
    problem: str = ""
    path: str = ""
    place: str = ""
    """The end of the path, which tells 2005/449A.wav from 2006/449A.wav."""
    channel: int = 1
    start_s: float = 0
    end_s: float = 0
    low_hz: float | None = None
    high_hz: float | None = None
    at: datetime | None = None
    """Its start by the clock."""
    clock_problem: str = ""
    has_offset: bool = False
    """Whether the row gives an offset. Without one, `start_s` is 0 until the clock has placed the row."""
    whole_file: bool = False
    left_out: str = ""
    """Why the table itself says that the row is no call."""
    score: float | None = None
    bad_score: str = ""
    """Why the row has no score. Only a detector's row needs one."""
    text: dict[str, str] = field(default_factory=dict)
    """By role: the label as typed, the note, the pods and so on."""
    other: dict[str, str] = field(default_factory=dict)
    """By heading: the columns that have no role."""

    @property
    def file(self) -> str:
        return self.path.replace("\\", "/").rpartition("/")[2]

    @property
    def label_as_typed(self) -> str:
        """The label as it was typed in the table that it first came from."""
        return self.text.get("label_as_typed", self.label)

    @property
    def label(self) -> str:
        """Its call type where it has one, and else its species."""
        typed = self.text.get("label", "")
        return self.text["species"] if "species" in self.text and typed.lower() in NO_VALUE else typed


class Selections:
    """Reads the file once to learn how it writes numbers and which files it names, then anew for each iteration."""

    def __init__(self, layout: Layout) -> None:
        self.layout, self.columns = layout, layout.columns
        self._has_offsets = "start" in self.columns and bool({"end", "duration"} & self.columns.keys())
        if not self._has_offsets and "clock" not in self.columns:
            raise Refused(
                f"no start with an end or a duration was found among its columns: {', '.join(layout.headings)}"
            )
        self._places = {role: layout.headings.index(heading) for role, heading in self.columns.items()}
        self._units = {
            role: split_unit(self.columns[role], HERTZ if role in BAND else SECONDS)[1]
            for role in NUMERIC
            if role in self.columns
        }
        self._is_raven = "selection" in self.columns and heading_key(self.columns.get("start", "")) == "begintimes"
        # PAMGuard's durations are in samples, at a rate that only its two starts show.
        is_pamguard = "start_sample" in self.columns and heading_key(self.columns.get("start", "")) == "startseconds"
        self.counts_samples = is_pamguard and "duration" in self.columns and not self._units["duration"]
        self._last_starts: deque[dict[str, str]] = deque(maxlen=100)
        clocks = " ".join(self.columns.get(role, "") for role in ("clock", "date"))
        self._calendar, self._is_utc = Calendar(), bool(re.search("utc|gmt", clocks, re.IGNORECASE))
        used = {heading for role, heading in self.columns.items() if layout.is_own or role not in KEPT_TOO}
        self.other_headings = [heading for heading in layout.headings if heading not in used]
        self._checks = Checks(self.other_headings) if layout.is_aplose else None
        self.files: dict[str, None] = {}
        self.last_line = 1
        self.paths: dict[str, list[str]] = {}
        self._notation = Notation.of(self._survey(), layout.grid.separator)
        self._hertz = lru_cache(10_000)(self._read_hertz)
        self._tails = distinct_tails(self.paths)

    def __iter__(self) -> Iterator[Selection]:
        return self.after(0)

    def after(self, count: int) -> Iterator[Selection]:
        """The selections that follow the first `count`."""
        if self.layout.is_audacity:
            return islice(self._audacity(), count, None)
        return starmap(self._selection, islice(self._table(), count, None))

    def standalone_cells(self, selection: Selection) -> list[str]:
        """A row's cells, with each number that only the rest of its file made plain now written out."""
        cells = list(selection.cells)
        for role, text in self._by_role(cells).items():
            if role in self._units and (EITHER_WAY.match(text) or text.endswith(":00")):
                with suppress(Refused):
                    value = self._hertz(text, role) if role in BAND else self._notation.seconds(text, self._units[role])
                    cells[self._places[role]] = f"{value:.6f} {'Hz' if role in BAND else 's'}" if value else text
        return cells

    def _survey(self) -> Iterator[str]:
        for number, cells in self.layout.lines():
            self.last_line = number
            values = self._by_role(cells)
            if values.get("file") and len(self.paths) < MOST_FILES:
                self.files[values["file"]] = None
                path = _path(values)
                self.paths[path] = path.replace("\\", "/").split("/")
            if "clock" in values:
                self._calendar.learn(values.get("date") or values["clock"])
            if self._checks:
                self._checks.learn(values)
            if self.counts_samples:
                self._last_starts.append(values)
            yield from (values[role] for role in self._units)

    def _by_role(self, cells: list[str]) -> dict[str, str]:
        return {role: cells[place] if place < len(cells) else "" for role, place in self._places.items()}

    def _table(self) -> Iterator[tuple[int, list[str]]]:
        """Each selection's line and cells. Raven repeats one for each view, with that view's measurements filled in."""
        if "view" not in self.columns:
            yield from self.layout.lines()
            return
        waiting, seen = None, set()
        for number, cells in self.layout.lines():
            values = self._by_role(cells)
            key = hash(tuple(values.get(role) for role in ("selection", "channel", "file", "start", "label")))
            if key in seen:
                if waiting and waiting[0] == key and len(cells) == len(waiting[2]):
                    first, second = (cells, waiting[2]) if "spec" in values["view"].lower() else (waiting[2], cells)
                    waiting = (key, waiting[1], [mine or theirs for mine, theirs in zip(first, second, strict=True)])
                continue
            seen.add(key)
            if waiting:
                yield waiting[1:]
            waiting = (key, number, cells)
        if waiting:
            yield waiting[1:]

    def _audacity(self) -> Iterator[Selection]:
        """The selections of Audacity's labels. A line that starts with a backslash gives the last one's frequencies."""
        waiting = None
        for number, cells in self.layout.lines():
            if waiting and cells[0] == "\\":
                try:
                    waiting.low_hz, waiting.high_hz = map(self._hertz, [*cells, "", ""][1:3])
                except Refused as error:
                    waiting.problem = f"its frequency line is wrong: {error}"
                continue
            if waiting:
                yield waiting
            is_scored = "score" in self.columns
            waiting = self._selection(number, cells if is_scored else [*cells[:2], " ".join(cells[2:]).strip()])
        if waiting:
            yield waiting

    def _selection(self, line: int, cells: list[str]) -> Selection:
        values = self._by_role(cells)
        selection = Selection(line, cells, text={role: unescaped(text) for role, text in values.items()})
        selection.path = _path(values)
        selection.place = self._tails.get(selection.path, selection.path)
        by_heading = dict(zip(self.layout.headings, cells, strict=False))
        for heading in self.other_headings:
            if text := by_heading.get(heading):
                selection.other[heading] = without_folders(unescaped(text))
        self._read_verdict(selection)
        try:
            if any(cells[len(self.layout.headings) :]):
                raise Refused("it has more cells than the header; quote a cell that holds the separator")
            selection.whole_file = values.get("extent", "").lower() in WHOLE_FILE
            selection.whole_file |= values.get("whole_file", "").lower() in ("yes", "true", "1")
            selection.whole_file |= values.get("shape", "").upper() == "WEAK"
            if not selection.whole_file:
                self._place(selection, values)
            elif self.names_segment(selection):
                with suppress(Refused):
                    self._place(selection, values)
            try:
                selection.score = self._score(values.get("score", ""))
            except Refused as error:
                selection.bad_score = str(error)
            low, high = (self._hertz(values.get(role, ""), role) for role in BAND)
            selection.low_hz, selection.high_hz = (
                (high, low) if low and high is not None and high < low else (low, high)
            )
            selection.channel = self._channel(values.get("channel") or _first_channel(values.get("channel_bits", "")))
        except Refused as error:
            selection.problem = str(error)
        return selection

    def _read_verdict(self, selection: Selection) -> None:
        text = selection.text
        status, marked, label = f"{text.get('label', '')} ".partition(": ")
        if marked and status in NOT_CALLS:
            text |= {"status": status, "label": label.strip()}
        if text.get("kind") == "call":
            text["status"] = "verified"
        if self._checks:
            selection.left_out = self._checks.why_left_out(text, selection.other)
            text |= {"unsure": "yes"} if self._checks.is_disputed(selection.other) else {}

    def names_segment(self, selection: Selection) -> bool:
        """Whether a row's file may be a piece of a recording, which only its clock time can place."""
        return self.layout.is_aplose and bool(SEGMENT.fullmatch(selection.file))

    def _place(self, selection: Selection, values: dict[str, str]) -> None:
        """Read a row's times. It may give both an offset and a clock time, and needs only one of them to be right."""
        failure = None
        if self._has_offsets:
            try:
                selection.start_s, selection.end_s = self._times(values)
                selection.has_offset = True
            except Refused as error:
                failure = error
        if "clock" in values:
            try:
                selection.at = self._clock(values, "clock")
                if not selection.has_offset:
                    selection.end_s = self._length_s(values, selection.at)
            except Refused as error:
                selection.at, selection.clock_problem, failure = None, str(error), error
        if failure and not (selection.at or selection.has_offset):
            raise failure

    def _clock(self, values: dict[str, str], role: str) -> datetime:
        if not (text := in_figures(values[role])):
            raise Refused(f"it has no {self.columns[role]}")
        if values.get("date") and not DATED.fullmatch(text):
            text = f"{in_figures(values['date']).replace('T', ' ').split()[0]} {text}"
        return self._calendar.read(text, utc=self._is_utc)

    def _length_s(self, values: dict[str, str], start: datetime) -> float:
        """A row's length. A table with times and no ends is of instants."""
        if (ends := {"clock_end", "duration"} & values.keys()) and not any(values[role] for role in ends):
            raise Refused(f"it has no {self.columns[min(ends)]}")
        if not values.get("clock_end"):
            length_s = self._duration_s(values["duration"]) if values.get("duration") else 0
        else:
            end = self._clock(values, "clock_end")
            length = end.replace(tzinfo=end.tzinfo or start.tzinfo) - start.replace(tzinfo=start.tzinfo or end.tzinfo)
            past_midnight = length < timedelta(hours=-12) and not DATED.fullmatch(in_figures(values["clock_end"]))
            length_s = (length + timedelta(days=past_midnight)).total_seconds()
        if length_s < 0:
            raise Refused(f"it ends {-length_s:g} s before it starts")
        return length_s

    def _duration_s(self, text: str) -> float:
        if not self.counts_samples:
            return self._notation.seconds(text, self._units["duration"])
        if not self._rate:
            raise Refused("its duration is in samples, and no row's startSample and startSeconds show their rate")
        return self._notation.number(text) / self._rate

    @cached_property
    def _rate(self) -> float:
        starts = []
        for values in self._last_starts:
            with suppress(KeyError, Refused):
                starts.append(SampleStart(*(self._notation.number(values[role]) for role in ("start_sample", "start"))))
        return sample_rate(starts)

    def _score(self, text: str) -> float | None:
        if text.lower() in NO_VALUE:
            return None
        score = self._notation.number(text.rstrip("% ")) / (100 if text.endswith("%") else 1)
        if not 0 <= score <= 1:
            raise Refused(f"its score is {text}, and a score runs from 0 to 1")
        return score

    def _times(self, values: dict[str, str]) -> tuple[float, float]:
        def seconds(role: str) -> float:
            if not values.get(role):
                raise Refused(f"it has no {self.columns.get(role, role)}")
            return self._notation.seconds(values[role], self._units[role])

        start_s = seconds("start")
        by_length = values.get("duration") and not values.get("end")
        end_s = start_s + self._duration_s(values["duration"]) if by_length else seconds("end")
        if end_s < start_s:
            raise Refused(f"it ends at {end_s:g} s, before it starts at {start_s:g} s")
        # Raven's Begin Time counts from the start of a whole sequence of files, and is the more exact in the first.
        if values.get("file_offset") and values.get("file"):
            if abs((offset_s := seconds("file_offset")) - start_s) > OFFSET_ROUNDING_S:
                start_s, end_s = offset_s, offset_s + end_s - start_s
        elif self._is_raven and values.get("file") and self._is_in_later_file(values):
            raise Refused(NO_OFFSET)
        if start_s < 0:
            raise Refused(f"it starts at {start_s:g} s, before the recording does")
        return round(start_s, 9), round(end_s, 9)

    def _is_in_later_file(self, values: dict[str, str]) -> bool:
        """Whether a row lies in a later file of a series. Among rows given back to mend, such a file may come first."""
        return values["file"] != next(iter(self.files)) or NO_OFFSET in values.get(PROBLEM, "")

    def _read_hertz(self, text: str, role: str = "") -> float | None:
        hertz = -1 if text.lower() in NO_VALUE else self._notation.hertz(text, self._units.get(role, ""))
        return None if hertz < 0 else hertz

    def _channel(self, text: str) -> int:
        number = {"": 1, "l": 1, "left": 1, "r": 2, "right": 2}.get(text.lower()) or self._notation.number(text)
        if number < 1 or number != int(number):
            raise Refused(f"there is no channel {text}; channels count from 1")
        return int(number)


def _first_channel(bits: str) -> str:
    """
    >>> _first_channel("24"), _first_channel("")
    ('4', '')
    """
    whole = re.fullmatch(r"(\d{1,19})([.,]0*)?", bits)
    return str((int(whole[1]) & -int(whole[1])).bit_length() or 1) if whole else ""


def _path(values: dict[str, str]) -> str:
    """The path of a row's sound file. Raven may give both the file's name and its path."""
    file, path = unescaped(values.get("file", "")), values.get("path", "")
    return path if path and path.replace("\\", "/").rpartition("/")[2] == file else file
