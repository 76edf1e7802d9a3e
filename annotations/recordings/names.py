"""What a file's name, its folders and its header say about when it was recorded."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import PurePath

YEARS = range(1940, 2100)

_ISO = re.compile(
    r"(?<!\d)(\d{4})([-_.]?)(\d\d)\2(\d\d)(?:[Tt_$ .-]|_-_|__)?"
    r"(\d\d)[-_.:h]?(\d\d)[-_.:m]?(\d\d)(?:[.,](\d{1,6}))?(?!\d)"
    r"(?P<zone>[Zz](?![A-Za-z])|[ _-]?UTC(?![+-]\d)|[+-](?:0\d|1[0-4]):?(?:00|30|45)(?!\d))?"
)
_ISO_MINUTES = re.compile(r"(?<!\d)\d{4}-?\d\d-?\d\dT\d\d:?\d\d(?!\d)Z?")
_SOUNDTRAP = re.compile(r"(?<=\.)\d{12}(?!\d)")
# Early AudioMoths named a file by its Unix time, in hexadecimal.
_HEXADECIMAL = re.compile(r"(?=.*[A-F])[56][0-9A-F]{7}")
_AUDIOMOTH = re.compile(
    r"Recorded at (\d\d:\d\d:\d\d)(?:\.\d+)? (\d\d/\d\d/\d{4}) \(UTC(?:([+-])(\d\d?)(?::(\d\d))?)?\)"
)
_TAPE = re.compile(r"(?:^|/)(?:\d{4}[ _-])?(?:tape[ _-]?)?(\d{1,4})[ _/-]?(?:side[ _-]?)?([AB])$", re.IGNORECASE)


@dataclass(frozen=True)
class Origin:
    start: datetime | None
    """Without a zone where the recorder states none."""
    year: int | None
    tape: str
    side: str
    place: str
    """Sorts the files of a series into their order."""


def read_origin(path: PurePath, header_comment: str = "") -> Origin:
    """
    >>> origin = read_origin(PurePath("2005/449A.wav"))
    >>> origin.year, origin.tape, origin.side
    (2005, '449', 'A')
    >>> read_origin(PurePath("67674121.181018013806.wav")).start
    datetime.datetime(2018, 10, 18, 1, 38, 6)
    """
    stamps = (stamp for stamp in _stamps(path.stem) if stamp[1].year in YEARS)
    at, named = next(stamps, (0, None))
    words = [*path.parent.parts[-3:], *re.findall(r"^\d{4}(?=[ _-])", path.stem)]
    years = [int(word) for word in words if re.fullmatch(r"[0-9]{4}", word) and int(word) in YEARS]
    tape = _TAPE.search(f"{path.parent.name}/{path.stem}")
    in_series = path.parent / f"{path.stem[:at]}{named:%Y-%m-%d %H-%M-%S}" if named else path
    return Origin(
        start=_audiomoth_start(header_comment) or named,
        year=years[-1] if years else None,
        tape=tape[1] if tape else "",
        side=tape[2].upper() if tape else "",
        # Padded, so that tape 9 comes before tape 10.
        place=re.sub(r"\d+", lambda digits: digits[0].zfill(6), in_series.as_posix().casefold())[-500:],
    )


def _stamps(stem: str) -> Iterator[tuple[int, datetime]]:
    """Each time that a name may state, and where in the name it begins."""
    for found in _ISO.finditer(stem):
        year, _, month, day, hour, minute, second, fraction, zone = found.groups("")
        # After anything but a strict ISO time, "-1200" is more likely the end of a range than an offset.
        if zone[-1:].isdigit() and not (zone[0] == "+" or "T" in found[0]):
            zone = ""
        offset = zone if zone[-1:].isdigit() else zone and "Z"
        with suppress(ValueError):
            text = f"{year}-{month}-{day}T{hour}:{minute}:{second}.{fraction or 0}{offset}"
            yield found.start(), datetime.fromisoformat(text)
    for found in _ISO_MINUTES.finditer(stem):
        with suppress(ValueError):
            yield found.start(), datetime.fromisoformat(found[0].replace("-", "").replace(":", ""))
    for found in _SOUNDTRAP.finditer(stem):
        with suppress(ValueError):
            yield found.start(), datetime.fromisoformat(f"20{found[0][:6]}T{found[0][6:]}")
    if _HEXADECIMAL.fullmatch(stem):
        yield 0, datetime.fromtimestamp(int(stem, 16), UTC)


def _audiomoth_start(comment: str) -> datetime | None:
    if found := _AUDIOMOTH.search(comment):
        time, date, sign, hours, minutes = found.groups("")
        with suppress(ValueError):
            start = datetime.strptime(f"{date} {time} {sign or '+'}{hours:0>2}{minutes:0>2}", "%d/%m/%Y %H:%M:%S %z")
            return start if start.year in YEARS else None
    return None
