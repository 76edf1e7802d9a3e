"""What follows from `visible_to`: the pods and stations on show, the references in use, and who may change a box."""

from django.db.models import Exists, OuterRef, Q, QuerySet, Subquery

from annotations.calls.choices import Status
from annotations.calls.models import Attribution, Box, Call, CallQuerySet, Remark
from annotations.people.models import Level, Visitor, level_of
from annotations.recordings.models import ChannelStation, Collection, Recording, Station
from annotations.vocabulary.models import Label, Pod


def shared_with(collection: Collection | None) -> QuerySet[Collection]:
    """The collections that a collection's references may come from: the public ones and itself.

    Everybody who sees a call sees its suggestions. Simulated collections serve only where their catalog applies, which
    is never for sound from outside the site.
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
    """The pods of the catalogs, boxes and encounters that a visitor may see. A name typed in private stays private."""
    in_catalog = Exists(Label.objects.visible_to(visitor).filter(pods=OuterRef("pk")))
    of_encounter = Exists(Attribution.objects.visible_to(visitor).filter(pod=OuterRef("pk")))
    return Pod.objects.filter(
        in_catalog | of_encounter | Exists(Box.objects.visible_to(visitor).present().filter(pods=OuterRef("pk")))
    )


def stations(visitor: Visitor) -> QuerySet[Station]:
    """The stations of the recordings that a visitor may see."""
    seen = Exists(Recording.objects.visible_to(visitor).filter(pk=OuterRef("recording")))
    # Given `Exists`, PostgreSQL joins every link to every recording, where the first one of each station will do.
    links = ChannelStation.objects.filter(seen, station=OuterRef("pk")).order_by()
    return Station.objects.alias(link=Subquery(links.values("pk")[:1])).filter(link__isnull=False)


def level_to_draw(collection: Collection) -> Level:
    return Level.EXPERT if collection.clips_of_id else Level.ANNOTATOR


def may_change(visitor: Visitor, author_id: int | None, status: str) -> bool:
    """Whether a visitor may change a box with this author and status."""
    is_own = author_id == visitor.pk and status != Status.VERIFIED
    return level_of(visitor) >= (Level.ANNOTATOR if is_own else Level.EXPERT)


def may_remove(visitor: Visitor, remark: Remark) -> bool:
    return may_change(visitor, remark.author_id, "")
