"""Reading a table as people save it: any usual separator, encoding and line end, with or without a title."""

import csv
import io
import re
from collections.abc import Collection, Iterator, Mapping
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import charset_normalizer

from annotations.errors import Refused

ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "cp1252"]
SEPARATORS = ",\t;|"
HEADER_WITHIN = 30
LARGEST_TABLE = 200 * 2**20


class Row(NamedTuple):
    line: int
    cells: dict[str, str]
    """By column, trimmed. A column that the table lacks is empty."""
    spilled: bool
    """Whether the row has more cells than the header, as when a separator in a cell is not quoted."""


def heading_key(heading: str) -> str:
    """
    >>> heading_key(" Begin Time (s)") == heading_key("begin_time_s")
    True
    """
    return re.sub(r"[\W_]+", "", heading.casefold())


def read_text(path: Path) -> str:
    if path.stat().st_size > LARGEST_TABLE:
        raise Refused(f"it is larger than {LARGEST_TABLE // 2**20} MB")
    decoded = charset_normalizer.from_path(path, cp_isolation=ENCODINGS, threshold=1).best()
    if decoded is None:
        raise Refused("it is not a text file; save it as CSV")
    return str(decoded)


def read_table(path: Path, columns: Mapping[str, Collection[str]], required: Collection[str]) -> Iterator[Row]:
    """The rows under the first line that names every `required` column. `columns` gives each one's other names."""
    text = read_text(path)
    known = {heading_key(heading): name for name, others in columns.items() for heading in (name, *others)}
    try:
        for separator in SEPARATORS:
            reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=separator != "\t")
            for header in islice(reader, HEADER_WITHIN):
                names = [known.get(heading_key(heading)) for heading in header]
                if set(required) <= set(names):
                    places = _places(header, names)
                    for cells in reader:
                        if "".join(cells).strip() and cells != header:
                            found = {name: cells[place].strip() for name, place in places.items() if place < len(cells)}
                            spilled = bool("".join(cells[len(header) :]).strip())
                            yield Row(reader.line_num, dict.fromkeys(columns, "") | found, spilled)
                    return
    except csv.Error as error:
        raise Refused(f"line {reader.line_num} cannot be read: {error}") from error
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
