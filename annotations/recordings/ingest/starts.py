"""When a file's sound begins, by the best of its name, its header, its recorder's log and its stream's playlist."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from pathlib import PurePath
from typing import IO, NamedTuple

from defusedxml import ElementTree

from analysis.audio.chunks import Tags, read_layout
from analysis.audio.errors import UnreadableAudio
from analysis.audio.formats import CHUNKED, identify, open_file
from analysis.audio.pieces import Piece, harp_pieces, harp_start, triggered_pieces
from annotations.recordings.ingest.names import YEARS, NameFacts, NamePattern, read_name_facts
from annotations.recordings.ingest.playlists import start_of_piece
from annotations.recordings.storage.buckets import AudioPath

LOG_SUFFIX = ".log.xml"
_AUDIOMOTH = re.compile(
    r"Recorded at (\d\d:\d\d:\d\d(?:\.\d+)?) (\d\d)/(\d\d)/(\d{4}) \(UTC(?:([+-])(\d\d?)(?::(\d\d))?)?\)"
)
_TRIGGERED_NAME = re.compile(r"[0-9A-F]{6}T\.WAV$", re.I)
_TRIGGERED_COMMENT = re.compile(r"AudioMoth.*(threshold|trigger)", re.I)
_GUANO = re.compile(r"^\s*Timestamp\s*:(.+)$", re.MULTILINE)
# SoundTrap's software writes a time as its computer's language does, such as 7/14/2021 5:10:00 PM.
_LOCAL_FORM = re.compile(r"(\d\d?)[/.-](\d\d?)[/.-](\d{4}),? (\d\d?):(\d\d):(\d\d)(?:\s*([AP])\.?\s?M\.?)?", re.I)
# EBU Tech 3285 allows any of several separators.
_BEXT = re.compile(r"(\d{4})\D(\d\d)\D(\d\d)(\d\d)\D(\d\d)\D(\d\d)")


@dataclass(frozen=True)
class TimeHints:
    """What is known of a file's start from outside it."""

    zone: str = ""
    """For a time that states none, in place of the collection's."""
    pattern: NamePattern | None = None
    logged: datetime | None = None
    """From a log or a playlist that was sent with the file."""


def find_name_facts(file: AudioPath, known_as: PurePath, hints: TimeHints) -> NameFacts:
    """The facts in a file's name, with the best start that its name, header, log or playlist states."""
    origin = read_name_facts(known_as, hints.pattern)
    by_pattern = hints.pattern and hints.pattern.find(known_as)
    tags, by_harp, pieces = _header(file, known_as)
    origin = replace(origin, pieces=pieces)
    guano = _GUANO.search(tags.guano)
    logged = hints.logged or start_of_piece(file, known_as) or _start_in_log_of(file, origin.start)
    stated = [logged, by_harp, _audiomoth_start(tags.comment), guano and _moment(guano[1])]
    # A time with its zone beats one without. Among equals the recorder's own word beats a name, but not a pattern.
    starts = [origin.start, *stated] if by_pattern else [*stated, origin.start]
    start = min(filter(None, starts), key=lambda start: start.tzinfo is None, default=None)
    start = start or _bext_start(tags.origination, origin)
    return origin if start is origin.start else replace(origin, start=start, doubt="")


def start_in_log(log: IO[bytes], named: datetime | None) -> datetime | None:
    """The start in the log that a SoundTrap's software writes beside each file, whose name is often in local time.

    `named` is the time in that name, which tells the day from the month where the log does not.
    """
    with suppress(ElementTree.ParseError, ValueError, LookupError):
        for _, element in ElementTree.iterparse(log):
            text = element.get("SamplingStartTimeUTC", "").strip().removesuffix("UTC").strip()
            if start := _moment(text) or _in_local_form(text, named):
                return start.replace(tzinfo=start.tzinfo or UTC)
    return None


def _in_local_form(text: str, named: datetime | None) -> datetime | None:
    if not (found := _LOCAL_FORM.fullmatch(text)):
        return None
    one, other, year, hour, minute, second = map(int, found.groups()[:6])
    hour = hour % 12 + 12 * (found[7] in "Pp") if found[7] else hour
    orders = {(one, other), (other, one)}
    times = [_moment(f"{year}-{month:02}-{day:02}T{hour:02}:{minute:02}:{second:02}") for month, day in orders]
    possible = [time for time in times if time]
    if len(possible) > 1 and named:
        possible = [time for time in possible if abs(time - named.replace(tzinfo=None)) < timedelta(days=2)]
    return possible[0] if len(possible) == 1 else None


def _start_in_log_of(file: AudioPath, named: datetime | None) -> datetime | None:
    with suppress(UnreadableAudio, OSError), open_file(file.with_suffix(LOG_SUFFIX)) as log:
        return start_in_log(log, named)
    return None


class _Header(NamedTuple):
    tags: Tags
    harp_start: datetime | None = None
    pieces: tuple[Piece, ...] = ()


def _header(file: AudioPath, known_as: PurePath) -> _Header:
    with suppress(UnreadableAudio), open_file(file) as opened:
        form, at = identify(opened)
        if form in CHUNKED:
            layout = read_layout(opened, at)
            triggered = _TRIGGERED_NAME.search(known_as.name) or _TRIGGERED_COMMENT.search(layout.tags.comment)
            pieces = triggered_pieces(opened, layout) if triggered else harp_pieces(layout)
            return _Header(layout.tags, harp_start(layout), tuple(pieces))
    return _Header(Tags())


def _moment(text: str) -> datetime | None:
    # Wildlife Acoustics' recorders write an offset's hour with one digit.
    text = re.sub(r"(?<=[+-])(?=\d:\d\d$)", "0", text.strip("\0\r\t "))
    with suppress(ValueError):
        moment = datetime.fromisoformat(text)
        return moment if moment.year in YEARS and ":" in text else None
    return None


def _audiomoth_start(comment: str) -> datetime | None:
    if found := _AUDIOMOTH.search(comment):
        time, day, month, year, sign, hours, minutes = found.groups("")
        return _moment(f"{year}-{month}-{day}T{time}{sign or '+'}{hours:0>2}:{minutes:0>2}")
    return None


def _bext_start(origination: str, origin: NameFacts) -> datetime | None:
    """The start in a Broadcast WAV header, or None if that may be when the sound was copied.

    Editors write there too, so it is not believed for a tape, or against its folder's year.
    """
    found = _BEXT.fullmatch(origination)
    start = _moment("{}-{}-{}T{}:{}:{}".format(*found.groups())) if found else None
    if start is None or start.year == 1970 or origin.tape or origin.year not in (None, start.year):
        return None
    return start
