"""What annotation files and logbooks share: sheets, a header, and columns that are known by their headings."""

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import TypeAlias

from annotations.core.cells import NO_VALUE
from annotations.core.errors import Refused
from annotations.core.numbers import HERTZ, SECONDS, split_unit
from annotations.core.tables import Grid, Line, grids, heading_key

PROBLEM = "problem"
"""Heads the first column of the rows that an import gave back to mend."""
SAMPLE = 200

Tops: TypeAlias = list[tuple[Grid, list[Line]]]
"""Each way to see a file, with its first lines."""


def _keys(heading: str) -> set[str]:
    return {heading_key(split_unit(heading, units)[0]) for units in (SECONDS, HERTZ)}


@dataclass(frozen=True)
class HeadedTable:
    grid: Grid
    sheets: list[str]
    header: Line
    """The line that holds the headings."""
    chosen: Mapping[str, str]
    """The headings that a person has given to roles."""

    @cached_property
    def headings(self) -> list[str]:
        """The table's headings, made distinct so that each can name its column."""
        names: list[str] = []
        for place, heading in enumerate(self.grid.headings(self.header), 1):
            names.append(heading if heading and heading not in names else f"{heading} (column {place})".strip())
        return names

    def _first_headed(self, roles: Mapping[str, str]) -> dict[str, str]:
        return {role: match[0] for role, known in roles.items() if (match := self._headed(known))}

    def lines(self) -> Iterator[Line]:
        return self.grid.under(self.header)

    def _headed(self, known: str) -> list[str]:
        keys = [heading_key(name) for name in known.split(",")]
        return [heading for key in keys for heading in self.headings if key in _keys(heading)]

    @cached_property
    def _sample(self) -> list[dict[str, str]]:
        return [dict(zip(self.headings, cells, strict=False)) for _, cells in islice(self.lines(), SAMPLE)]

    def _filled(self, heading: str) -> list[str]:
        return [cell for row in self._sample if (cell := row.get(heading, "")).lower() not in NO_VALUE]

    def _holds(self, pattern: str, heading: str) -> bool:
        filled = self._filled(heading)
        return 2 * sum(bool(re.match(pattern, cell, re.IGNORECASE)) for cell in filled) > len(filled)

    def _with_chosen(self, found: dict[str, str], roles: Collection[str]) -> dict[str, str]:
        """The columns that were found, with a person's choices over them."""
        if self.headings[0] == PROBLEM:
            found[PROBLEM] = PROBLEM
        for role, heading in self.chosen.items():
            if role not in roles:
                raise Refused(f"a column cannot be “{role}”; it can be one of {', '.join(roles)}")
            if heading and heading not in self.headings:
                raise Refused(f"it has no column “{heading}”, only {', '.join(self.headings)}")
        return {role: heading for role, heading in (found | dict(self.chosen)).items() if heading}


def sheets_and_tops(path: Path, sheet: str) -> tuple[list[str], Tops]:
    """The names of a file's sheets, and the tops of all or of the chosen one."""
    every = grids(path)
    sheets = [grid.sheet for grid in every if grid.sheet]
    if sheet and sheet not in sheets:
        raise Refused(f"it has no sheet “{sheet}”" + (f", only {', '.join(sheets)}" if sheets else ""))
    return sheets, [(grid, grid.top()) for grid in every if not sheet or grid.sheet == sheet]


def widest_line(tops: Tops) -> tuple[Grid, Line]:
    """The header to offer a person where none is recognised."""
    widest = max(((grid, line) for grid, top in tops for line in top), key=lambda at: len(at[1][1]), default=None)
    if widest is None:
        raise Refused("it is empty")
    return widest
