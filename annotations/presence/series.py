"""A station's hours in the five states, and presence divided by effort."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date, datetime, time
from typing import Any, TypeVar
from zoneinfo import ZoneInfo

from django.db import models

from annotations.presence.hearing import NO_ECOTYPE, ORCAS, UNTYPED
from annotations.presence.models import Bout, Count, Encounter, Hour
from annotations.presence.places import HOUR_S, Place

SLACK_S = 0.01
Key = TypeVar("Key", date, int)


class State(models.TextChoices):
    CONFIRMED = "confirmed", "Confirmed by an expert"
    DETECTED = "detected", "Detected, not confirmed"
    ABSENT = "absent", "Examined, none heard"
    UNEXAMINED = "unexamined", "Not examined"
    UNRECORDED = "unrecorded", "Not recorded"


CONFIRMED, DETECTED, ABSENT, UNEXAMINED, UNRECORDED = State.values


@dataclass(frozen=True)
class Subject:
    """What is present or not. Its key is a kind, a colon and a name or id."""

    key: str = ORCAS
    name: str = "Orcas"
    of_orcas: bool = True
    """The detector listens for orcas alone, so only people can say that any other species was absent."""


@dataclass(slots=True)
class Bin:
    recorded_s: float = 0
    examined_s: float = 0
    calls: int = 0
    verified: int = 0
    undecided: bool = False
    """There were orcas, of a type, pod or ecotype that is not known, or at a time that is not."""
    reported: bool = False
    """By a whole file's label."""

    @property
    def state(self) -> str:
        if self.calls or self.reported:
            return CONFIRMED if self.verified else DETECTED
        if not self.recorded_s:
            return UNRECORDED
        return UNEXAMINED if self.undecided or self.examined_s < self.recorded_s - SLACK_S else ABSENT

    def add(self, other: "Bin") -> None:
        self.recorded_s += other.recorded_s
        self.examined_s += other.examined_s
        self.calls += other.calls
        self.verified += other.verified
        self.undecided |= other.undecided
        self.reported |= other.reported


def merged(by_place: Sequence[dict[int, Bin]]) -> dict[int, Bin]:
    """A station's hours from each of its collections'. These may overlap, but an hour holds no more than an hour."""
    hours, *others = by_place
    for hour, more in (item for other in others for item in other.items()):
        whole = hours.setdefault(hour, Bin())
        whole.add(more)
        unexamined_s, whole.recorded_s = whole.recorded_s - whole.examined_s, min(whole.recorded_s, HOUR_S)
        whole.examined_s = max(whole.recorded_s - unexamined_s, 0)
    return hours


def stored_hours(place: Place, subject: Subject, start: int, end: int) -> dict[int, Bin]:
    """Those with sound."""
    where = {**place.where, "hour__gte": start, "hour__lt": end}
    effort = Hour.objects.filter(**where).values_list(
        "hour", "recorded_s", "examined_s" if subject.of_orcas else "annotated_s"
    )
    hours = defaultdict(Bin, {hour: Bin(recorded_s, examined_s) for hour, recorded_s, examined_s in effort})
    counts = Count.objects.filter(**where)
    for hour, calls, verified in counts.filter(subject=subject.key).values_list("hour", "calls", "verified"):
        hours[hour].calls, hours[hour].verified = calls, verified
    kind, _, name = subject.key.partition(":")
    if kind in ("type", "ecotype") and subject.of_orcas:
        orcas = dict(counts.filter(subject=ORCAS).values_list("hour", "calls"))
        for hour, calls in counts.filter(subject=UNTYPED if kind == "type" else NO_ECOTYPE).values_list(
            "hour", "calls"
        ):
            hours[hour].undecided = 2 * calls > orcas.get(hour, 0)
    if kind in ("pod", "ecotype"):
        encounters = Encounter.objects.unhidden().filter(**place.where).overlapping(start, end)
        bouts = Bout.objects.filter(**where).values_list("hour", "encounter", "calls", "verified", "named")
        (_inherit_pod if kind == "pod" else _inherit_ecotype)(name, hours, encounters, bouts)
    labelled = counts.filter(possible=True, subject__in={subject.key, ORCAS} if subject.of_orcas else [subject.key])
    for hour, key, reported in labelled.values_list("hour", "subject", "reported"):
        hours[hour].add(Bin(undecided=True, reported=reported and key == subject.key))
    return dict(hours)


def _inherit_pod(pod: str, hours: dict[int, Bin], encounters: Any, bouts: Iterable[Any]) -> None:
    said = {pk: (pods.split(), bool(sure)) for pk, pods, sure in encounters.values_list("pk", "likely_pods", "pods")}
    for hour, encounter, calls, verified, named in bouts:
        pods, confirmed = said.get(encounter, ((), False))
        here = hours[hour]
        if pod in pods:
            here.calls += calls - named
            here.verified += max(verified - named, 0) * confirmed
        here.undecided |= not pods and 2 * named < calls


def _inherit_ecotype(ecotype: str, hours: dict[int, Bin], encounters: Any, bouts: Iterable[Any]) -> None:
    said = dict(encounters.exclude(ecotype="").values_list("pk", "ecotype"))
    inherited: dict[int, Bin] = defaultdict(Bin)
    for hour, encounter, calls, verified, _ in bouts:
        inherited[hour].undecided |= encounter not in said
        if said.get(encounter) == ecotype:
            inherited[hour].add(Bin(calls=calls, verified=verified))
    for hour, given in inherited.items():
        # The labels count only in an hour in which some encounter has no ecotype from an expert.
        here, own = hours[hour], given.undecided
        here.calls, here.verified = max(given.calls, here.calls * own), max(given.verified, here.verified * own)
        here.undecided &= own


def midnight(day: date, zone: ZoneInfo) -> int:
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


@dataclass(frozen=True)
class Series:
    """One subject at one station, for whole days of the station's zone."""

    hours: dict[int, Bin]
    zone: ZoneInfo
    first: date
    last: date

    def every_hour(self, first: date | None = None, last: date | None = None) -> Iterator[tuple[int, datetime, Bin]]:
        following = date.fromordinal((last or self.last).toordinal() + 1)
        for hour in range(midnight(first or self.first, self.zone), midnight(following, self.zone), HOUR_S):
            yield hour, datetime.fromtimestamp(hour, self.zone), self.hours.get(hour) or Bin()

    def grid(self, first: date, last: date) -> dict[date, dict[int, tuple[int, Bin]]]:
        """By day and hour of the clock. Where summer time ends two hours share a cell, and its start has none."""
        days: dict[date, dict[int, tuple[int, Bin]]] = defaultdict(dict)
        for hour, local, here in self.every_hour(first, last):
            days[local.date()].setdefault(local.hour, (hour, Bin()))[1].add(here)
        return dict(days)

    def rates(self) -> dict[str, dict[Any, Rate]]:
        """By day, by month and by hour of day."""
        days = {date.fromordinal(day): Rate() for day in range(self.first.toordinal(), self.last.toordinal() + 1)}
        of_day = {hour: Rate() for hour in range(24)}
        for hour, here in self.hours.items():
            local, state = datetime.fromtimestamp(hour, self.zone), here.state
            examined = state != UNEXAMINED
            one = Rate(
                1, examined, state in (CONFIRMED, DETECTED), state == CONFIRMED, here.calls, here.examined_s * examined
            )
            days[local.date()].add(one)
            of_day[local.hour].add(one)
        return {"day": days, "month": _grouped(days, lambda day: day.replace(day=1)), "hour": of_day}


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
