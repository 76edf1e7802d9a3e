"""The rows of an annotation file as times and frequencies, before any is compared with the site."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import starmap

from annotations.core.cells import NO_VALUE, unguarded, without_folders
from annotations.core.errors import Refused
from annotations.core.numbers import EITHER_WAY, HERTZ, SECONDS, Notation, split_unit
from annotations.core.tables import heading_key
from annotations.exchange.importing.layout import PROBLEM, Layout
from annotations.exchange.namesakes import distinct_tails
from annotations.jobs.running import give_way

BAND = ("low", "high")
NUMERIC = ("start", "end", "duration", "file_offset", *BAND)
OFFSET_ROUNDING_S = 0.001
MOST_FILES = 100_000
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
    text: dict[str, str] = field(default_factory=dict)
    """By role: the label as typed, the note, the pods and so on."""
    other: dict[str, str] = field(default_factory=dict)
    """By heading: the columns that have no role."""

    @property
    def file(self) -> str:
        return self.path.replace("\\", "/").rpartition("/")[2]

    @property
    def label(self) -> str:
        return self.text.get("label", "")


class Selections:
    """Reads the file once to learn how it writes numbers and which files it names, then anew for each iteration."""

    def __init__(self, layout: Layout) -> None:
        self.layout, self.columns = layout, layout.columns
        if "start" not in self.columns or not {"end", "duration"} & set(self.columns):
            raise Refused(
                f"no start with an end or a duration was found among its columns: {', '.join(layout.headings)}"
            )
        self._places = {role: layout.headings.index(heading) for role, heading in self.columns.items()}
        self._units = {
            role: split_unit(self.columns[role], HERTZ if role in BAND else SECONDS)[1]
            for role in NUMERIC
            if role in self.columns
        }
        self._is_raven = "selection" in self.columns and heading_key(self.columns["start"]) == "begintimes"
        self.other_headings = [heading for heading in layout.headings if heading not in self.columns.values()]
        self.files: dict[str, None] = {}
        self.last_line = 1
        self.paths: dict[str, list[str]] = {}
        self._notation = Notation.of(self._survey(), layout.grid.separator)
        self._hertz = lru_cache(10_000)(self._read_hertz)
        self._tails = distinct_tails(self.paths)

    def __iter__(self) -> Iterator[Selection]:
        return self._audacity() if self.layout.is_audacity else self._table()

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
            give_way()
            self.last_line = number
            values = self._by_role(cells)
            if values.get("file") and len(self.paths) < MOST_FILES:
                self.files[values["file"]] = None
                path = _path(values)
                self.paths[path] = path.replace("\\", "/").split("/")
            yield from (values[role] for role in self._units)

    def _by_role(self, cells: list[str]) -> dict[str, str]:
        return {role: cells[place] if place < len(cells) else "" for role, place in self._places.items()}

    def _table(self) -> Iterator[Selection]:
        """Raven repeats a selection for each view, with that view's measurements filled in."""
        if "view" not in self.columns:
            yield from starmap(self._selection, self.layout.lines())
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
                yield self._selection(*waiting[1:])
            waiting = (key, number, cells)
        if waiting:
            yield self._selection(*waiting[1:])

    def _audacity(self) -> Iterator[Selection]:
        """A label may be followed by a line that starts with a backslash and gives its frequencies."""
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
            waiting = self._selection(number, [*cells[:2], " ".join(cells[2:]).strip()])
        if waiting:
            yield waiting

    def _selection(self, line: int, cells: list[str]) -> Selection:
        values = self._by_role(cells)
        selection = Selection(line, cells, text={role: unguarded(text) for role, text in values.items()})
        selection.path = _path(values)
        selection.place = self._tails.get(selection.path, selection.path)
        by_heading = dict(zip(self.layout.headings, cells, strict=False))
        for heading in self.other_headings:
            if text := by_heading.get(heading):
                selection.other[heading] = without_folders(unguarded(text))
        try:
            if any(cells[len(self.layout.headings) :]):
                raise Refused("it has more cells than the header; quote a cell that holds the separator")
            selection.start_s, selection.end_s = self._times(values)
            low, high = (self._hertz(values.get(role, ""), role) for role in BAND)
            selection.low_hz, selection.high_hz = (
                (high, low) if low and high is not None and high < low else (low, high)
            )
            selection.channel = self._channel(values.get("channel", ""))
        except Refused as error:
            selection.problem = str(error)
        return selection

    def _times(self, values: dict[str, str]) -> tuple[float, float]:
        def seconds(role: str) -> float:
            if not values.get(role):
                raise Refused(f"it has no {self.columns.get(role, role)}")
            return self._notation.seconds(values[role], self._units[role])

        start_s = seconds("start")
        end_s = start_s + seconds("duration") if values.get("duration") and not values.get("end") else seconds("end")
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
        """Among the rows that were given back to mend, a later file may now come first."""
        return values["file"] != next(iter(self.files)) or NO_OFFSET in values.get(PROBLEM, "")

    def _read_hertz(self, text: str, role: str = "") -> float | None:
        hertz = -1 if text.lower() in NO_VALUE else self._notation.hertz(text, self._units.get(role, ""))
        return None if hertz < 0 else hertz

    def _channel(self, text: str) -> int:
        number = {"": 1, "l": 1, "left": 1, "r": 2, "right": 2}.get(text.lower()) or self._notation.number(text)
        if number < 1 or number != int(number):
            raise Refused(f"there is no channel {text}; channels count from 1")
        return int(number)


def _path(values: dict[str, str]) -> str:
    """Raven may give both the file's name and its path."""
    file, path = unguarded(values.get("file", "")), values.get("path", "")
    return path if path and path.replace("\\", "/").rpartition("/")[2] == file else file
