"""What a file's name and its folders say about when it was recorded."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta, timezone
from pathlib import PurePath

from analysis.audio.pieces import Piece
from annotations.core.errors import Refused
from annotations.recordings.deployments.time_zones import ABBREVIATIONS
from annotations.recordings.deployments.timeline import moment

YEARS = range(1940, 2100)

_MONTHS = "january february march april may june july august september october november december"
_MONTH_NUMBERS = {name[:end]: number for number, name in enumerate(_MONTHS.split(), 1) for end in (3, 4, None)}
_MONTH = f"(?i:{'|'.join(_MONTH_NUMBERS)})"
_THEN = r"(?:[Tt_$ .-]|_-_|__|--| - |[ _]at[ _]|, )"
# Six digits after a time may also be a second time, so they count only in strftime's %H_%M_%S_%f or before a zone.
_MICROSECONDS = r"(?:(?<=_\d\d_\d\d)|(?=_\d{6}(?:[+-]\d\d:?\d\d(?!\d))))_(?P<microseconds>\d{6})"
_SECONDS = (
    rf"(?P<second>\d\d)(?:[.,](?P<fraction>\d{{1,9}})|{_MICROSECONDS}|_?(?P<milliseconds>\d{{3}})(?![a-yA-Y]))?s?"
)
_TIMES = [
    # In 08:24-07 and 0824-07, the hyphen leads to a zone and not to seconds.
    rf"(?!\d\d:?\d\d-)(?P<hour>\d\d|\d(?=\D))[-_.:h]?(?P<minute>\d\d)[-_.:m]?{_SECONDS}(?!\d)",
    r"(?P<hour>\d\d|\d(?=[.:h]))[-_.:h]?(?P<minute>\d\d)(?!\d|(?i:k?hz|k\b|m?s|m\b|bit))",
]
# Each way to write a date, with the orders that its three parts may be in. The first that gives a date is taken.
_DATES = [
    (rf"(\d{{4}})[-_.]?(\d\d)[-_.]?(\d\d){_THEN}", ["ymd"]),
    (rf"(\d{{4}})[-_. ](\d\d?)[-_. ](\d\d?){_THEN}", ["ymd"]),
    (r"(?<=\.)(\d\d)(\d\d)(\d\d)(?=\d{6}(?!\d))", ["ymd"]),  # SoundTrap
    (r"(?<=\d{4}_)(\d\d)(\d\d)(\d\d)(?=\d{6}(?!\d))", ["ymd"]),  # The same, as archives rename it
    (r"(\d{4})[-_.]?(\d\d)[-_.]?(\d\d)", ["ymd"]),
    (rf"(\d\d)(\d\d)(\d\d)(?:{_THEN}|(?=\d{{6}}(?!\d)))", ["ymd"]),
    (rf"(\d{{4}})[-_. ]?({_MONTH})[-_. ]?(\d\d?){_THEN}", ["ymd"]),
    (rf"(?<![A-Za-z])(\d\d?)[-_. ]?({_MONTH})[-_. ]?(\d{{4}}){_THEN}", ["dmy"]),
    (rf"({_MONTH})[-_. ]?(\d\d?),?[-_. ](\d{{4}}){_THEN}", ["mdy"]),
    (rf"(\d\d?)[-_. ](\d\d?)[-_. ](\d{{4}}){_THEN}", ["dmy", "mdy"]),
    (rf"(\d\d)(\d\d)(\d{{4}}){_THEN}", ["dmy", "mdy"]),
    (rf"(\d\d)[-_.](\d\d)[-_.](\d\d){_THEN}(?=\d\d\D?\d\d\D?\d\d)", ["ymd", "dmy", "mdy"]),
]
_STAMPS = [
    (re.compile(rf"(?<!\d)(?=({day}{clock}(?:[ _]?(?P<half>[AaPp])[Mm](?![A-Za-z]))?))"), orders)
    for clock in _TIMES
    for day, orders in _DATES
]
_OFFSET = r"(?P<sign>[+-])(?P<hours>0\d|1[0-4]{})(?:[:_-]?(?P<minutes>00|30|45))?(?![\dA-Za-z])"
_BARE_OFFSET = re.compile(rf"(?:[ _](?=[+-]))?{_OFFSET.format('')}")
_UTC = re.compile(r"(?<![A-Za-z])(?i:UTC|GMT)(?:" + _OFFSET.format(r"|\d") + r"|(?![A-Za-z]))")
_ZULU = re.compile(r"[ _.-]?[Zz](?![A-Za-z])")
_SHARED_ABBREVIATIONS = {"AST", "BST", "CST", "IST"}
_FILE_NUMBER = re.compile(r"(?<=[_ -])00\d[1-46-9]$|(?<=\d{6}_)\d\d_\d\d$")
_RANDOM = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|[0-9a-f]{32,}", re.IGNORECASE)
# Early AudioMoths named a file by its Unix time, in hexadecimal.
_HEXADECIMAL = re.compile(r"(?=.*[A-F])[56][0-9A-F]{7}")
_TAPE = re.compile(r"(?:^|/)(?:\d{4}[ _-])?(?:tape[ _-]?)?(\d{1,4})[ _/-]?(?:side[ _-]?)?([AB])$", re.IGNORECASE)
_DIRECTIVES = {
    **dict.fromkeys("mdHIMS", r"\d\d?"),
    **dict.fromkeys("bBpZ", "[A-Za-z]{1,9}"),
    **{"Y": r"\d{4}", "y": r"\d\d", "j": r"\d{3}", "f": r"\d{1,6}", "z": r"Z|[+-]\d\d:?\d\d"},
}


@dataclass(frozen=True)
class NameFacts:
    """What a file's name and folders say: its start, year, tape and side, and its place in a series."""

    start: datetime | None
    """The start, without a zone where the recorder states none."""
    doubt: str
    """What is unclear about the start, if anything."""
    year: int | None
    tape: str
    side: str
    place: str
    """Sorts the files of a series into their order."""
    pieces: tuple[Piece, ...] = ()
    """Those after the first, where its header says that the recorder paused."""


def read_name_facts(path: PurePath, pattern: "NamePattern | None" = None) -> NameFacts:
    """Read a file's start, year, tape and side from its name and folders.

    >>> origin = read_name_facts(PurePath("2005/449A.wav"))
    >>> origin.year, origin.tape, origin.side
    (2005, '449', 'A')
    >>> read_name_facts(PurePath("67674121.181018013806.wav")).start
    datetime.datetime(2018, 10, 18, 1, 38, 6)
    """
    at, named, doubt = (pattern and pattern.find(path)) or next(_stamps(path.stem), (0, None, ""))
    words = [*path.parent.parts[-3:], *re.findall(r"^\d{4}(?=[ _-])", path.stem)]
    years = [int(word) for word in words if re.fullmatch(r"[0-9]{4}", word) and int(word) in YEARS]
    tape = _TAPE.search(f"{path.parent.name}/{path.stem}")
    in_series = path.parent / f"{path.stem[:at]}{named:%Y-%m-%d %H-%M-%S}" if named else path
    return NameFacts(
        start=named,
        doubt=doubt,
        year=years[-1] if years else None,
        tape=tape[1] if tape else "",
        side=tape[2].upper() if tape else "",
        # Padded, so that tape 9 comes before tape 10.
        place=re.sub(r"\d+", lambda digits: digits[0].zfill(6), in_series.as_posix().casefold())[-500:],
    )


class NamePattern:
    """A strftime pattern that somebody gave for the time in file names. It may match any part of a path."""

    def __init__(self, pattern: str) -> None:
        parts = re.split("%(.?)", pattern)
        self._letters = parts[1::2]
        if unknown := [letter for letter in self._letters if letter not in _DIRECTIVES]:
            raise Refused(f"A pattern cannot hold %{unknown[0]}, only %{' %'.join(_DIRECTIVES)}.")
        if not all(set(self._letters) & set(needed) for needed in ("Yy", "mbBj", "dj")):
            raise Refused("A pattern needs a year, a month and a day, as in %m_%d_%Y_%H_%M_%S.")
        expression = re.escape(parts[0])
        for number, letter in enumerate(self._letters):
            before, after = parts[2 * number], parts[2 * number + 2]
            # Where numbers touch, only their full widths tell them apart.
            touches = (number > 0 and not before) or (number + 1 < len(self._letters) and not after)
            field = _DIRECTIVES[letter].rstrip("?") if touches else _DIRECTIVES[letter]
            expression += f"({field}){re.escape(after)}"
        self._expression = re.compile(rf"(?<!\d)(?=({expression})(?!\d))", re.IGNORECASE)

    def find(self, path: PurePath) -> tuple[int, datetime, str] | None:
        text = path.as_posix()
        name_at = len(text) - len(path.name)
        for found in sorted(self._expression.finditer(text), key=lambda found: found.start() < name_at):
            fields = dict(zip(self._letters, found.groups()[1:], strict=True))
            rest = fields.pop("Z", "") + text[found.end(1) :]
            with suppress(ValueError):
                start = datetime.strptime(" ".join(fields.values()), "%" + " %".join(fields))  # noqa: DTZ007
                if start.year in YEARS:
                    zoned = (start, "") if start.tzinfo else _with_zone(start, "", "", rest)
                    return max(found.start() - name_at, 0), *zoned
        return None


def _stamps(stem: str) -> Iterator[tuple[int, datetime | None, str]]:
    """Each time that a name may state: where in the name it begins, the time, and what is unclear about it."""
    if _HEXADECIMAL.fullmatch(stem):
        yield 0, moment(int(stem, 16)), ""
    stem = _RANDOM.sub(lambda found: "x" * len(found[0]), stem)
    for expression, orders in _STAMPS:
        for found in expression.finditer(stem):
            days = sorted({day for order in orders if (day := _date(dict(zip(order, found.groups()[1:4]))))})  # noqa: B905
            clock = _time(found.groupdict(""))
            if not days or clock is None:
                continue
            if len(days) > 1:
                yield 0, None, f"its date may be {' or '.join(f'{day.day} {day:%B %Y}' for day in days)}"
            elif "second" not in found.groupdict() and (number := _FILE_NUMBER.search(found[1])):
                yield 0, None, f"{number[0]} may be a time or the file's number"
            else:
                start = datetime.combine(days[0], clock)
                yield found.start(), *_with_zone(start, stem[: found.start()], found[1], stem[found.end(1) :])


def _date(parts: dict[str, str]) -> date | None:
    year = int(parts["y"])
    if len(parts["y"]) == 2:
        year += 1900 if year >= 70 else 2000
        if year > datetime.now(UTC).year + 1:
            return None
    try:
        day = date(year, _MONTH_NUMBERS.get(parts["m"].casefold()) or int(parts["m"]), int(parts["d"]))
    except ValueError:
        return None
    return day if year in YEARS else None


def _time(parts: dict[str, str]) -> time | None:
    hour = int(parts["hour"])
    fraction = parts.get("fraction") or parts.get("microseconds") or parts.get("milliseconds", "")
    if parts["half"] and hour <= 12:
        hour = hour % 12 + 12 * (parts["half"] in "Pp")
    try:
        return time(hour, int(parts["minute"]), int(parts.get("second", 0)), int(fraction[:6].ljust(6, "0")))
    except ValueError:
        return None


def _with_zone(start: datetime, before: str, stamp: str, after: str) -> tuple[datetime, str]:
    """The start in the zone that the rest of its name states, and what is unclear about that."""
    found = _BARE_OFFSET.match(after)
    doubt = _other_meaning(found, start) if found and not re.search(r"\dT\d|_\d\d_\d\d_\d{6}$", stamp) else ""
    if found and not doubt:
        return start.replace(tzinfo=_offset(found)), ""
    if _ZULU.match(after):
        return start.replace(tzinfo=UTC), ""
    if found := _UTC.search(after) or _UTC.search(before):
        return start.replace(tzinfo=_offset(found)), ""
    for word in re.findall("[A-Z]+", after.upper()):
        if word in ABBREVIATIONS:
            return start.replace(tzinfo=timezone(timedelta(hours=ABBREVIATIONS[word]))), ""
        if word in _SHARED_ABBREVIATIONS:
            return start, f"it is unclear which zone {word} is"
    return start, doubt


def _offset(found: re.Match[str]) -> timezone:
    offset = timedelta(hours=int(found["hours"] or 0), minutes=int(found["minutes"] or 0))
    return timezone(-offset if found["sign"] == "-" else offset)


def _other_meaning(found: re.Match[str], start: datetime) -> str:
    """Why an offset after a time may be no zone, or nothing if it must be one.

    Outside a strict ISO time, a hyphen may also lead to the end of a range, or to a channel's number.
    """
    if not found[0].startswith("-"):
        return ""
    if not found["minutes"]:
        return f"it is unclear whether {found[0]} is a zone or a number" if int(found["hours"]) <= 4 else ""
    length = start.replace(hour=int(found["hours"]), minute=int(found["minutes"]), second=0) - start
    may_end_range = length > timedelta(0) or length + timedelta(days=1) <= timedelta(hours=3)
    return f"it is unclear whether {found[0]} is a zone or the end of a range" if may_end_range else ""
