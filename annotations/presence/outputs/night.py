import math
from collections.abc import Sequence
from datetime import date, datetime, time
from zoneinfo import ZoneInfo

import numpy as np
from astral import Observer
from astral.sun import elevation
from numpy.typing import NDArray

from annotations.presence.hours.places import HOUR_S
from annotations.recordings.deployments.timeline import moment

MOST_DAYS_SAMPLED = 366
HORIZON = -0.833
"""Degrees. The sun's upper edge is seen to set when its centre is this low."""


def is_night(position: tuple[float, float] | None, hour: int) -> bool:
    """Whether the sun is down in the middle of an hour. Unlike a time of sunset, that is known in the Arctic too.

    >>> tromso, midsummer_midnight, midwinter_noon = (69.65, 18.96), 1592690400, 1608548400
    >>> is_night(tromso, midsummer_midnight), is_night(tromso, midwinter_noon)
    (False, True)
    """
    return position is not None and elevation(Observer(*position), moment(hour + HOUR_S / 2), False) < HORIZON


def nights(position: tuple[float, float], days: Sequence[date], zone: ZoneInfo) -> NDArray[np.bool_]:
    """By day and hour of the clock, whether it is night. A long period is sampled, as a figure shows no more."""
    step = math.ceil(len(days) / MOST_DAYS_SAMPLED)
    sampled = [
        [is_night(position, int(datetime.combine(day, time(hour), zone).timestamp())) for hour in range(24)]
        for day in days[::step]
    ]
    return np.repeat(np.array(sampled), step, axis=0)[: len(days)]
