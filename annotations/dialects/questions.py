"""What a researcher asks, in values that a job can store, and the calls that it is about."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

from django.db import models
from django.db.models import Exists, F, Q

from annotations.calls.choices import CallStatus
from annotations.calls.filters import CallFilter
from annotations.calls.models import Call, CallQuerySet
from annotations.core.errors import Refused
from annotations.people.models import Visitor
from annotations.presence.encounters.succession import in_batches
from annotations.recordings.models import Collection, Recording, RecordingQuerySet
from annotations.vocabulary.models import Catalog, Label

RECORDINGS_AT_ONCE = 500


class Topic(models.TextChoices):
    COMPARISON = "comparison"
    REPERTOIRES = "repertoires"
    SEQUENCES = "sequences"


class GroupBy(models.TextChoices):
    POD = "pod", "Pod"
    YEAR = "year", "Year"
    STATION = "station", "Station"
    ENCOUNTER = "encounter", "Encounter"


class TypedBy(models.TextChoices):
    PEOPLE = "people", "People’s"
    MACHINE = "machine", "The machine’s"
    BOTH = "both", "People’s, or else the machine’s"


GROUPINGS = {Topic.COMPARISON: GroupBy.choices[:3], Topic.REPERTOIRES: GroupBy.choices}


@dataclass(frozen=True)
class Question:
    topic: str
    collections: list[int]
    """Those that may be read. With blinded recordings left out for everybody, this is all that rights come to."""
    filters: dict[str, Any] = field(default_factory=dict)
    """`CallFilter`'s. A comparison is of its `label`."""
    catalog: int | None = None
    by: str = GroupBy.POD
    types: str = TypedBy.PEOPLE
    within_s: float | None = None
    """The longest gap at which one call still follows another."""

    @classmethod
    def asked_by(
        cls, visitor: Visitor | None, topic: str, catalog: Catalog | None, filters: Mapping[str, Any], **options: Any
    ) -> Self:
        """A question about the collections that a visitor sees.

        Simulated sound is mixed with no real sound. It is used for a simulated catalog, where a filter names it, and
        on a site that has no other.
        """
        asked = CallFilter(filters).conditions
        if visitor is not None and "label" in asked and asked["label"] not in Label.objects.visible_to(visitor):
            raise Refused("label: There is no such label.")
        collections = Collection.objects.all() if visitor is None else Collection.objects.visible_to(visitor)
        real = Recording.objects.visible_to(visitor).in_archive().filter(collection__simulated=False)
        if not (asked.keys() & {"collection", "recording"} or (catalog and catalog.simulated)):
            collections = collections.filter(Q(simulated=False) | ~Q(Exists(real)))
        ids = sorted(collections.values_list("pk", flat=True))
        return cls(topic, ids, {name: str(filters[name]) for name in asked}, catalog.pk if catalog else None, **options)

    @cached_property
    def _filter(self) -> CallFilter:
        return CallFilter(self.filters)

    @property
    def label(self) -> Label | None:
        return self._filter.conditions.get("label")

    @cached_property
    def places(self) -> RecordingQuerySet:
        """The recordings that the question and its filters allow."""
        return self._filter.recordings(Recording.objects.visible_to(None).filter(collection__in=self.collections))

    @cached_property
    def calls(self) -> CallQuerySet:
        """The calls that are asked about.

        Twins come once, unless a channel is asked for. Outside a comparison `label` picks results and not calls.
        """
        calls = Call.objects.visible_to(None).not_blinded().filter(recording__in=self.places)
        calls = calls if "channel" in self._filter.conditions else calls.without_twins()
        if self.topic == Topic.COMPARISON:
            verified = self._filter.pick(calls.verified().filter(unsure=False))
            # A catalog's clips were chosen as typical, and may be copies of the archive's calls, so the two never mix.
            return verified.in_archive() if verified.in_archive().exists() else verified
        typed = Q(label__catalog__isnull=False, status__in=[CallStatus.UNVERIFIED, CallStatus.VERIFIED], unsure=False)
        calls = calls.filter(typed) if self.types == TypedBy.PEOPLE else calls.counted()
        calls = calls.filter(label__catalog=self.catalog) if self.types == TypedBy.PEOPLE and self.catalog else calls
        return self._filter.pick(calls.in_archive().of_orcas(), without=["label"])

    def batches(self) -> Iterator[tuple[list[Recording], CallQuerySet, float]]:
        """The recordings that hold its calls, some at a time, with those calls and the share that came before."""
        holding = Recording.objects.filter(pk__in=self.calls.values("recording")).with_start()
        ids = list(holding.order_by("collection", F("first_start"), "pk").values_list("pk", flat=True))
        for first in range(0, len(ids), RECORDINGS_AT_ONCE):
            some = ids[first : first + RECORDINGS_AT_ONCE]
            loaded = Recording.objects.select_related("collection").with_segments().in_bulk(some)
            for batch in in_batches(loaded[pk] for pk in some if pk in loaded):
                yield batch, self.calls.filter(recording__in=batch), first / len(ids)
