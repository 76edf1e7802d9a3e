"""The time zones that a collection can have, by the names that people know."""

from functools import cache
from zoneinfo import available_timezones

# For recorders that ignore summer time. The database's own names have the opposite sign.
_FIXED = {f"Etc/GMT{-hours:+}": f"UTC{hours:+} all year" for hours in range(-12, 15) if hours}


def zone_name(zone: str) -> str:
    """
    >>> zone_name("Etc/GMT+8"), zone_name("America/Los_Angeles")
    ('UTC-8 all year', 'America/Los Angeles')
    """
    return _FIXED.get(zone, zone.replace("_", " "))


@cache
def zone_choices() -> list[tuple[str, str]]:
    places = sorted(zone for zone in available_timezones() if "/" in zone and not zone.startswith("Etc/"))
    return [(zone, zone_name(zone)) for zone in ["UTC", *places, *_FIXED]]
