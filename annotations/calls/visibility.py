"""Who may see and change which calls and boxes. Every reader starts here.

A visitor of None is a command or a worker, and sees everything. Which collections a person sees is settled beside
the collections, since pictures and sound need it too; all else follows from that. Nobody sees what an import
has only staged. On a recording that a blind campaign has blinded, people's work is seen by its author alone: not by
an admin, and not by a command.
"""

from typing import Any, TypeVar

from django.db.models import Exists, OuterRef, Q, QuerySet

from annotations.calls.choices import CallStatus, Status
from annotations.calls.models import Attribution, Box, BoxQuerySet, Call, CallQuerySet, ChangeCounter, Remark
from annotations.people.models import Level, Visitor, level_of
from annotations.recordings.models import ChannelStation, Collection, Recording, RecordingQuerySet, Station
from annotations.vocabulary.models import Label, Pod

Rows = TypeVar("Rows", bound=QuerySet[Any])


def recordings(visitor: Visitor | None) -> RecordingQuerySet:
    return Recording.objects.filter(deleted=False) if visitor is None else Recording.objects.visible_to(visitor)


def rows(of: Rows, visitor: Visitor | None) -> Rows:
    """Of any rows that belong to a recording, those that may be seen."""
    return of.filter(Exists(recordings(visitor).filter(pk=OuterRef("recording"))))


def calls(visitor: Visitor | None) -> CallQuerySet:
    """In any status: chain `annotated`, `proposed` or the like."""
    own = Exists(Box.objects.filter(call=OuterRef("pk"), author=_id(visitor)))
    # A call whose boxes were deleted, or drawn and undone, still tells where somebody was.
    others = Q(status__in=[CallStatus.BLINDED, CallStatus.GONE], recording__in=blinded_recordings()) & ~Q(own)
    return rows(Call.objects.filter(cursor__gte=0).exclude(others), visitor)


def boxes(visitor: Visitor | None) -> BoxQuerySet:
    """Deleted ones too, since they can be brought back: chain `present` to leave them out."""
    return rows(Box.objects.exclude(version=0).filter(Q(score__isnull=False) | unhidden(visitor)), visitor)


def blinded_recordings() -> Any:
    return ChangeCounter.objects.filter(blinded=True).values("recording")


def is_blinded(recording: Recording) -> bool:
    return bool(blinded_recordings().filter(recording=recording).exists())


def unsealed(of: Rows) -> Rows:
    """Of any rows that belong to a recording, those that no blind campaign concerns."""
    return of.exclude(recording__in=blinded_recordings())


def unhidden(visitor: Visitor | None, author: str = "author", recording: str = "recording") -> Q:
    """For people's work: it is the visitor's own, or its recording is not blinded."""
    return ~Q(**{f"{recording}__in": blinded_recordings()}) | Q(**{author: _id(visitor)})


def _id(visitor: Visitor | None) -> int:
    return (visitor and visitor.pk) or 0


def shared_with(collection: Collection | None) -> QuerySet[Collection]:
    """Everybody who sees a call sees its suggestions, so references come from public collections and from its own.

    Simulated ones serve only where their catalog applies, which is never for sound from outside the site.
    """
    shared = Q(private=False, simulated=False)
    if collection:
        shared |= Q(pk=collection.pk) | Q(private=False, clips_of__in=collection.applicable_catalogs())
    return Collection.objects.filter(shared)


def references(collection: Collection) -> CallQuerySet:
    """The verified calls that a collection's calls are compared with."""
    applicable = Call.objects.references().filter(label__catalog__in=collection.applicable_catalogs())
    return applicable.filter(recording__collection__in=shared_with(collection), recording__deleted=False)


def pods(visitor: Visitor) -> QuerySet[Pod]:
    """The catalogs' pods and any others on boxes in sight: a name typed in a private collection stays private."""
    in_catalog = Exists(Label.objects.visible_to(visitor).filter(pods=OuterRef("pk")))
    of_encounter = Exists(rows(unsealed(Attribution.objects.filter(pod=OuterRef("pk"))), visitor))
    return Pod.objects.filter(in_catalog | of_encounter | Exists(boxes(visitor).present().filter(pods=OuterRef("pk"))))


def stations(visitor: Visitor) -> QuerySet[Station]:
    return Station.objects.filter(Exists(rows(ChannelStation.objects.filter(station=OuterRef("pk")), visitor)))


def level_to_draw(collection: Collection) -> Level:
    return Level.EXPERT if collection.clips_of_id else Level.ANNOTATOR


def may_change(visitor: Visitor, author_id: int | None, status: str) -> bool:
    """A box, by its author and its status."""
    is_own = author_id == visitor.pk and status != Status.VERIFIED
    return level_of(visitor) >= (Level.ANNOTATOR if is_own else Level.EXPERT)


def may_remove(visitor: Visitor, remark: Remark) -> bool:
    return may_change(visitor, remark.author_id, "")
