"""A log's dates and times of day, as people write them, and read as no more exact than that.

The annotator's form must read starts offline, so it has the same rules in JavaScript. `tests/typed_starts.json` holds
the cases for both.
"""

import re
import unicodedata
from contextlib import suppress
from datetime import date, datetime, time, timedelta, timezone, tzinfo

from django.utils.timezone import now

from annotations.core.cells import NO_VALUE
from annotations.core.errors import Refused
from annotations.exchange.importing.clocks import DATED, Calendar
from annotations.exchange.importing.logbook.layout import ZONES
from annotations.recordings.segments.starts import Precision, Start

NOT_KNOWN = NO_VALUE | {"—", "--", "?", "??", "???", "unknown", "unk", "n.d.", "nd", "undated", "no date", "illegible"}
_MONTHS = "january february march april may june july august september october november december"
_ROMAN_MONTHS = "i ii iii iv v vi vii viii ix x xi xii"
MONTH_NUMBERS = {
    **{name[:end]: number for number, name in enumerate(_MONTHS.split(), 1) for end in (3, 4, None)},
    **{name: number for number, name in enumerate(_ROMAN_MONTHS.split(), 1)},
}
_NOISE = re.compile(
    r"\b(mon|tues?|wed(nes)?|thu(rs?)?|fri|sat(ur)?|sun)(day)?\b[.,]?|(?<=\d)(st|nd|rd|th)\b|\b(of|the)\b"
)
_ILLEGIBLE = re.compile(r"^([?x_]{2}|\?)[-/. ]+|([-/.]([?x_]{2}|00))+$")
_WITH_TIME = re.compile(r"(.*?\d)(?:t|,? +(?:at +)?)(\d\d?:\d\d.*)")
_TIME = re.compile(
    r"(?P<hour>\d\d?)(?:[:.h]?(?P<minute>\d\d)(?::(?P<second>\d\d(?:[.,]\d+)?))?)?"
    r" ?(?:(?P<half>[ap])\.? ?m\.?|(?P<unit>hours|hrs?\.?|h\b))? ?\(?(?P<zone>[a-z]+|[+-]\d\d:?\d\d)?\)?"
)
LONGEST_RANGE_MIN = 180
VAGUE_TIME = re.compile(
    r".*[~?].*|(c\.?|ca\.?|circa|about|approx\w*\.?|around|after|before) ?\d.*|[ap]\.?m\.?"
    r"|((early|late|mid)[- ]?)?(morning|afternoon|evening|night|day|dawn|dusk)",
    re.IGNORECASE,
)


def _plain(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).lower().replace("–", "-").split())


def split_time(text: str) -> tuple[str, str]:
    """A cell's date, and any time after it. A bare midnight is how a spreadsheet writes a date with no time."""
    found = _WITH_TIME.fullmatch(_plain(text))
    if not found:
        return text, ""
    return found[1], "" if re.fullmatch(r"0?0:00(:00(\.0+)?)?|12:00(:00)? am", found[2]) else found[2]


def bare_date(text: str) -> str:
    """A date without its weekday, its ordinal's ending, or a part that could not be read."""
    return _ILLEGIBLE.sub("", _NOISE.sub(" ", _plain(text)).strip())


def read_date(text: str, calendar: Calendar, year: str = "") -> Start:
    """A day, a month or a year. `year` is from another column, for a date that has none.

    >>> [str(read_date(text, Calendar())) for text in ("Wed. 12th Aug '87", "12.viii.1987", "Sep-87", "??/9/1987", "?")]
    ['12 Aug 1987', '12 Aug 1987', 'Sep 1987', 'Sep 1987', 'Undated']
    """
    if _plain(text) in NOT_KNOWN:
        return read_date(year, calendar) if year else Start()
    plain = bare_date(text)
    if re.fullmatch(r"\d{5}(\.\d+)?", plain):
        raise Refused(f"“{text}” is a spreadsheet's number for a date; format that column as dates")
    if "?" in plain:
        raise Refused(f"“{text}” is in doubt; write as much as is sure, such as Aug 1987, and the rest in the notes")
    with suppress(ValueError):
        if parts := (_with_month_name if re.search("[a-z]", plain) else _in_figures)(plain, calendar, year):
            precision = (Precision.YEAR, Precision.MONTH, Precision.DAY)[len(parts) - 1]
            return Start.on(date(*[*parts, 1, 1][:3]), precision)
    raise Refused(f"“{text}” is not a date such as 12 Aug 1987, 1987-08-12, Aug 1987 or 1987")


def _year(digits: str) -> int:
    """Two digits are the latest such year that has begun."""
    if len(digits) not in (2, 4):
        raise ValueError(digits)
    return int(digits) if len(digits) == 4 else now().year - (now().year - int(digits)) % 100


def _in_figures(text: str, calendar: Calendar, year: str) -> list[int]:
    """The year, month and day, as far as a text gives them."""
    text = re.sub(r"^(\d{4})(\d\d)(\d\d)$", r"\1-\2-\3", re.sub(r" ?([-/.]) ?", r"\1", text).removesuffix(".0"))
    if year and (short := re.fullmatch(r"\d\d?([-/.])\d\d?\.?", text)):
        text = f"{text.rstrip('.')}{short[1]}{year}"
    if re.fullmatch(r"\d{4}", text):
        return [int(text)]
    if month := re.fullmatch(r"(?P<y>\d{4})[-/.](?P<m>\d\d?)", text) or re.fullmatch(
        r"(?P<m>\d\d?)[-/.](?P<y>\d{4})", text
    ):
        return [int(month["y"]), int(month["m"])]
    if not (found := DATED.fullmatch(text)) or found[5]:
        return []
    first, mark, second, last = found.groups()[:4]
    if int(first) > 31:
        return [_year(first), int(second), int(last)]
    if mark == "-" and len(first) == len(last) == 2 and int(last) <= 31:
        raise Refused(f"“{text}” could have its year first or last; write all four digits of the year")
    day, month_number = (first, second) if calendar.is_day_first(found) else (second, first)
    return [_year(last), int(month_number), int(day)]


def _with_month_name(text: str, _: Calendar, year: str) -> list[int]:
    names, numbers = re.findall("[a-z]+", text), re.findall(r"\d+", text)
    if len(names) > 1 or names[0] not in MONTH_NUMBERS or len(numbers) > 2:
        return []
    years = [each for each in numbers if int(each) > 31 or re.search(rf"['’]{each}", text)]
    if len(numbers) == 2 and not years and not re.match(r"\d+ ?[-/&] ?\d|\D+\d+ ?[-/&] ?\d+$", text):
        years = numbers[1:]
    if not (years or year):
        raise Refused(f"“{text}” has no year, or one that could be a day; write all four digits of the year")
    days = numbers.copy()
    if years:
        days.remove(years[0])
    return [_year(years[0] if years else year), MONTH_NUMBERS[names[0]], *map(int, days)] if len(days) < 2 else []


def read_moment(day: date, text: str, zone: str = "") -> datetime:
    """A time of day on a date. It has no zone unless the text names one, or `zone` does.

    >>> {str(read_moment(date(1987, 8, 12), text)) for text in ("14:05", "1405 hrs", "14h05", "14.05", "2:05 p.m.")}
    {'1987-08-12 14:05:00'}
    """
    found = _TIME.fullmatch({"noon": "12:00"}.get(_plain(text), _plain(text)))
    if re.fullmatch(r"0[.,]\d+", text):
        raise Refused(f"“{text}” may be a spreadsheet's number for a time; write it as h:mm")
    with suppress(ValueError, KeyError):
        if found and (found["minute"] or found["half"] or found["unit"]):
            hour, minute = int(found["hour"]), int(found["minute"] or 0)
            if found["half"] and hour <= 12:
                hour = hour % 12 + 12 * (found["half"] == "p")
            later = timedelta(seconds=float((found["second"] or "0").replace(",", ".")))
            if later < timedelta(minutes=1) and not _may_be_range(60 * hour + minute, found):
                clock, days = (time(), 1) if (hour, minute) == (24, 0) else (time(hour, minute), 0)
                return datetime.combine(day, clock, _zone(found["zone"] or zone)) + later + timedelta(days)
    raise Refused(f"“{text}” is not a time of day such as 14:05, 2:05 pm or 14:05 PDT")


def _may_be_range(minutes: int, found: re.Match[str]) -> bool:
    """Whether what looks like an offset from UTC may be when the recording ended, as in 9:15-10:00."""
    zone = found["zone"] or ""
    if found["second"] or not zone.startswith("-"):
        return False
    return (60 * int(zone[1:3]) + int(zone[-2:]) - minutes) % (24 * 60) <= LONGEST_RANGE_MIN


def _zone(name: str) -> tzinfo | None:
    if name[:1] in ("+", "-", "z"):
        return datetime.strptime(name.upper(), "%z").tzinfo
    return None if name in ("", "local") else timezone(timedelta(hours=ZONES[name.upper()]))
