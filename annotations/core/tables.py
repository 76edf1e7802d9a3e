"""Reading a table as people save it: text with any usual separator, encoding and line end, or an Excel sheet."""

import csv
import re
import zipfile
from collections import deque
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import date, time, timedelta
from functools import cache, partial
from itertools import filterfalse, islice, zip_longest
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import chardet

from annotations.core.cells import NO_VALUE
from annotations.core.errors import Refused
from annotations.core.numbers import HERTZ, SECONDS, split_unit

ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]
SEPARATORS = "\t,;|"
HEADER_WITHIN = 30
LARGEST_TABLE = 200 * 2**20
LARGEST_UNPACKED = 2**30
MOST_LINES = 1_100_000
MOST_COLUMNS = 500
UNITS = SECONDS | HERTZ
TOTAL = re.compile(r"((grand |sub-?)?totals?|sum|mean|average):?( [^.]*)?", re.IGNORECASE)
FIGURE = re.compile(r"[-+\d.,:' ]*(\d ?\w{1,7})?")

Line: TypeAlias = tuple[int, list[str]]
"""A row's number, counted from 1, and its cells, trimmed."""


@dataclass(frozen=True)
class Grid:
    """One way to see a file as rows of cells: a sheet of a workbook, or text cut at one separator."""

    read: Callable[[], Iterator[tuple[int, Any]]]
    sheet: str = ""
    separator: str = ""

    def lines(self) -> Iterator[Line]:
        """The rows that are not empty."""
        for number, values in self.read():
            if number > MOST_LINES or len(values) > MOST_COLUMNS:
                raise Refused(f"it has more than {MOST_LINES:,} rows or {MOST_COLUMNS} columns")
            cells = ["" if value is None else str(value).replace("\0", "").strip() for value in values]
            if any(cells):
                yield number, cells

    def top(self) -> list[Line]:
        return list(islice(self.lines(), HEADER_WITHIN))

    def headings(self, header: Line) -> list[str]:
        """The header's cells, with the units that a row under it gives them, as in "low (kHz)"."""
        units = next((_units(cells) for number, cells in self.lines() if number > header[0]), [])
        return [
            f"{name} ({unit})" if unit and not split_unit(name, UNITS)[1] else name
            for name, unit in zip_longest(header[1], units[: len(header[1])])
        ]

    def under(self, header: Line) -> Iterator[Line]:
        """The rows after a header, less its repeats, as in tables that were joined, and less units and totals."""
        after_header = True
        for number, cells in self.lines():
            if number > header[0]:
                if not (cells == header[1] or (after_header and _units(cells)) or _is_total(cells)):
                    yield number, cells
                after_header = cells == header[1]


def _units(cells: list[str]) -> list[str]:
    """Each cell's unit, or nothing unless this is a row of units."""
    bare = [cell.strip("()[]") for cell in cells]
    units = [cell if cell.lower() in UNITS else "" for cell in bare]
    is_units = any(units) or set(bare) <= NO_VALUE
    return units if is_units and not re.search(r"\d", "".join(cells)) else []


def _is_total(cells: list[str]) -> bool:
    filled = filter(None, cells)
    return bool(TOTAL.fullmatch(next(filled))) and all(map(FIGURE.fullmatch, filled))


class Row(NamedTuple):
    line: int
    cells: dict[str, str]
    """The row's cells, by column. A column that the table lacks is empty."""
    spilled: bool
    """Whether the row has more cells than the header, as when a separator in a cell is not quoted."""
    headings: Mapping[str, str] = {}
    """The headings by column, as the table has them."""


def heading_key(heading: str) -> str:
    """What all spellings of a heading share.

    >>> heading_key(" Begin Time (s)") == heading_key("begin_time_s")
    True
    """
    return re.sub(r"[\W_]+", "", heading.casefold())


def read_text(path: Path) -> str:
    return path.read_bytes().decode(_encoding(path), "replace")


def _encoding(path: Path) -> str:
    with path.open("rb") as file:
        # Past the top, a line of ASCII says nothing, and a million of them would fill the memory.
        telling = b"".join([*file.readlines(2**20), *islice(filterfalse(bytes.isascii, file), 10_000)])
    encoding = chardet.detect(telling, include_encodings=ENCODINGS, max_bytes=LARGEST_TABLE)["encoding"]
    if encoding is None:
        raise Refused("it is neither text nor an .xlsx workbook; save it as one of those")
    return encoding


def grids(path: Path) -> list[Grid]:
    if path.stat().st_size > LARGEST_TABLE:
        raise Refused(f"it is larger than {LARGEST_TABLE // 2**20} MB")
    if zipfile.is_zipfile(path):
        with _workbook(path) as book:
            return [Grid(partial(_sheet_rows, path, sheet.title), sheet=sheet.title) for sheet in book.worksheets]
    encoding = _encoding(path)
    return [Grid(partial(_file_rows, path, encoding, separator), separator=separator) for separator in SEPARATORS]


def read_table(path: Path, columns: Mapping[str, Collection[str]], required: Collection[str]) -> Iterator[Row]:
    """The rows under the first line that names every `required` column. `columns` gives each one's other names."""
    known = {heading_key(heading): name for name, others in columns.items() for heading in (name, *others)}

    def column(heading: str) -> str | None:
        forms = (heading, split_unit(heading, SECONDS)[0], split_unit(heading, HERTZ)[0])
        return next(filter(None, (known.get(heading_key(form)) for form in forms)), None)

    for grid in grids(path):
        for header in grid.top():
            names = list(map(column, header[1]))
            if set(required) <= set(names):
                places, with_units = _places(header[1], names), grid.headings(header)
                headings = {name: with_units[place] for name, place in places.items()}
                for number, cells in grid.under(header):
                    found = {name: cells[place] for name, place in places.items() if place < len(cells)}
                    yield Row(number, dict.fromkeys(columns, "") | found, any(cells[len(names) :]), headings)
                return
    raise Refused(f"it has no header line with the columns {' and '.join(required)}")


def _places(header: list[str], names: list[str | None]) -> dict[str, int]:
    """Where each column is. One under its own name wins over one under another."""
    places = {}
    for name in filter(None, dict.fromkeys(names)):
        found = [place for place, each in enumerate(names) if each == name]
        found = [place for place in found if heading_key(header[place]) == heading_key(name)] or found
        if len(found) > 1:
            raise Refused(f"both “{header[found[0]]}” and “{header[found[1]]}” could be its {name} column; rename one")
        places[name] = found[0]
    return places


def _file_rows(path: Path, encoding: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    with path.open(encoding=encoding, errors="replace", newline="") as file:
        yield from _text_rows(file, separator)


def _text_rows(unread: Iterator[str], separator: str) -> Iterator[tuple[int, list[str]]]:
    """Numbered rows of text, quoted as spreadsheets quote.

    Raven and Audacity never quote, so a line with a stray mark is cut as it stands.
    """
    again: deque[str] = deque()
    taken: list[str] = []

    def lines() -> Iterator[str]:
        while line := again.popleft() if again else next(unread, ""):
            taken.append(line)
            yield line

    number = 1
    while True:
        with suppress(csv.Error):
            for cells in csv.reader(lines(), delimiter=separator, strict=True, skipinitialspace=True):
                if len(taken) > 1 and any(_is_row(line, separator, taken[0]) for line in taken[1:]):
                    break
                yield number, cells
                number += len(taken)
                taken.clear()
        if not taken:
            return
        yield number, taken[0].split(separator)
        number += 1
        again.extendleft(reversed(taken[1:]))
        taken.clear()


def _is_row(line: str, separator: str, first: str) -> bool:
    """Whether a line inside quotation marks is really a row of its own, as when the marks mean ditto."""
    cells = [cell.strip() for cell in line.split(separator)]
    numbers = sum(bool(re.fullmatch(r"[\d.,:+-]+", cell)) for cell in cells)
    before_mark, before_first_mark = (text.partition('"')[0].count(separator) for text in (line, first))
    return numbers >= 2 and (before_mark >= before_first_mark or '"' in cells)


def _sheet_rows(path: Path, name: str) -> Iterator[tuple[int, Any]]:
    """A sheet's numbered rows.

    A time is given as shown, unless that hides seconds: Excel stores a typed 0:23 as 23 minutes. So is a
    month, which it stores as its first day.
    """

    @cache
    def hides_seconds(column: int) -> bool:
        cells = (row[0] for row in sheet.iter_rows(min_col=column, max_col=column))
        return any(_shows_no_seconds(cell) and _as_clock(cell.value)[-3:] != ":00" for cell in cells)

    def shown(cell: Any) -> Any:
        if isinstance(cell.value, date) and _shows_no_day(cell.number_format):
            return f"{cell.value:%Y-%m}"
        if _shows_no_seconds(cell) and not hides_seconds(cell.column):
            return _as_clock(cell.value)[:-3]
        return _as_clock(cell.value) if isinstance(cell.value, time | timedelta) else cell.value

    with _workbook(path) as book:
        sheet = book[name]
        # Many programs write a sheet's size wrongly, and rows outside it would be left out.
        sheet.reset_dimensions()
        yield from enumerate((list(map(shown, row)) for row in sheet.iter_rows()), 1)


def _shows_no_day(number_format: str) -> bool:
    letters = set(re.sub(r'\[.*?\]|".*?"', "", number_format).lower())
    return {"m", "y"} <= letters and "d" not in letters


def _shows_no_seconds(cell: Any) -> bool:
    is_time = isinstance(cell.value, time | timedelta)
    return is_time and bool(re.search(r"h\]?\\?:mm?(;@)?$", cell.number_format, re.IGNORECASE))


def _as_clock(value: time | timedelta) -> str:
    """A cell's time as h:mm:ss.

    >>> _as_clock(time(0, 1, 2, 500_000)), _as_clock(timedelta(hours=25, minutes=30))
    ('0:01:02.5', '25:30:00')
    """
    if isinstance(value, time):
        value = timedelta(hours=value.hour, minutes=value.minute, seconds=value.second, microseconds=value.microsecond)
    minutes, seconds = divmod(value.total_seconds(), 60)
    return f"{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:09.6f}".rstrip("0").rstrip(".")


@contextmanager
def _workbook(path: Path) -> Iterator[Any]:
    import openpyxl  # It is slow to load, and most tables are text.

    with path.open("rb") as file:
        try:
            if sum(member.file_size for member in zipfile.ZipFile(file).infolist()) > LARGEST_UNPACKED:
                raise Refused(f"it unpacks to more than {LARGEST_UNPACKED // 2**30} GB")
            yield openpyxl.load_workbook(file, read_only=True, data_only=True)
        except (zipfile.BadZipFile, KeyError, OSError, SyntaxError, ValueError) as error:
            raise Refused("it is not an .xlsx workbook, or it is damaged") from error
