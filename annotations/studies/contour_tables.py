"""A table of labelled contours, with a row for each frame."""

import re
import unicodedata
from collections import defaultdict
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path

from analysis.subunits.corpus import StudyCall
from analysis.voices.voices import Voice, Voices
from annotations.calls.choices import LONGEST_CALL_S
from annotations.core.cells import NO_VALUE, unescaped
from annotations.core.errors import Refused
from annotations.core.numbers import HERTZ, SECONDS, Notation, split_unit
from annotations.core.tables import read_table
from annotations.vocabulary.spelling import label_key

DAY_COLUMNS = ("group", "day", "date")
COLUMNS = {
    "call": ("call id", "id", "contour", "whistle", "file"),
    "label": ("type", "call type", "class", "category"),
    "time_s": ("time", "seconds"),
    "frequency_hz": ("frequency", "freq", "hz", "f0"),
    "voice": ("component",),
    **dict.fromkeys(DAY_COLUMNS, ()),
}
VOICE_NAMES: dict[str, Voice] = {"low": "low", "l": "low", "lfc": "low", "high": "high", "h": "high", "hfc": "high"}
HIGHEST_HZ = 500_000
SAME_VOICE_RATIO = 1.2
"""The ratio within which frequencies at one time are averaged, as where times were rounded."""


@dataclass
class _Call:
    label: str = ""
    days: set[str] = field(default_factory=set)
    points: dict[Voice, list[tuple[float, float]]] = field(default_factory=lambda: {"low": [], "high": []})


def read_contours(path: Path, *, labelled: bool = True) -> list[StudyCall]:
    """The calls in a table of contours, whose rows may come in any order.

    A call that no row labels has an empty label. Without voices, all is the low one.
    """
    required = ["call", *["label"] * labelled, "time_s", "frequency_hz"]
    rows = list(read_table(path, COLUMNS, required))
    if not rows:
        raise Refused("it has no rows under its header")
    if labelled and not any(row.cells["label"] for row in rows):
        raise Refused("its label column is empty")
    notation = Notation.of({row.cells[name] for row in rows for name in ("time_s", "frequency_hz")})
    units = split_unit(rows[0].headings["time_s"], SECONDS)[1], split_unit(rows[0].headings["frequency_hz"], HERTZ)[1]
    has_voices = any(row.cells["voice"] for row in rows)
    calls: dict[str, _Call] = defaultdict(_Call)
    spellings: dict[tuple[str, str], str] = {}
    labels = sorted({row.cells["label"] for row in rows})
    names = {label: spellings.setdefault(_spelling(label), unescaped(label)) for label in labels}
    for line, cells, spilled, _ in rows:
        try:
            if spilled:
                raise Refused("it has more cells than the header; quote a cell that holds a separator")
            if not cells["call"]:
                raise Refused("it names no call")
            call, label = calls[cells["call"]], names[cells["label"]]
            if label and call.label and label != call.label:
                raise Refused(f"call {cells['call']} is both {call.label} and {label}; give each call its own name")
            call.label = call.label or label
            call.days |= _day(cells)
            if point := _point(cells, notation, *units):
                call.points[_voice(cells["voice"]) if has_voices else "low"].append(point)
        except Refused as error:
            raise Refused(f"line {line}: {error}") from error
    return [_study_call(name, call) for name, call in calls.items()]


def _spelling(label: str) -> tuple[str, str]:
    """The key by which a label's spellings are matched. Signs at its ends count, so that -1 is not 1.

    >>> _spelling("n4") == _spelling("N04"), _spelling("-1") == _spelling("1")
    (True, False)
    """
    label = unicodedata.normalize("NFKC", unescaped(label))
    return label_key(label), re.sub(r"\w(.*\w)?", "", label)


def _day(cells: dict[str, str]) -> set[str]:
    """The first of the day's columns that is filled in, less any time of day."""
    filled = [cells[name] for name in DAY_COLUMNS if cells[name].casefold() not in NO_VALUE]
    return {re.sub(r"[ T]\d+:\d\d.*", "", text).casefold() for text in filled[:1]}


def _point(cells: dict[str, str], notation: Notation, s_unit: str, hz_unit: str) -> tuple[float, float] | None:
    if cells["frequency_hz"].casefold() in NO_VALUE or (hz := notation.hertz(cells["frequency_hz"], hz_unit)) <= 0:
        return None
    if hz > HIGHEST_HZ:
        raise Refused(f"{hz:g} Hz is above {HIGHEST_HZ // 1000} kHz")
    if not cells["time_s"]:
        raise Refused("it has no time")
    return notation.seconds(cells["time_s"], s_unit), hz


def _voice(text: str) -> Voice:
    if voice := VOICE_NAMES.get(text.casefold().rstrip(".")):
        return voice
    raise Refused(f"its voice is “{text}”, which is neither low nor high")


def _study_call(name: str, call: _Call) -> StudyCall:
    times_s = [time_s for points in call.points.values() for time_s, _ in points]
    if times_s and max(times_s) - min(times_s) > LONGEST_CALL_S:
        raise Refused(f"call {name} lasts over {LONGEST_CALL_S} s; give times in seconds, and each call its own name")
    for points in call.points.values():
        for (time_s, hz), (next_s, next_hz) in pairwise(sorted(points)):
            if time_s == next_s and next_hz > SAME_VOICE_RATIO * hz:
                raise Refused(f"call {name} has two frequencies at {time_s:g} s; tell them apart by voice or by call")
    return StudyCall(
        name, call.label, Voices.from_points(call.points["low"], call.points["high"]), day=min(call.days, default="")
    )
