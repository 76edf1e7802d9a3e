"""Which references a call may be matched against."""

from dataclasses import dataclass

from django.db.models import Q, QuerySet

from annotations.calls import visibility
from annotations.core.digests import digest
from annotations.matching.models import IndexCounter
from annotations.recordings.models import Collection, Recording
from annotations.vocabulary.models import Catalog, Label

# Raise it when the same features are ranked in another way: predictions are renewed, and nothing is described again.
RANKING_VERSION = 2


@dataclass(frozen=True)
class Scope:
    """The call types and collections whose references a call may be matched against."""

    types: list[int]
    collections: list[int]
    deleted_recordings: list[int]
    references_changed: int

    @property
    def stamp(self) -> str:
        """A digest that changes whenever a ranking within this scope could."""
        return digest(self, RANKING_VERSION)


def scope_for(collection: Collection, pod: str = "") -> Scope:
    return _scope(collection.applicable_catalogs(), visibility.shared_with(collection), pod)


def scope_for_files() -> Scope:
    """The scope for sound from outside the site: every real, published catalog and real, public collection."""
    return _scope(Catalog.objects.filter(simulated=False, private=False), visibility.shared_with(None))


def _scope(catalogs: QuerySet[Catalog], collections: QuerySet[Collection], pod: str = "") -> Scope:
    types = Label.objects.call_types().filter(catalog__in=catalogs)
    if pod:
        types = types.filter(Q(pods__name=pod) | Q(subtypes__pods__name=pod))
    picked = (types.distinct(), collections, Recording.objects.filter(deleted=True))
    type_ids, collection_ids, deleted = (list(rows.order_by("pk").values_list("pk", flat=True)) for rows in picked)
    return Scope(type_ids, collection_ids, deleted, IndexCounter.read().references_changed)
