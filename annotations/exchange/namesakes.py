"""Telling apart recordings that share a name, as tapes of different years do."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple, TypeVar

from django.db.models import Count
from django.db.models.functions import Lower

from annotations.recordings.models import RecordingQuerySet

Key = TypeVar("Key")


class Whereabouts(NamedTuple):
    pk: int
    parts: list[str]
    """All that can tell it from a namesake, as a path: its id, collection, year, folders and name."""
    sha256: str
    year: int | None


def whereabouts(recordings: RecordingQuerySet) -> Iterator[Whereabouts]:
    rows = recordings.values_list("pk", "collection__name", "year", "path", "name", "sha256")
    for pk, collection, year, path, name, sha256 in rows.iterator():
        # The site's own copies are named by their hash, in folders that mean nothing to anybody.
        folders = [] if sha256 in path else path.split("/")[:-1]
        dated = [str(year)] if year and str(year) not in folders else []
        parts = [f"id-{pk}", collection, *dated, *folders, name]
        yield Whereabouts(pk, [part.replace("/", "_").replace("\\", "_") for part in parts], sha256, year)


def distinct_names(recordings: RecordingQuerySet) -> dict[int, str]:
    """By id, for those that have a namesake: a name such as 2005/449A.wav."""
    named = recordings.annotate(lower=Lower("name"))
    shared = named.values("lower").annotate(count=Count("pk")).filter(count__gt=1).values("lower")
    return distinct_tails({each.pk: each.parts for each in whereabouts(named.filter(lower__in=shared))})


def distinct_tails(paths: Mapping[Key, Sequence[str]]) -> dict[Key, str]:
    """The end of each path: its last two parts, and as many more as tell it from the others.

    >>> list(distinct_tails({path: path.split("/") for path in ("x/2005/a/1", "x/2007/a/1", "x/b/2")}).values())
    ['2005/a/1', '2007/a/1', 'b/2']
    """
    tails: dict[Key, str] = {}
    depth = 2
    while left := {key: "/".join(parts[-depth:]) for key, parts in paths.items() if key not in tails}:
        counts = Counter(tail.casefold() for tail in left.values())
        tails |= {key: tail for key, tail in left.items() if counts[tail.casefold()] == 1 or depth >= len(paths[key])}
        depth += 1
    return {key: tails[key] for key in paths}
