"""Numbers and times as people type them."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from annotations.core.errors import Refused

PLAIN = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d{1,2})?", re.IGNORECASE)
EITHER_WAY = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}(?P<group>[.,' \xa0\u202f’])\d{3}((?P=group)\d{3})*((?!(?P=group))[.,]\d+)?")
CLOCK = re.compile(r"(?:(\d{1,4}):)?(\d{1,4}):([0-5]\d(?:[.,]\d+)?)")


@dataclass(frozen=True)
class Notation:
    """How one file writes its numbers, which settles whether 1,234 is about one or about a thousand.

    >>> Notation.of(["0,5"]).number("1,234"), Notation.of(["0.5"]).number("1,234"), Notation.of([]).seconds("1:02:03,5")
    (1.234, 1234.0, 3723.5)
    """

    decimal_marks: frozenset[str]

    @classmethod
    def of(cls, cells: Iterable[str], separator: str = "") -> "Notation":
        marks = set()
        for cell in cells:
            if not EITHER_WAY.fullmatch(cell) and (found := re.fullmatch(r"[\d:.,' -]*\d([.,])\d+", cell)):
                marks |= {found[1]} if cell.count(found[1]) == 1 else set()
        # With no other sign, a point is decimal, and so is a comma where a spreadsheet has separated with semicolons.
        return cls(frozenset(marks or (".," if separator == ";" else "")))

    def number(self, text: str) -> float:
        text = text.replace("−", "-")
        if PLAIN.fullmatch(text) and not (EITHER_WAY.fullmatch(text) and self._groups_with(text[-4], text)):
            return float(text.replace(",", "."))
        if grouped := GROUPED.fullmatch(text):
            return float(text.replace(grouped["group"], "").replace(",", "."))
        raise Refused(f"“{text}” is not a number")

    def seconds(self, text: str, unit_s: float = 1) -> float:
        """A number of units, or a time as m:ss or h:mm:ss."""
        if clock := CLOCK.fullmatch(text):
            return 3600 * int(clock[1] or 0) + 60 * int(clock[2]) + float(clock[3].replace(",", "."))
        return self.number(text) * unit_s

    def _groups_with(self, mark: str, text: str) -> bool:
        if mark == "," and not self.decimal_marks:
            raise Refused(f"“{text}” could be {text.replace(',', '.')} or {text.replace(',', '')}; write it as one")
        return bool(self.decimal_marks) and mark not in self.decimal_marks
