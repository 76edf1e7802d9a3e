"""Recognising a logbook: which sheet holds it, and what each column is."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from annotations.exchange.importing.headings import HeadedTable, sheets_and_tops, widest_line
from annotations.exchange.importing.layout import ROLES
from annotations.recordings.deployments.time_zones import ABBREVIATIONS

# What a column can be, and the headings that say so, the likeliest first.
LOG_ROLES = {
    "tape": "tape, tape no, tape number, tape nr, tape id, tape side, cassette, cassette no, reel",
    "side": "side, tape side",
    "file": ROLES["file"],
    "year": "year",
    "from": "from, start, begin, offset, start offset, tape start, position, counter, counter start",
    "to": "to, end, stop, end offset, tape end, counter end",
    "date": "date, start date, recording date, date recorded, recorded, date time, day",
    "time": "time, start time, time of day, local time, time local, clock, clock time",
    "station": f"{ROLES['station']}, location, place",
    "pods": f"{ROLES['pods']}, whales, groups",
    "notes": f"{ROLES['note']}, description",
    "speed": "speed factor, speed",
}
ZONES = {"UTC": 0, "GMT": 0, **ABBREVIATIONS}
SPEED_FACTOR = r"(0?[.,]9\d*|1([.,](0\d*|10*))?|.*%)$"
"""What tells a factor from a deck's setting, such as 3.75 inches a second."""


@dataclass(frozen=True)
class LogLayout(HeadedTable):
    @cached_property
    def columns(self) -> dict[str, str]:
        """The heading for each role that the table has."""
        found = self._first_headed(LOG_ROLES)
        zoned = {
            role: ",".join(f"{name} {zone}" for name in LOG_ROLES[role].split(",") for zone in ZONES)
            for role in ("date", "time")
        }
        found = self._first_headed(zoned) | found
        if found.get("side") == found.get("tape"):
            found.pop("side", None)
        # Beside a time of day, these are places on the tape.
        if "from" not in found and self._headed("time, time of day") and (starts := self._headed("start time")):
            found |= {"from": starts[0]} | self._first_headed({"to": "end time, stop time"})
        if "speed" in found and not (self._headed("speed factor") or self._holds(SPEED_FACTOR, found["speed"])):
            del found["speed"]
        return self._with_chosen(found, LOG_ROLES)

    @cached_property
    def zone(self) -> str:
        """The time zone that the heading of its times names, as in "Time (PDT)"."""
        words = re.findall("[A-Z]+", f"{self.columns.get('time', '')} {self.columns.get('date', '')}".upper())
        return next((word for word in words if word in ZONES), "")

    @property
    def is_whole(self) -> bool:
        return bool({"tape", "file"} & self.columns.keys() and {"date", "year"} & self.columns.keys())


def recognise_log(path: Path, sheet: str, columns: Mapping[str, str]) -> LogLayout:
    """The first sheet that has a tape and a date, unless `sheet` and `columns` say otherwise."""
    sheets, tops = sheets_and_tops(path, sheet)
    headed = ((grid, line) for grid, top in tops for line in top if len(line[1]) > 1)
    found = next(((grid, line) for grid, line in headed if LogLayout(grid, sheets, line, {}).is_whole), None)
    grid, header = found or widest_line(tops)
    return LogLayout(grid, sheets, header, columns)
