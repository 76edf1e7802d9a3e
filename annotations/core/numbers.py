"""Numbers and times as people type them."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from annotations.core.errors import Refused

PLAIN = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d{1,2})?", re.IGNORECASE)
EITHER_WAY = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}(?P<group>[.,' \xa0\u202f’])\d{3}((?P=group)\d{3})*((?!(?P=group))[.,]\d+)?")
CLOCK = re.compile(r"(?:(\d{1,4}):)?(\d{1,4}):([0-5]\d(?:[.,]\d+)?)")
WITH_UNIT = re.compile(r"(.*\d)\s*([a-z]+)\.?", re.IGNORECASE)
MINUTES_FIRST, HOURS_FIRST = ("m:ss", "mm:ss"), ("h:mm:ss", "hh:mm:ss")
SECONDS: dict[str, float] = {
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds", *MINUTES_FIRST, *HOURS_FIRST), 1),
    **dict.fromkeys(("ms", "msec", "milliseconds"), 0.001),
    **dict.fromkeys(("min", "mins", "minutes"), 60),
}
HERTZ: dict[str, float] = {"hz": 1, "khz": 1000}


def _without_unit(cell: str) -> tuple[str, str]:
    found = WITH_UNIT.fullmatch(cell) if not cell[-1:].isdigit() else None
    return (found[1], found[2].lower()) if found else (cell, "")


def split_unit(heading: str, units: Mapping[str, float]) -> tuple[str, str]:
    """A heading without its unit, and the unit.

    >>> split_unit("start_min", SECONDS), split_unit("Low Freq (kHz)", HERTZ), split_unit("f_min", HERTZ)
    (('start', 'min'), ('Low Freq', 'khz'), ('f_min', ''))
    """
    unit = re.search(rf"[\W_]+({'|'.join(units)})(?:\.s+)?\W*$", heading, re.IGNORECASE)
    return (heading[: unit.start()], unit[1].lower()) if unit else (heading, "")


@dataclass(frozen=True)
class Notation:
    """How one file writes its numbers, which settles whether 1,234 is about one or about a thousand.

    >>> Notation.of(["0,5"]).number("1,234"), Notation.of(["0.5"]).number("1,234"), Notation.of([]).seconds("1:02:03,5")
    (1.234, 1234.0, 3723.5)
    """

    decimal_marks: frozenset[str] = frozenset()
    has_minutes_first: bool = False
    """Whether some of its times are m:ss."""
    whole_minutes: bool = False
    """Whether it has several times, and each is h:mm:00, which is what a spreadsheet makes of m:ss."""

    @classmethod
    def of(cls, cells: Iterable[str], separator: str = "") -> "Notation":
        marks, clocks = set(), Counter[str]()
        for cell in cells:
            cell = _without_unit(cell)[0]
            if not EITHER_WAY.fullmatch(cell) and (found := re.fullmatch(r"[\d:.,' -]*\d([.,])\d+", cell)):
                marks |= {found[1]} if cell.count(found[1]) == 1 else set()
            if ":" in cell and (clock := CLOCK.fullmatch(cell)):
                clocks["m:ss" if not clock[1] else "h:mm:00" if clock[3] == "00" else "h:mm:ss"] += 1
        # With no other sign, a point is decimal, and so is a comma where a spreadsheet has separated with semicolons.
        decimal_marks = frozenset(marks or (".," if separator == ";" else ""))
        return cls(decimal_marks, "m:ss" in clocks, 1 < clocks["h:mm:00"] == clocks.total())

    def number(self, text: str) -> float:
        text = text.replace("−", "-").replace("．", ".")
        if PLAIN.fullmatch(text) and not (EITHER_WAY.fullmatch(text) and self._groups_with(text[-4], text)):
            return float(text.replace(",", "."))
        if grouped := GROUPED.fullmatch(text):
            return float(text.replace(grouped["group"], "").replace(",", "."))
        raise Refused(f"“{text}” is not a number")

    def seconds(self, text: str, unit: str = "") -> float:
        """A number, or a time as m:ss or h:mm:ss. `unit` is the column's, and the cell's own wins over it."""
        clock = CLOCK.fullmatch(text)
        if not clock:
            return self._measure(text, unit, SECONDS)
        hours, minutes, seconds = int(clock[1] or 0), int(clock[2]), float(clock[3].replace(",", "."))
        if clock[1] and clock[3] == "00" and unit not in HOURS_FIRST:
            # Excel shows a typed 23:30 as that, but 24:30 as 24:30:00.
            if (self.has_minutes_first and hours >= 24) or (self.whole_minutes and unit in MINUTES_FIRST):
                return 60.0 * hours + minutes
            if self.whole_minutes:
                raise Refused(
                    f"“{text}” could be {text[:-3]} in minutes and seconds, which a spreadsheet took for hours and "
                    "minutes; end the column's heading with (m:ss) if so, or else with (h:mm:ss)"
                )
        return 3600 * hours + 60 * minutes + seconds

    def hertz(self, text: str, unit: str = "") -> float:
        if unit != "khz" and len(self.decimal_marks) > 1 and EITHER_WAY.fullmatch(text):
            whole = text[:-4] + text[-3:]
            raise Refused(f"“{text}” could be {int(whole) / 1000:g} or {whole} Hz; write it as one")
        return round(self._measure(text, unit, HERTZ), 6)

    def _measure(self, text: str, unit: str, units: Mapping[str, float]) -> float:
        number, own = _without_unit(text)
        return self.number(number) * units[own] if own in units else self.number(text) * units.get(unit, 1)

    def _groups_with(self, mark: str, text: str) -> bool:
        if mark == "," and not self.decimal_marks:
            raise Refused(f"“{text}” could be {text.replace(',', '.')} or {text.replace(',', '')}; write it as one")
        return bool(self.decimal_marks) and mark not in self.decimal_marks
