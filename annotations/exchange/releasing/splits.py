"""Train, validation and test splits that part neither a day nor an encounter."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from datetime import date, timedelta
from itertools import chain, pairwise

from django.db.models import QuerySet

from annotations.core.digests import digest
from annotations.presence.encounters.assembly import MOST_PAUSED_S, Listening, curated_at, usual_gap_s
from annotations.presence.encounters.tracks import orca_calls
from annotations.presence.hours.effort import effort_in
from annotations.presence.hours.places import StationInCollection, places_in
from annotations.presence.hours.series import midnight
from annotations.recordings.models import Collection

SHARES = {"test": 0.15, "validation": 0.15, "train": 0.7}
"""Each split's share.

Where days of different splits come to be joined, the first takes them, so no test is trained on.
"""


def _date(day: str) -> date | None:
    try:
        return date.fromisoformat(day)
    except ValueError:
        return None


def joined_days(days: Iterable[str], collections: QuerySet[Collection], near: set[str]) -> list[list[str]]:
    """Days, in runs that an encounter leads through. Those in `near` are known to lead into the next."""
    places, dated = places_in(collections), sorted(filter(None, map(_date, days)))
    curated = {place: [(each.start, each.end) for each in curated_at(place)] for place in places}

    def leads_on(day: date) -> bool:
        return day.isoformat() in near or any(_bridged(place, day + timedelta(1), curated[place]) for place in places)

    runs = [[dated[0].isoformat()]] if dated else []
    for day, later in pairwise(dated):
        if not all(leads_on(day + timedelta(n)) for n in range((later - day).days)):
            runs.append([])
        runs[-1].append(later.isoformat())
    others = [day for day in days if not _date(day)]
    # Sound that is dated only to its month may be of any of that month's days.
    for month in (day for day in others if _date(f"{day}-01")):
        inside = [run for run in runs if any(day.startswith(month) for day in run)]
        runs = [*(run for run in runs if run not in inside), [*chain.from_iterable(inside), month]]
    return runs + [[day] for day in others if not _date(f"{day}-01")]


def _bridged(place: StationInCollection, day: date, curated: list[tuple[float, float]]) -> bool:
    """Whether an encounter runs through the midnight that begins a day. It reads the calls, not the workers' rows."""
    at, gap_s = midnight(day, place.collection.zone), usual_gap_s()
    reach_s = gap_s + MOST_PAUSED_S + 60
    spans = [(call.start, call.end) for call in orca_calls(place, at - reach_s, at + reach_s)] + curated
    before, after = [end for start, end in spans if start < at], [start for start, _ in spans if start >= at]
    if not before or max(before) >= at or not after:
        return bool(before) and max(before) >= at
    last, first = max(before), min(after)
    if first - last >= reach_s:
        return False
    hours = effort_in(place, place.hours(last, first + 1), place.sounds(last, first))
    return not Listening(hours).is_break(last, first, gap_s)


def assign(runs: Sequence[Sequence[str]], sizes: Mapping[str, int], earlier: Mapping[str, str]) -> dict[str, str]:
    """Each day's split. A day keeps the one that an earlier release gave it.

    >>> assign([["a"], ["b", "c"], ["d"], ["e"]], dict(a=9, b=1, c=1, d=1, e=1), {"c": "test"})
    {'b': 'test', 'c': 'test', 'a': 'train', 'e': 'validation', 'd': 'validation'}
    """
    chosen: dict[str, str] = {}
    filled = Counter[str]()

    def give(run: Sequence[str], split: str) -> None:
        chosen.update(dict.fromkeys(run, split))
        filled[split] += sum(sizes[day] for day in run)

    new = []
    for run in runs:
        if had := [split for split in SHARES if split in map(earlier.get, run)]:
            give(run, had[0])
        else:
            new.append(run)
    whole = sum(sizes.values())
    # The largest go first, so that the small ones can even the shares out.
    new.sort(key=lambda run: (-sum(sizes[day] for day in run), digest(run[0])))
    for left, run in zip(range(len(new), 0, -1), new, strict=True):
        empty = [split for split in ("train", "test", "validation") if not filled[split]]
        give(run, empty[0] if left <= len(empty) else max(SHARES, key=lambda x: SHARES[x] * whole - filled[x]))
    return chosen
