"""Recognising an annotation file: which sheet holds the table, and what each column is."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path

from annotations.core.errors import Refused
from annotations.core.numbers import CLOCK, HERTZ, PLAIN, SECONDS, split_unit
from annotations.core.tables import Grid, Line, grids, heading_key
from annotations.vocabulary.folders import TYPE

# What a column can be, and the headings that say so, the likeliest first.
ROLES = {
    "file": "file, begin file, file name, sound file, sound files, wav filename, wav file, wav, audio file, audio, "
    "recording, recording name, begin path, path, file path, audio path, audio filename",
    "start": "start, begin time, start time, begin, onset, left time, onset time, time start, t start, t1, from, time",
    "end": "end, end time, stop, stop time, offset, right time, offset time, time end, t end, t2, to",
    "duration": "duration, delta time, length, call length, dur",
    "file_offset": "file offset",
    "low": "low, low freq, low frequency, bottom freq, min freq, freq min, min frequency, freq low, f min, f low",
    "high": "high, high freq, high frequency, top freq, max frequency, freq max, freq high, f max, f high",
    "channel": "channel, chan, ch",
    "label": "label, annotation, tag, class, species, call type, sound type, type, call, name, text, labels, tags",
    "unsure": "unsure",
    "pods": "pods, pod, matriline, matrilines",
    "note": "note, notes, comments, comment, remarks",
}
PLUMBING = {"selection": "selection", "view": "view", "path": "begin path"}
OWN = ("id", "recording_sha256", "catalog", "status", "author", "label_as_typed")
"""What Orchive's exports add. They mean this only in a table that has `recording_sha256`."""
PROBLEM = "problem"
"""Heads the first column of the rows that an import gave back to mend."""
AUDACITY = ["start", "end", "label"]
SAMPLE = 200


def _keys(heading: str) -> set[str]:
    return {heading_key(split_unit(heading, units)[0]) for units in (SECONDS, HERTZ)}


@dataclass(frozen=True)
class Layout:
    grid: Grid
    sheets: list[str]
    header: Line
    """Audacity's labels have none, and get AUDACITY."""
    chosen: Mapping[str, str]

    @property
    def is_audacity(self) -> bool:
        return self.header[1] is AUDACITY

    @cached_property
    def headings(self) -> list[str]:
        """Made distinct, so that each can name its column."""
        names: list[str] = []
        for place, heading in enumerate(self.grid.headings(self.header), 1):
            names.append(heading if heading and heading not in names else f"{heading} (column {place})".strip())
        return names

    @cached_property
    def columns(self) -> dict[str, str]:
        """The heading for each role that the table has."""
        found = {role: match[0] for role, known in (ROLES | PLUMBING).items() if (match := self._headed(known))}
        if label := self._label_column(set(found.values())):
            found["label"] = label
        # In Raven, Max Freq is where the power is greatest. Elsewhere it is the top of the box.
        if "high" not in found and "selection" not in found and (top := self._headed("max freq")):
            found["high"] = top[0]
        if self._headed("recording sha256"):
            found |= {role: match[0] for role in OWN if (match := self._headed(role))}
        if self.headings[0] == PROBLEM:
            found[PROBLEM] = PROBLEM
        for role, heading in self.chosen.items():
            if role not in ROLES:
                raise Refused(f"a column cannot be “{role}”; it can be one of {', '.join(ROLES)}")
            if heading and heading not in self.headings:
                raise Refused(f"it has no column “{heading}”, only {', '.join(self.headings)}")
        return {role: heading for role, heading in (found | dict(self.chosen)).items() if heading}

    def lines(self) -> Iterator[Line]:
        return self.grid.under(self.header)

    def _headed(self, known: str) -> list[str]:
        keys = [heading_key(name) for name in known.split(",")]
        return [heading for key in keys for heading in self.headings if key in _keys(heading)]

    def _label_column(self, taken: set[str]) -> str | None:
        """The column that holds call types, or else the likeliest by its heading, or else the first that holds text."""
        sample = [dict(zip(self.headings, cells, strict=False)) for _, cells in islice(self.lines(), SAMPLE)]

        def holds(pattern: str, heading: str) -> bool:
            filled = list(filter(None, (row.get(heading) for row in sample)))
            return 2 * sum(bool(re.match(pattern, cell, re.IGNORECASE)) for cell in filled) > len(filled)

        named = self._headed(ROLES["label"])
        if named and heading_key(named[0]) == "label":
            return named[0]
        # Raven's measurements all carry a unit in brackets, while its label column has any name.
        free = [name for name in self.headings if name not in taken and "(" not in name and self._headed("selection")]
        candidates = [name for name in named + free if holds(rf"{TYPE}\b", name)]
        candidates += [name for name in named if holds(".", name)] + [name for name in free if holds(r"[^\W\d]", name)]
        return next(iter(candidates + named), None)


def recognise(path: Path, sheet: str = "", columns: Mapping[str, str] | None = None) -> Layout:
    """The first sheet that has a start and an end or a duration, unless `sheet` and `columns` say otherwise."""
    every = grids(path)
    sheets = [grid.sheet for grid in every if grid.sheet]
    if sheet and sheet not in sheets:
        raise Refused(f"it has no sheet “{sheet}”" + (f", only {', '.join(sheets)}" if sheets else ""))
    tops = [(grid, grid.top()) for grid in every if not sheet or grid.sheet == sheet]
    starts, ends = ({heading_key(name) for name in ROLES[role].split(",")} for role in ("start", "end"))
    ends |= {heading_key(name) for name in ROLES["duration"].split(",")}
    for grid, top in tops:
        for number, cells in top:
            keys = {heading_key(split_unit(cell, SECONDS)[0]) for cell in cells}
            if keys & starts and keys & ends:
                return Layout(grid, sheets, (number, cells), columns or {})
    for grid, top in tops:
        number, cells = next((line for line in top if any(line[1][1:])), (0, []))
        if cells and all(PLAIN.fullmatch(cell) or CLOCK.fullmatch(cell) for cell in cells[:2]):
            return Layout(grid, sheets, (number - 1, AUDACITY), columns or {})
    # Nothing is known, so the widest of the first lines is offered as the header, for the person to choose from.
    widest = max(((grid, line) for grid, top in tops for line in top), key=lambda at: len(at[1][1]), default=None)
    if widest is None:
        raise Refused("it is empty")
    return Layout(widest[0], sheets, widest[1], columns or {})
