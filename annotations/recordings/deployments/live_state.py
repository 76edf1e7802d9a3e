"""Whether a live hydrophone's sound is still arriving, and whether it is usable."""

from datetime import datetime, timedelta
from itertools import pairwise
from statistics import median, median_low
from typing import NamedTuple

from annotations.recordings.deployments.coverage import links_between
from annotations.recordings.deployments.timeline import moment, pieces_of
from annotations.recordings.models import ChannelStation, Deployment
from annotations.recordings.usable.totals import channel_totals, timed_sound

LEAST_SILENCE_S = 600
JUDGED_S = 600
"""Usability is judged on this much of the newest sound."""
UNUSABLE_SHARE, USABLE_SHARE = 0.9, 0.5
"""Between these nothing is said, so that a hydrophone on the edge does not come and go."""
LIVE_WITHIN_S = 3 * 3600
"""A file that arrived longer than this after its end is not from a live hydrophone."""
LOOKED_BACK = timedelta(days=7)
MOST_FILES = 400


class Arrival(NamedTuple):
    """One segment's place on the clock, and when its file was added, in seconds since 1970."""

    start: float
    end: float
    added: float


class LiveState(NamedTuple):
    since: datetime
    is_silent: bool = False
    cause: str = ""
    """Why its sound is unusable, if it is."""


def live_state(deployment: Deployment, now: datetime) -> LiveState | None:
    """How a deployment is doing. None where that cannot be told, as of one whose newest sound did not come live."""
    arrivals = _arrivals(deployment, now)
    if not arrivals or (newest := arrivals[-1]).added - newest.end > LIVE_WITHIN_S:
        return None
    if now.timestamp() - newest.added > _longest_wait_s(arrivals):
        return LiveState(moment(newest.end), is_silent=True)
    return _usability(deployment, arrivals)


def _arrivals(deployment: Deployment, now: datetime) -> list[Arrival]:
    """The newest segments, oldest first."""
    links = links_between(deployment.pk, (now - LOOKED_BACK).timestamp(), now.timestamp() + 86_400)
    newest = links.filter(recording__deleted=False).order_by("-segment__starts_at").values("pk")[:MOST_FILES]
    found = pieces_of(ChannelStation.objects.filter(pk__in=newest), "recording__added_at")
    return sorted({Arrival(piece.start, piece.end, added.timestamp()) for piece, [added] in found})


def _longest_wait_s(arrivals: list[Arrival]) -> float:
    """How long no file may come. Long files, a duty cycle and files that come in batches all lengthen it."""
    live = [each for each in arrivals if each.added - each.end <= LIVE_WITHIN_S]
    pace_s = median_low(
        [later.start - each.start for each, later in pairwise(arrivals)] or [arrivals[0].end - arrivals[0].start]
    )
    return max(LEAST_SILENCE_S, 2 * pace_s, 3 * median(each.added - each.end for each in live))


def _usability(deployment: Deployment, arrivals: list[Arrival]) -> LiveState | None:
    held_s, first = 0.0, arrivals[-1]
    for first in reversed(arrivals):
        if (held_s := held_s + first.end - first.start) >= JUDGED_S:
            break
    channels = channel_totals(timed_sound(links_between(deployment.pk, first.start, arrivals[-1].start + 1))).values()
    usable_s, unusable_s = sum(each.usable_s for each in channels), sum(each.unusable_s for each in channels)
    if usable_s > USABLE_SHARE * (usable_s + unusable_s):
        return LiveState(moment(arrivals[-1].end))
    if held_s < JUDGED_S or unusable_s <= UNUSABLE_SHARE * (usable_s + unusable_s):
        return None
    periods = [period for each in channels for period in each.periods]
    cause = "; ".join(sorted({cause for period in periods for cause in period.causes}))
    return LiveState(min(period.start for period in periods), cause=cause)
