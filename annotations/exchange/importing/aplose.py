"""What APLOSE's checkers said of each row of its results."""

import re
from collections.abc import Mapping, Sequence

from annotations.core.tables import heading_key

SEGMENT = re.compile(r"\d{4}(_\d\d){5}(_\d{6})?([+-]\d{4})?(\.\w+)?")
"""How OSEkit names the piece of sound behind one spectrogram. It is cut from a recording of another name."""
VERDICTS = {"true": True, "false": False, "vrai": True, "faux": False}
"""The words for a checker's verdict, with those in which a spreadsheet in French saves them."""


class Checks:
    """The checkers' verdicts in an APLOSE table.

    A checker has a column under their own name, of True and False. A correction is a new row that names the old.
    """

    def __init__(self, other_headings: Sequence[str]) -> None:
        self._checkers = [name for name in other_headings if not heading_key(name).startswith(("signal", "isbox"))]
        self._replaced: set[str] = set()

    def learn(self, values: Mapping[str, str]) -> None:
        self._replaced.add(_id(values.get("replaces", "")))

    def _verdicts(self, other: Mapping[str, str]) -> set[bool]:
        return {VERDICTS[cell] for name in self._checkers if (cell := other.get(name, "").lower()) in VERDICTS}

    def why_left_out(self, values: Mapping[str, str], other: Mapping[str, str]) -> str:
        """The reason that a row is no call, or nothing if it is one."""
        if (own := _id(values.get("row_id", ""))) and own in self._replaced:
            return "replaced by a checker"
        if self._verdicts(other) == {False}:
            return "rejected by a checker"
        return "a comment on a file" if values.get("note") and not (values.get("label") or values.get("start")) else ""

    def is_disputed(self, other: Mapping[str, str]) -> bool:
        return len(self._verdicts(other)) > 1


def _id(cell: str) -> str:
    """
    >>> _id("12.0"), _id("12")
    ('12', '12')
    """
    return re.sub(r"[.,]0*$", "", cell)
