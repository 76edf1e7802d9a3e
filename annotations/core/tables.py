"""Reading a table as people save it: text with any usual separator, encoding and line end, or an Excel sheet."""

import csv
import re
import zipfile
from collections import deque
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import charset_normalizer

from annotations.core.errors import Refused

ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "cp1252"]
SEPARATORS = "\t,;|"
HEADER_WITHIN = 30
LARGEST_TABLE = 200 * 2**20
LARGEST_UNPACKED = 2**30
MOST_LINES = 1_100_000
MOST_COLUMNS = 500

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

    def under(self, header: Line) -> Iterator[Line]:
        """The rows after a header, less its repeats, as in tables that were joined."""
        return (line for line in self.lines() if line[0] > header[0] and line[1] != header[1])


class Row(NamedTuple):
    line: int
    cells: dict[str, str]
    """By column. A column that the table lacks is empty."""
    spilled: bool
    """Whether the row has more cells than the header, as when a separator in a cell is not quoted."""


def heading_key(heading: str) -> str:
    """
    >>> heading_key(" Begin Time (s)") == heading_key("begin_time_s")
    True
    """
    return re.sub(r"[\W_]+", "", heading.casefold())


def encoding_of(path: Path) -> str:
    readings = charset_normalizer.from_path(path, cp_isolation=ENCODINGS, threshold=1)
    # Bytes hardly ever form UTF-8 sequences by chance, however odd the text looks to the library.
    decoded = next((each for each in readings if each.encoding == "utf_8" and each.multi_byte_usage), readings.best())
    if decoded is None or decoded.chaos > 0.8:
        raise Refused("it is neither text nor an .xlsx workbook; save it as one of those")
    return "utf_8_sig" if decoded.encoding == "utf_8" else decoded.encoding


def grids(path: Path) -> list[Grid]:
    if path.stat().st_size > LARGEST_TABLE:
        raise Refused(f"it is larger than {LARGEST_TABLE // 2**20} MB")
    if zipfile.is_zipfile(path):
        with _workbook(path) as book:
            return [Grid(partial(_sheet_rows, path, sheet.title), sheet=sheet.title) for sheet in book.worksheets]
    encoding = encoding_of(path)
    return [Grid(partial(_text_rows, path, encoding, separator), separator=separator) for separator in SEPARATORS]


def read_table(path: Path, columns: Mapping[str, Collection[str]], required: Collection[str]) -> Iterator[Row]:
    """The rows under the first line that names every `required` column. `columns` gives each one's other names."""
    known = {heading_key(heading): name for name, others in columns.items() for heading in (name, *others)}
    for grid in grids(path):
        for header in grid.top():
            names = [known.get(heading_key(heading)) for heading in header[1]]
            if set(required) <= set(names):
                places = _places(header[1], names)
                for number, cells in grid.under(header):
                    found = {name: cells[place] for name, place in places.items() if place < len(cells)}
                    yield Row(number, dict.fromkeys(columns, "") | found, any(cells[len(names) :]))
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


def _text_rows(path: Path, encoding: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    """Quoted as spreadsheets quote. Raven and Audacity never do, so a line with a stray mark is cut as it stands."""
    again: deque[str] = deque()
    taken: list[str] = []

    def lines(text: Iterator[str]) -> Iterator[str]:
        while line := again.popleft() if again else next(text, ""):
            taken.append(line)
            yield line

    with path.open(encoding=encoding, newline="") as text:
        number = 1
        while True:
            with suppress(csv.Error):
                for cells in csv.reader(lines(text), delimiter=separator, strict=True, skipinitialspace=True):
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
    numbers = sum(bool(re.fullmatch(r"[\d.,:+-]+", cell.strip())) for cell in line.split(separator))
    return numbers >= 2 and line.count(separator) >= first.partition('"')[0].count(separator)


def _sheet_rows(path: Path, name: str) -> Iterator[tuple[int, Any]]:
    with _workbook(path) as book:
        # Many programs write a sheet's size wrongly, and rows outside it would be left out.
        book[name].reset_dimensions()
        yield from enumerate(book[name].iter_rows(values_only=True), 1)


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
