"""A deployment's files, gaps and usable sound, added up from a stored row for each day.

The days of files that still wait for the pipeline are worked out afresh, so a page is never behind.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from itertools import groupby

from django.db import transaction
from django.db.models import F, QuerySet

from annotations.core.spans import merged
from annotations.recordings.deployments.assignment import unclaimed
from annotations.recordings.deployments.timeline import TimeCoverage, moment
from annotations.recordings.models import (
    Change,
    ChannelStation,
    CoverageDay,
    Deployment,
    PendingChange,
    Recording,
    RecordingQuerySet,
    UnclaimedFile,
)
from annotations.recordings.usable.totals import ChannelTotals, TimedSound, channel_totals, timed_sound

DAY_S = 86_400
MOST_PENDING = 2000
"""With more files than this waiting for the pipeline, a page reads them all and no stored day."""


@dataclass
class DeploymentSound:
    files: int = 0
    """Those with a time."""
    coverage: TimeCoverage = field(default_factory=TimeCoverage)
    channels: dict[int, ChannelTotals] = field(default_factory=lambda: defaultdict(ChannelTotals))

    @classmethod
    def of(cls, days: Iterable[CoverageDay]) -> "DeploymentSound":
        whole = cls()
        for day in days:
            whole.files += day.files
            whole.coverage.overlaps += map(tuple, day.overlaps)
            for start, end in day.runs:
                whole.coverage.add(start, end)
            for channel, totals in day.channels.items():
                whole.channels[int(channel)].add(ChannelTotals.from_json(totals))
        return whole


def count_coverage(recordings: RecordingQuerySet) -> None:
    """Store again the days that these recordings are or were on, and which of them have no station."""
    ids = list(recordings.values_list("pk", flat=True))
    for deployment, days in _days_touched_by(ids).items():
        for day in sorted(days):
            with transaction.atomic():
                # Two workers that count one day take turns, so the later count is the one that stays.
                if Deployment.objects.select_for_update(no_key=True).filter(pk=deployment).values("pk"):
                    CoverageDay.objects.filter(deployment=deployment, day=day).delete()
                    CoverageDay.objects.bulk_create(_count_days(deployment, [day]))
    with transaction.atomic():
        UnclaimedFile.objects.filter(pk__in=ids).delete()
        strays = unclaimed(Recording.objects.filter(pk__in=ids)).values_list("pk", flat=True)
        UnclaimedFile.objects.bulk_create([UnclaimedFile(pk=pk) for pk in strays], ignore_conflicts=True)


def days_of(deployments: Collection[int], *, sums_only: bool = False) -> dict[int, list[CoverageDay]]:
    """Each deployment's days as they are now, in order. `sums_only` leaves their runs, overlaps and channels unread."""
    waiting = list(_pending().values_list("recording", flat=True)[: MOST_PENDING + 1])
    if len(waiting) > MOST_PENDING:
        return {pk: _count_days(pk, None) for pk in deployments}
    outdated = _days_touched_by(waiting)
    found = {pk: _count_days(pk, outdated[pk]) if pk in outdated else [] for pk in deployments}
    stored = CoverageDay.objects.filter(deployment__in=deployments)
    for day in stored.defer("runs", "overlaps", "channels") if sums_only else stored:
        if day.day not in outdated.get(day.deployment_id, ()):
            found[day.deployment_id].append(day)
    return {pk: sorted(days, key=lambda each: each.day) for pk, days in found.items()}


def unclaimed_among(recordings: RecordingQuerySet) -> QuerySet[Recording]:
    """`unclaimed`, for more recordings than can be looked at one by one."""
    return unclaimed(recordings.filter(pk__in=UnclaimedFile.objects.values("pk").union(_pending().values("recording"))))


def _pending() -> QuerySet[PendingChange]:
    return PendingChange.objects.to_figures().exclude(change=Change.CALLS).order_by()


def _days_touched_by(ids: list[int]) -> dict[int, set[int]]:
    """By deployment, the days on which some recordings have sound, and the stored ones that may have had."""
    found, ids = defaultdict(set), sorted(ids)
    if not ids:
        return {}
    links = ChannelStation.objects.filter(recording__in=ids, deployment__isnull=False, segment__starts_at__isnull=False)
    for deployment, start in links.values_list("deployment", "segment__starts_at"):
        assert start, "only timed segments are asked for"
        found[deployment].add(int(start.timestamp() // DAY_S))
    stored = CoverageDay.objects.filter(first_id__lte=ids[-1], last_id__gte=ids[0])
    for deployment, day, first_id, last_id in stored.values_list("deployment", "day", "first_id", "last_id"):
        if ids[bisect_left(ids, first_id)] <= last_id:
            found[deployment].add(day)
    return dict(found)


def links_between(deployment: int, start: float, end: float) -> QuerySet[ChannelStation]:
    """A deployment's links whose segments start within a span."""
    # The sum keeps the database off the deployment's index, by which it would read all its years.
    links = ChannelStation.objects.alias(of=F("deployment") + 0).filter(of=deployment)
    return links.filter(segment__starts_at__gte=moment(start), segment__starts_at__lt=moment(end))


def _count_days(deployment: int, days: Collection[int] | None) -> list[CoverageDay]:
    """Unsaved rows for some days, or for all, less those without sound."""
    if days is None:
        sounds = timed_sound(ChannelStation.objects.filter(deployment=deployment))
    else:
        spans = merged((day * DAY_S, (day + 1) * DAY_S) for day in days)
        sounds = [sound for span in spans for sound in timed_sound(links_between(deployment, *span))]
    by_day = groupby(sounds, lambda sound: int(sound.piece.start // DAY_S))
    return [_day_of(deployment, day, list(some)) for day, some in by_day]


def _day_of(deployment: int, day: int, sounds: list[TimedSound]) -> CoverageDay:
    # A segment counts once, by its first channel here.
    pieces = [next(some).piece for _, some in groupby(sounds, lambda each: (each.piece.recording, each.piece.start_s))]
    ids, coverage = {piece.recording for piece in pieces}, TimeCoverage.of(pieces)
    cut = ChannelStation.objects.filter(recording__in=ids, recording__segments_version__gt=0).alias(
        of=F("deployment") + 0
    )
    earlier = cut.filter(of=deployment, segment__starts_at__lt=moment(day * DAY_S)).values_list("recording", flat=True)
    return CoverageDay(
        deployment_id=deployment,
        day=day,
        first_id=min(ids),
        last_id=max(ids),
        files=len(ids - set(earlier)),
        first_start=pieces[0].start,
        last_start=pieces[-1].start,
        runs=coverage.runs,
        overlaps=coverage.overlaps,
        channels={str(channel): totals.as_json() for channel, totals in channel_totals(sounds).items()},
    )
