from astral import Observer
from astral.sun import elevation

from annotations.presence.hours.places import HOUR_S
from annotations.recordings.deployments.timeline import moment

HORIZON = -0.833
"""Degrees. The sun's upper edge is seen to set when its centre is this low."""


def is_night(position: tuple[float, float] | None, hour: int) -> bool:
    """Whether the sun is down in the middle of an hour. Unlike a time of sunset, that is known in the Arctic too.

    >>> tromso, midsummer_midnight, midwinter_noon = (69.65, 18.96), 1592690400, 1608548400
    >>> is_night(tromso, midsummer_midnight), is_night(tromso, midwinter_noon)
    (False, True)
    """
    return position is not None and elevation(Observer(*position), moment(hour + HOUR_S / 2), False) < HORIZON
