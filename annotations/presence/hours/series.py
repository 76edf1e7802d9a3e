"""A station's hours in the six states, and presence divided by effort."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, time, timedelta, tzinfo
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple, Self, TypeVar
from zoneinfo import ZoneInfo

from django.db import models
from django.db.models import Q, QuerySet

from analysis.pods import LIKELY
from annotations.presence.hours.pending import pending_hours
from annotations.presence.hours.places import HOUR_S, StationInCollection
from annotations.presence.models import Bout, Count, Encounter, EncounterQuerySet, Hour
from annotations.presence.records import ORCAS, UNTYPED, DatedSound, Subject, SubjectKind
from annotations.recordings.deployments.timeline import moment
from annotations.recordings.models import Change, PendingChange
from annotations.recordings.segments.starts import Precision, Start

SLACK_S = 0.01
LEAST_USABLE_S = 9.95
"""Ten seconds, less what a stream's ten-second piece may lack."""
Key = TypeVar("Key", date, int)
Slot = TypeVar("Slot", int, DatedSound)


class HourState(models.TextChoices):
    CONFIRMED = "confirmed", "Confirmed by an expert"
    DETECTED = "detected", "Detected, not confirmed"
    ABSENT = "absent", "Examined, none heard"
    UNEXAMINED = "unexamined", "Not examined"
    UNUSABLE = "unusable", "Unusable sound"
    UNRECORDED = "unrecorded", "Not recorded"


CONFIRMED, DETECTED, ABSENT, UNEXAMINED, UNUSABLE, UNRECORDED = HourState.values
EXAMINED = (CONFIRMED, DETECTED, ABSENT)


@dataclass(slots=True)
class Bin:
    """An hour, or several added up."""

    recorded_s: float = 0
    usable_s: float = 0
    examined_s: float = 0
    calls: int = 0
    verified: int = 0
    undecided: bool = False
    """It holds hidden work or an unnamed sound, or orcas whose type, pod, ecotype or time is not known."""
    reported: bool = False
    """By a whole file's label."""
    counting: bool = False
    """Something in it has changed since it was counted."""

    @property
    def state(self) -> str:
        if self.calls or self.reported:
            return CONFIRMED if self.verified else DETECTED
        if not self.recorded_s:
            return UNRECORDED
        if self.counting:
            return UNEXAMINED
        if self.usable_s < max(self.recorded_s / 2, LEAST_USABLE_S):
            return UNUSABLE
        return UNEXAMINED if self.undecided or self.examined_s < self.usable_s - SLACK_S else ABSENT

    def add(self, other: "Bin") -> None:
        self.recorded_s += other.recorded_s
        self.usable_s += other.usable_s
        self.examined_s += other.examined_s
        self.calls += other.calls
        self.verified += other.verified
        self.undecided |= other.undecided
        self.reported |= other.reported
        self.counting |= other.counting


def merged(by_place: Sequence[dict[int, Bin]]) -> dict[int, Bin]:
    """A station's hours from each of its collections'. These may overlap, but an hour holds no more than an hour."""
    hours, *others = by_place
    for hour, more in (item for other in others for item in other.items()):
        whole = hours.setdefault(hour, Bin())
        whole.add(more)
        unexamined_s = whole.usable_s - whole.examined_s
        whole.recorded_s, whole.usable_s = min(whole.recorded_s, HOUR_S), min(whole.usable_s, HOUR_S)
        whole.examined_s = max(whole.usable_s - unexamined_s, 0)
    return hours


def stored_hours(place: StationInCollection, subject: Subject, start: int, end: int) -> dict[int, Bin]:
    """One subject's hours with sound, as the workers have counted them."""
    near = Encounter.objects.filter(**place.where).overlapping(start, end)
    hours: dict[int, Bin] = _stored(subject, Q(**place.where, hour__gte=start, hour__lt=end), near, ["hour"], int)
    sounding, left = pending_hours(place, start, end)
    for hour in left & hours.keys():
        hours[hour] = Bin(hours[hour].recorded_s, counting=True)
    for hour, seconds in sounding.items():
        hours[hour].recorded_s, hours[hour].counting = max(hours[hour].recorded_s, seconds), True
    return dict(hours)


def stored_dates(place: StationInCollection, subject: Subject, periods: Collection[str]) -> dict[DatedSound, Bin]:
    """One subject's sound of which only the day or month is known, as the workers have counted it."""
    where = Q(**place.where, hour=None, period__in=periods)
    near = Encounter.objects.filter(pk__in=Bout.objects.filter(where).values("encounter"))
    bins = _stored(subject, where, near, DatedSound._fields, DatedSound)
    waiting = PendingChange.objects.awaiting("count_presence")
    changes = set(
        waiting.filter(recording__in=Hour.objects.filter(where).values("recording")).values_list("recording", "change")
    )
    changed = {pk for pk, _ in changes}
    for key, here in bins.items():
        here.counting = key.recording in changed
        if (key.recording, Change.CLOCK) in changes:
            bins[key] = Bin(here.recorded_s, counting=True)
    return dict(bins)


def _stored(
    subject: Subject, where: Q, near: EncounterQuerySet, by: Sequence[str], key_of: Callable[..., Slot]
) -> dict[Slot, Bin]:
    """The stored rows that meet a condition, added up by the key that the fields `by` make."""

    def read(rows: QuerySet[Any], *fields: str) -> Iterator[tuple[Any, ...]]:
        return _keyed(rows.filter(where).values_list(*by, *fields), len(by), key_of)

    examined = "examined_s" if subject.of_orcas else "annotated_s"
    bins: dict[Slot, Bin] = defaultdict(Bin)
    for key, undecided, *effort_s in read(Hour.objects.all(), "undecided", "recorded_s", "usable_s", examined):
        bins[key] = Bin(effort_s[0], effort_s[1], effort_s[2], undecided=undecided)
    for key, calls, verified in read(Count.objects.filter(subject=subject.key), "calls", "verified"):
        bins[key].calls, bins[key].verified = calls, verified
    if subject.kind == SubjectKind.TYPE and subject.of_orcas:
        orcas = {key: calls for key, calls in read(Count.objects.filter(subject=ORCAS.key), "calls")}  # noqa: C416
        for key, calls in read(Count.objects.filter(subject=UNTYPED.key), "calls"):
            bins[key].undecided |= 2 * calls > orcas.get(key, 0)
    if subject.kind in (SubjectKind.POD, SubjectKind.ECOTYPE):
        encounters = near.visible_to(None).only("pods", "likely_pods", "guesses", "ecotype", "likely_ecotype").in_bulk()
        inherit, unknown = _inherit_pod if subject.kind == SubjectKind.POD else _inherit_ecotype, Encounter()
        for key, encounter, *sums in read(Bout.objects.all(), "encounter", *BoutSums._fields):
            inherit(subject.value, bins[key], encounters.get(encounter, unknown), BoutSums(*sums))
    labelled = Count.objects.filter(possible=True, subject__in=[subject.key, *[ORCAS.key] * subject.of_orcas])
    for key, named, reported in read(labelled, "subject", "reported"):
        bins[key].add(Bin(undecided=True, reported=reported and named == subject.key))
    return bins


def _keyed(rows: Iterable[tuple[Any, ...]], count: int, key_of: Callable[..., Slot]) -> Iterator[tuple[Any, ...]]:
    """The rows, each with its first `count` values made into one key."""
    for row in rows:
        rest: tuple[Any, ...] = row[count:]
        yield key_of(*row[:count]), *rest


class BoutSums(NamedTuple):
    """The fields of a `Bout` that a series needs. A year's bouts are too many to load as models."""

    calls: int
    verified: int
    named: int


def _inherit_pod(pod: str, here: Bin, encounter: Encounter, bout: BoutSums) -> None:
    """Add a bout's calls if the pod was, or probably was, at its encounter. It is absent only where it is unlikely."""
    if pod in encounter.likely_pods.split():
        here.calls += bout.calls - bout.named
        here.verified += max(bout.verified - bout.named, 0) * bool(encounter.pods)
    ruled_out = encounter.likely_pods and dict(encounter.pod_chances).get(pod, 0) <= 1 - LIKELY
    here.undecided |= not ruled_out and 2 * bout.named < bout.calls


def _inherit_ecotype(ecotype: str, here: Bin, encounter: Encounter, bout: BoutSums) -> None:
    """Add a bout's calls if its encounter has the ecotype. Only an expert's word on the encounter confirms it."""
    here.undecided |= not encounter.likely_ecotype
    if encounter.likely_ecotype == ecotype:
        here.add(Bin(calls=bout.calls, verified=bout.verified * bool(encounter.ecotype)))


def midnight(day: date, zone: tzinfo) -> int:
    return int(datetime.combine(day, time(), zone).timestamp())


@dataclass(slots=True)
class Rate:
    """Some hours, by their state."""

    recorded: int = 0
    examined: int = 0
    """The effort: hours of which it is known whether there were calls."""
    with_calls: int = 0
    confirmed: int = 0
    calls: int = 0
    examined_s: float = 0
    unusable: int = 0

    @classmethod
    def of(cls, *hours: Bin) -> Self:
        states = [hour.state for hour in hours]
        confirmed = states.count(CONFIRMED)
        heard = confirmed + states.count(DETECTED)
        examined = [hour.examined_s for hour, state in zip(hours, states, strict=True) if state in EXAMINED]
        calls = sum(hour.calls for hour in hours)
        return cls(len(hours), len(examined), heard, confirmed, calls, sum(examined), states.count(UNUSABLE))

    @property
    def share(self) -> float | None:
        return self.with_calls / self.examined if self.examined else None

    @property
    def confirmed_share(self) -> float | None:
        return self.confirmed / self.examined if self.examined else None

    def add(self, other: "Rate") -> None:
        self.recorded += other.recorded
        self.examined += other.examined
        self.with_calls += other.with_calls
        self.confirmed += other.confirmed
        self.calls += other.calls
        self.examined_s += other.examined_s
        self.unusable += other.unusable


@dataclass(frozen=True)
class Series:
    """One subject at one station, for whole days of the station's zone."""

    hours: dict[int, Bin]
    zone: ZoneInfo
    first: date
    last: date
    dated: dict[DatedSound, Bin] = field(default_factory=dict)
    """The sound with no time of day. It counts in its day or its month, and in no hour."""

    @property
    def is_counting(self) -> bool:
        return any(here.counting for here in (*self.hours.values(), *self.dated.values()))

    def every_hour(self, first: date | None = None, last: date | None = None) -> Iterator[tuple[int, datetime, Bin]]:
        following = date.fromordinal((last or self.last).toordinal() + 1)
        for hour in range(midnight(first or self.first, self.zone), midnight(following, self.zone), HOUR_S):
            yield hour, moment(hour, self.zone), self.hours.get(hour) or Bin()

    def grid(self, first: date, last: date) -> dict[date, dict[int, dict[int, Bin]]]:
        """The hours in each cell, by day and hour of the clock: two as summer time ends, and none as it starts."""
        days: dict[date, dict[int, dict[int, Bin]]] = defaultdict(dict)
        for hour, local, here in self.every_hour(first, last):
            days[local.date()].setdefault(local.hour, {})[hour] = here
        return dict(days)

    @cached_property
    def days(self) -> list[date]:
        return [self.first + timedelta(n) for n in range((self.last - self.first).days + 1)]

    @cached_property
    def midnights(self) -> list[int]:
        """The start of each day, and the end of the last."""
        return [midnight(day, self.zone) for day in (*self.days, self.last + timedelta(1))]

    def cells(self) -> Iterator[tuple[int, int, Bin]]:
        """Each hour with sound, with the number of its day in the period and its hour of the clock."""
        for day, (start, end) in enumerate(pairwise(self.midnights)):
            for clock, hour in enumerate(range(start, end, HOUR_S)):
                if here := self.hours.get(hour):
                    yield day, clock if end - start == 24 * HOUR_S else moment(hour, self.zone).hour, here

    def rates(self) -> dict[str, dict[Any, Rate]]:
        """By day, by month and by hour of day."""
        by_day, by_clock = ([list[Bin]() for _ in range(count)] for count in (len(self.days), 24))
        for number, clock, here in self.cells():
            by_day[number].append(here)
            by_clock[clock].append(here)
        days = {day: Rate.of(*hours) for day, hours in zip(self.days, by_day, strict=True)}
        of_day = {clock: Rate.of(*hours) for clock, hours in enumerate(by_clock)}
        dated = [(Start.parse(key.period), Rate.of(here)) for key, here in self.dated.items()]
        for start, one in dated:
            if start.date and start.precision == Precision.DAY:
                days[start.date].add(one)
        months = _grouped(days, lambda day: day.replace(day=1))
        for start, one in dated:
            if start.date and start.precision == Precision.MONTH:
                months[start.date].add(one)
        return {"day": days, "month": months, "hour": of_day}


def _grouped(rates: dict[date, Rate], key: Callable[[date], Key]) -> dict[Key, Rate]:
    groups: dict[Key, Rate] = defaultdict(Rate)
    for day, rate in rates.items():
        groups[key(day)].add(rate)
    return dict(groups)


def total(rates: Iterable[Rate]) -> Rate:
    whole = Rate()
    for rate in rates:
        whole.add(rate)
    return whole
