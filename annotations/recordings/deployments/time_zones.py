"""The time zones that a collection can have, by the names that people know."""

import re
from functools import cache
from zoneinfo import available_timezones

from annotations.core.errors import Refused

ABBREVIATIONS = {
    **{"HST": -10, "AKST": -9, "AKDT": -8, "PST": -8, "PDT": -7, "MST": -7, "MDT": -6, "CDT": -5, "EST": -5, "EDT": -4},
    **{"ADT": -3, "NST": -3.5, "NDT": -2.5, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "SAST": 2, "MSK": 3, "JST": 9},
    **{"KST": 9, "AWST": 8, "ACST": 9.5, "ACDT": 10.5, "AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13},
}
"""Hours ahead of UTC. Those that name several zones, or are also words, are left out."""

# For recorders that ignore summer time. The database's own names have the opposite sign.
_FIXED = {f"Etc/GMT{-hours:+}": f"UTC{hours:+} all year" for hours in range(-12, 15) if hours}


def zone_name(zone: str) -> str:
    """A time zone's name as people are shown it.

    >>> zone_name("Etc/GMT+8"), zone_name("America/Los_Angeles")
    ('UTC-8 all year', 'America/Los Angeles')
    """
    return _FIXED.get(zone, zone.replace("_", " "))


@cache
def zone_choices() -> list[tuple[str, str]]:
    places = sorted(zone for zone in available_timezones() if "/" in zone and not zone.startswith("Etc/"))
    return [(zone, zone_name(zone)) for zone in ["UTC", *places, *_FIXED]]


def zone_called(given: str) -> str:
    """The IANA name of the zone that somebody typed as a place, an offset or an abbreviation.

    >>> [zone_called(name) for name in ("america/los angeles", "UTC-8", "+02:00", "PDT", "gmt")]
    ['America/Los_Angeles', 'Etc/GMT+8', 'Etc/GMT-2', 'Etc/GMT+7', 'UTC']
    """
    name = given.strip().upper()
    zones = {key.upper(): zone for zone, shown in zone_choices() for key in (zone, shown)}
    # CET and EET are also the names of zones with summer time, so they could mean either.
    if name in ABBREVIATIONS.keys() - {"CET", "EET"}:
        name = f"{ABBREVIATIONS[name]:+}"
    if found := re.fullmatch(r"(?:UTC|GMT)?([+-]\d\d?)(?::?00)?|GMT|Z|ETC/UTC", name):
        name = f"ETC/GMT{-int(found[1]):+}" if int(found[1] or 0) else "UTC"
    if name not in zones:
        raise Refused(f"There is no time zone {given}. Give a place, such as America/Vancouver, or UTC-8 or the like.")
    return zones[name]
