"""The small values that presence passes round: what is counted, kinds of call, and the chance of a pod."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple, Self

from annotations.vocabulary.species import ORCA


class SubjectKind(StrEnum):
    SPECIES = "species"
    ECOTYPE = "ecotype"
    POD = "pod"
    TYPE = "type"


@dataclass(frozen=True, slots=True)
class Subject:
    """What is present in an hour or not: a species, an ecotype, a pod or a call type."""

    kind: SubjectKind
    value: str
    """The name of the species, ecotype or pod, or the id of the call type."""
    name: str = field(default="", compare=False)
    """What pages call it."""
    of_orcas: bool = field(default=True, compare=False)
    """The detector listens for orcas alone, so only people can say that any other species was absent."""

    @property
    def key(self) -> str:
        """Its form in a page's `of=` and in `Count.subject`.

        >>> Subject(SubjectKind.POD, "J").key
        'pod:J'
        """
        return f"{self.kind}:{self.value}"


ORCAS = Subject(SubjectKind.SPECIES, ORCA, "Orcas")
UNTYPED = Subject(SubjectKind.TYPE, "?")
"""Orca calls that may yet turn out to be of any type."""


class CallKind(NamedTuple):
    """What some calls have in common that bears on who made them."""

    label: int | None
    """The id of their call type or subtype."""
    pods: tuple[str, ...] = ()
    """Those that their boxes name."""

    @property
    def key(self) -> str:
        """Its form in `CallSums.types`.

        >>> CallKind(7, ("J", "K")).key, CallKind.from_key(" J")
        ('7 J K', CallKind(label=None, pods=('J',)))
        """
        return " ".join([str(self.label or ""), *self.pods])

    @classmethod
    def from_key(cls, key: str) -> Self:
        label, *pods = key.split(" ")
        return cls(int(label) if label else None, tuple(pods))


class PodChance(NamedTuple):
    pod: str
    chance: float


class StationSpan(NamedTuple):
    """Some time at a station in a collection."""

    station: int
    collection: int
    start: float
    end: float


class DatedSound(NamedTuple):
    """Up to an hour of a segment of which only the day or the month is known."""

    period: str
    """Such as 1987-08-15 or 1987-09."""
    recording: int
    from_s: int
