"""The archive's figures, added up from the tallies. A shelf is the recordings of one collection and year."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, fields
from typing import NamedTuple, Self

from django.db.models import Count, Max, Q, Sum

from annotations.pages.models import AuthorTally, LabelTally
from annotations.people.models import Visitor
from annotations.recordings.models import Collection, Recording
from annotations.vocabulary.models import Label

TOUCHED = Q(tally__total__gt=0) | Q(tally__annotated_s__gt=0)


@dataclass(frozen=True)
class Holdings:
    recordings: int = 0
    touched: int = 0
    done: int = 0
    held_s: float = 0
    annotated_s: float = 0
    total: int = 0
    verified: int = 0

    @classmethod
    def of(cls, shelves: Sequence["Holdings"]) -> Self:
        return cls(*(sum(getattr(shelf, field.name) for shelf in shelves) for field in fields(cls)))


@dataclass(frozen=True, kw_only=True)
class Shelf(Holdings):
    collection: int
    year: int | None
    stamp: int
    """Changes whenever a recording on the shelf is counted again, and whenever a counted one arrives or leaves."""


class Part(NamedTuple):
    """A shelf's annotations with one label, or by one author."""

    key: int | None
    total: int
    verified: int
    newest: int
    newest_verified: int | None


@dataclass(frozen=True)
class Scope:
    """The collections that a figure is about: either real ones or simulated ones, never both."""

    collections: list[Collection]
    left_out: list[Collection]
    shelves: list[Shelf]

    @property
    def simulated(self) -> bool:
        return any(collection.simulated for collection in self.collections)


def visible_collections(visitor: Visitor) -> list[Collection]:
    return list(Collection.objects.visible_to(visitor).in_archive())


def scope_of(collections: Sequence[Collection]) -> Scope:
    """The real collections among these, or the simulated ones if only they hold recordings."""
    shelves = _shelves(collections)
    filled = {shelf.collection for shelf in shelves}
    real = [each for each in collections if each.pk in filled and not each.simulated]
    simulated = [each for each in collections if each.pk in filled and each.simulated]
    kept = {collection.pk for collection in real or simulated}
    return Scope(real or simulated, simulated if real else [], [each for each in shelves if each.collection in kept])


def _shelves(collections: Sequence[Collection]) -> list[Shelf]:
    recordings = Recording.objects.filter(deleted=False, collection__in=collections)
    rows = recordings.values("collection", "year").annotate(
        recordings=Count("pk"),
        touched=Count("pk", filter=TOUCHED),
        done=Count("pk", filter=Q(tally__done=True)),
        held_s=Sum("duration_s"),
        annotated_s=Sum("tally__annotated_s", default=0),
        total=Sum("tally__total", default=0),
        verified=Sum("tally__verified", default=0),
        stamp=Sum("tally__stamp", default=0),
    )
    return [Shelf(**row) for row in rows]


class Breakdowns:
    """Shelves' annotations by label or by author. This process remembers a shelf's sums until its stamp changes, so
    a page adds up only the shelves that were worked on since the last, and is still never out of date."""

    def __init__(self, model: type[LabelTally | AuthorTally], field: str) -> None:
        self.model, self.field = model, field
        self.remembered: dict[tuple[int, int | None], tuple[Hashable, list[Part]]] = {}

    def of(self, shelves: Sequence[Shelf], edition: Hashable = None) -> Iterator[tuple[Shelf, Part]]:
        """`edition` stands for anything else whose change makes the remembered sums wrong."""
        stale = []
        for shelf in shelves:
            version, parts = self.remembered.get((shelf.collection, shelf.year), (None, []))
            if version == (shelf.stamp, edition) and sum(part.total for part in parts) == shelf.total:
                yield from ((shelf, part) for part in parts)
            else:
                stale.append(shelf)
        fresh = self._add_up(stale)
        for shelf in stale:
            parts = fresh[shelf.collection, shelf.year]
            self.remembered[shelf.collection, shelf.year] = (shelf.stamp, edition), parts
            yield from ((shelf, part) for part in parts)

    def _add_up(self, shelves: Sequence[Shelf]) -> dict[tuple[int, int | None], list[Part]]:
        years = defaultdict(set)
        for shelf in shelves:
            years[shelf.collection].add(shelf.year)
        chosen = Q(pk__in=[])
        for collection, wanted in years.items():
            in_years = Q(recording__year__in=wanted) | (Q(recording__year=None) if None in wanted else Q())
            chosen |= Q(recording__collection=collection) & in_years
        rows = self.model.objects.filter(chosen, recording__deleted=False)
        sums = rows.values_list("recording__collection", "recording__year", self.field).annotate(
            Sum("total"), Sum("verified"), Max("newest"), Max("newest_verified")
        )
        parts = defaultdict(list)
        for collection, year, *part in sums:
            parts[collection, year].append(Part(*part))
        return parts


BY_LABEL = Breakdowns(LabelTally, "label")
BY_AUTHOR = Breakdowns(AuthorTally, "author")


class Sums:
    """Parts added up across shelves."""

    def __init__(self) -> None:
        self.total = self.verified = 0
        self.by_year: dict[int | None, int] = defaultdict(int)
        self._example = (0, 0)

    def add(self, shelf: Shelf, part: Part) -> None:
        self.total += part.total
        self.verified += part.verified
        self.by_year[shelf.year] += part.total
        self._example = max(self._example, (part.newest_verified or 0, part.newest))

    @property
    def example(self) -> int:
        """The id of the newest verified annotation or, if there is none, of the newest."""
        return self._example[0] or self._example[1]


def by_type(shelves: Sequence[Shelf], labels: Iterable[Label]) -> list[tuple[Label | None, Sums]]:
    """In the order of `labels`, which must be all of them, with the unlabelled last. Subtypes count as their type."""
    known = {label.pk: label for label in labels}
    types = {pk: label.call_type_id for pk, label in known.items()}
    sums: dict[int | None, Sums] = defaultdict(Sums)
    # A merge changes the tallies' labels and no stamp, but it leaves one label fewer.
    for shelf, part in BY_LABEL.of(shelves, edition=hash(frozenset(known))):
        sums[types.get(part.key or 0)].add(shelf, part)
    return [(label, sums[pk]) for pk, label in [*known.items(), (None, None)] if pk in sums]


def by_author(shelves: Sequence[Shelf]) -> list[tuple[int, int, int]]:
    """Each author's id, annotations and verified annotations, the busiest first."""
    totals: dict[int, int] = defaultdict(int)
    verified: dict[int, int] = defaultdict(int)
    for _, part in BY_AUTHOR.of(shelves):
        if part.key:
            totals[part.key] += part.total
            verified[part.key] += part.verified
    return sorted(((pk, total, verified[pk]) for pk, total in totals.items()), key=lambda row: (-row[1], row[0]))
