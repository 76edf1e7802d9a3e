"""The archive's figures, added up from the tallies by collection and year."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields, replace
from functools import lru_cache
from typing import Any, NamedTuple, Self

from django.db.models import Count, Max, Q, QuerySet, Sum

from annotations.core.prepared import prepared
from annotations.pages.models import Breakdown, By, YearShare
from annotations.people.models import Visitor
from annotations.recordings.models import Collection, Recording
from annotations.vocabulary.models import Label

TOUCHED = Q(tally__total__gt=0) | Q(tally__annotated_s__gt=0)


@dataclass(frozen=True)
class ArchiveTotals:
    recordings: int = 0
    touched: int = 0
    done: int = 0
    held_s: float = 0
    annotated_s: float = 0
    total: int = 0
    verified: int = 0

    @classmethod
    def of(cls, collection_years: Sequence["ArchiveTotals"]) -> Self:
        return cls(*(sum(getattr(held, field.name) for held in collection_years) for field in fields(cls)))


@dataclass(frozen=True, kw_only=True)
class CollectionYear(ArchiveTotals):
    collection: int
    year: int | None
    checksum: int
    """The sum of its recordings' checksums, which changes with any of their counts, and as one arrives or leaves."""
    filed_apart: tuple[int, ...] = ()
    """The ids of the recordings that have sound of it, but count among another year's."""


class Subtotal(NamedTuple):
    """A collection-year's calls with one label, or by one author."""

    key: int | None
    total: int
    verified: int
    newest: int
    newest_verified: int | None


@dataclass(frozen=True)
class FigureScope:
    """The collections that a figure is about: either real ones or simulated ones, never both."""

    collections: list[Collection]
    left_out: list[Collection]
    collection_years: list[CollectionYear]

    @property
    def simulated(self) -> bool:
        return any(collection.simulated for collection in self.collections)


@prepared
def visible_collections(visitor: Visitor) -> QuerySet[Collection]:
    return Collection.objects.visible_to(visitor).in_archive()


def scope_of(collections: Sequence[Collection]) -> FigureScope:
    """The real collections among these, or the simulated ones if only they hold recordings."""
    collection_years = _collection_years(collections)
    filled = {held.collection for held in collection_years}
    real = [each for each in collections if each.pk in filled and not each.simulated]
    simulated = [each for each in collections if each.pk in filled and each.simulated]
    kept = {collection.pk for collection in real or simulated}
    return FigureScope(
        real or simulated, simulated if real else [], [each for each in collection_years if each.collection in kept]
    )


@prepared
def _sums_by_year(collections: list[int]) -> QuerySet[Recording, Any]:
    recordings = Recording.objects.filter(deleted=False, collection__in=collections)
    return recordings.values("collection", "year").annotate(
        recordings=Count("pk"),
        touched=Count("pk", filter=TOUCHED),
        done=Count("pk", filter=Q(tally__done=True)),
        held_s=Sum("duration_s"),
        annotated_s=Sum("tally__annotated_s", default=0),
        total=Sum("tally__total", default=0),
        verified=Sum("tally__verified", default=0),
        checksum=Sum("tally__checksum", default=0),
    )


@prepared
def _year_shares(collections: list[int]) -> QuerySet[YearShare]:
    shares = YearShare.objects.filter(recording__deleted=False, recording__collection__in=collections)
    return shares.select_related("recording__tally").order_by("pk")


def _collection_years(collections: Sequence[Collection]) -> list[CollectionYear]:
    ids = [collection.pk for collection in collections]
    found = {(row["collection"], row["year"]): CollectionYear(**row) for row in _sums_by_year(ids)}
    for share in _year_shares(ids):
        recording, collection = share.recording, share.recording.collection_id
        if filed := found.get((collection, recording.year)):
            found[collection, filed.year] = _with_share(filed, share, -1)
            held = found.get(
                (collection, share.year), CollectionYear(collection=collection, year=share.year, checksum=0)
            )
            found[collection, share.year] = replace(
                _with_share(held, share, 1),
                checksum=held.checksum + recording.tally.checksum,
                filed_apart=(*held.filed_apart, recording.pk),
            )
    return list(found.values())


def _with_share(held: CollectionYear, share: YearShare, sign: int) -> CollectionYear:
    """A collection-year with a share added or, with a sign of -1, taken away."""
    names = ("held_s", "annotated_s", "total", "verified")
    return replace(held, **{name: getattr(held, name) + sign * getattr(share, name) for name in names})


@lru_cache(2000)
def _parts(held: CollectionYear, by: By) -> list[Subtotal]:
    """A collection-year's calls by label or by author.

    The answer is cached, since adding up a million calls' rows takes 160 ms of a page's 200. It is never out of date,
    because `held` holds the checksum of the rows.
    """
    here = {"recording__collection": held.collection, "recording__year": held.year, "recording__deleted": False}
    sums = (Sum("total"), Sum("verified"), Max("newest"), Max("newest_verified"))
    return [
        Subtotal._make(row)
        for wanted in (Q(year=None, **here), Q(year=held.year, recording__in=held.filed_apart))
        for row in Breakdown.objects.filter(wanted, by=by).values_list("key").annotate(*sums)
    ]


class Sums:
    """Parts added up across collections and years."""

    def __init__(self) -> None:
        self.total = self.verified = 0
        self.by_year: dict[int | None, int] = defaultdict(int)
        self._example = (0, 0)

    def add(self, held: CollectionYear, part: Subtotal) -> None:
        self.total += part.total
        self.verified += part.verified
        self.by_year[held.year] += part.total
        self._example = max(self._example, (part.newest_verified or 0, part.newest))

    @property
    def example(self) -> int:
        """The id of the newest verified call or, if there is none, of the newest."""
        return self._example[0] or self._example[1]


def by_type(collection_years: Sequence[CollectionYear], labels: Iterable[Label]) -> list[tuple[Label | None, Sums]]:
    """The sums for each call type, in the order of `labels` and with the unlabelled last.

    `labels` must be all of them. Subtypes count as their type.
    """
    known = {label.pk: label for label in labels}
    types = {pk: label.call_type_id for pk, label in known.items()}
    sums: dict[int | None, Sums] = defaultdict(Sums)
    for held in collection_years:
        for part in _parts(held, By.LABEL):
            sums[types.get(part.key or 0)].add(held, part)
    return [(label, sums[pk]) for pk, label in [*known.items(), (None, None)] if pk in sums]


def by_author(collection_years: Sequence[CollectionYear]) -> list[tuple[int, int, int]]:
    """Each author's id, calls and verified calls, the busiest first."""
    totals: dict[int, int] = defaultdict(int)
    verified: dict[int, int] = defaultdict(int)
    for part in (part for held in collection_years for part in _parts(held, By.AUTHOR)):
        if part.key:
            totals[part.key] += part.total
            verified[part.key] += part.verified
    return sorted(((pk, total, verified[pk]) for pk, total in totals.items()), key=lambda row: (-row[1], row[0]))
