"""Calls, the boxes that they are read from, and those that a catalog displays."""

import uuid
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from typing import Any, NamedTuple, Self

from django.db import models
from django.db.models import Case, Exists, F, OuterRef, Q, Value, When
from django.utils import timezone

from annotations.calls.bounded import Bounded
from annotations.calls.choices import (
    DEFAULT_THRESHOLD,
    LABELLED_BY_PEOPLE,
    LONGEST_CALL_S,
    OWN_DETECTOR,
    SHORTEST_CALL_S,
    CallStatus,
    Kind,
    Status,
)
from annotations.calls.models.visibility import OnRecordingQuerySet, id_of
from annotations.core.addresses import address_of
from annotations.core.prepared import prepared
from annotations.people.models import User, Visitor
from annotations.recordings.models import Recording
from annotations.vocabulary.models import LONGEST_LABEL_NAME, Catalog, Label, Pod
from annotations.vocabulary.species import ORCA, UNKNOWN

LONGEST_NOTE = 5000


class Cutoff(NamedTuple):
    """One detector's boxes from some score up, which an expert counts in place of every detector's likely ones."""

    source: str
    score: float


def is_orca_call(path: str = "", cutoff: Cutoff | None = None) -> Q:
    """The one rule of what counts as an orca's call: a person's orca label or, without a label, a likely orca score.

    A box with no label says only that somebody marked a sound. `path` leads to the call, as `call__` does.
    """

    def where(**lookups: Any) -> Q:
        return Q(**{f"{path}{lookup}": value for lookup, value in lookups.items()})

    by_people = where(status__in=LABELLED_BY_PEOPLE)
    undecided = where(status=CallStatus.PROPOSED) | (by_people & where(label=None))
    likely = Q(Exists(Box.objects.likely_orcas(cutoff).filter(call=OuterRef(f"{path}pk"))))
    # The call's score is what answers have left of it. A cutoff counts what was validated: the detector's own.
    if cutoff is None:
        likely = where(score__gte=DEFAULT_THRESHOLD) & likely
    return (by_people & where(label__in=Label.objects.of_orcas())) | (undecided & likely)


class CallQuerySet(OnRecordingQuerySet["Call"]):
    def visible_to(self, visitor: Visitor | None) -> Self:
        """The calls that a visitor may see, in any status: chain `annotated`, `proposed` or the like."""
        return super().visible_to(visitor).without_staged()

    def _left_by_blinding(self, visitor: Visitor | None) -> Q:
        """The detector's calls, and those that the visitor has boxed."""
        own = Exists(Box.objects.filter(call=OuterRef("pk"), author=id_of(visitor)))
        # A call whose boxes were deleted, or drawn and undone, still tells where somebody was.
        return ~(Q(status__in=[CallStatus.BLINDED, CallStatus.GONE]) & self._on_blinded_recording() & ~Q(own))

    def in_archive(self) -> Self:
        return self.filter(recording__collection__clips_of=None)

    def without_staged(self) -> Self:
        """Leave out those of imports that have not finished."""
        return self.exclude(status=CallStatus.STAGED)

    def without_twins(self) -> Self:
        """One of each set of twins."""
        return self.filter(twin_of=None)

    def annotated(self) -> Self:
        """Those that people have boxed and no expert has rejected."""
        return self.filter(status__in=LABELLED_BY_PEOPLE)

    def proposed(self) -> Self:
        """The detector's likely calls on which nobody has decided."""
        return self.filter(status=CallStatus.PROPOSED, score__gte=DEFAULT_THRESHOLD)

    def lowered(self) -> Self:
        """Undecided calls that the detector finds likely, and that answers on similar sounds took out of the count."""
        boxes = Box.objects.present().filter(learned_score__isnull=False, score__gte=DEFAULT_THRESHOLD)
        return self.filter(pk__in=boxes.values("call"), status=CallStatus.PROPOSED, score__lt=DEFAULT_THRESHOLD)

    def counted(self) -> Self:
        """Annotated and proposed calls: every sound that somebody or something says is there, and none turned down."""
        likely = Q(status=CallStatus.PROPOSED, score__gte=DEFAULT_THRESHOLD)
        return self.filter(Q(status__in=LABELLED_BY_PEOPLE) | likely)

    def of_orcas(self, cutoff: Cutoff | None = None) -> Self:
        """Those that count as an orca's, by `is_orca_call`."""
        return self.filter(is_orca_call(cutoff=cutoff))

    def with_species(self, cutoff: Cutoff | None = None) -> Self:
        """Those that count as some animal's, each with its `species`. For any but an orca that takes a label."""
        other = Q(label__in=Label.objects.exclude(species__in=["", ORCA]))
        other &= Q(status__in=LABELLED_BY_PEOPLE) | Q(status=CallStatus.PROPOSED, score__gte=DEFAULT_THRESHOLD)
        species = Case(When(other, then="label__species"), default=Value(ORCA))
        return self.filter(other | is_orca_call(cutoff=cutoff)).annotate(species=species)

    def of_orcas_or_unlabelled(self) -> Self:
        """Those worth a call type's suggestion: orcas' calls, and people's boxes that may turn out to be."""
        return self.filter(is_orca_call() | Q(status__in=LABELLED_BY_PEOPLE, label=None))

    def unidentified(self) -> Self:
        """Sounds that people have marked without saying what made them."""
        return self.annotated().filter(Q(label=None) | Q(label__in=Label.objects.filter(catalog=None, name=UNKNOWN)))

    def verified(self) -> Self:
        return self.filter(status=CallStatus.VERIFIED)

    def references(self) -> Self:
        """Verified, sure calls of one call type."""
        return self.verified().without_twins().filter(unsure=False, label__catalog__isnull=False)

    def exemplars(self, catalogs: Iterable[Catalog], shown: list[int] | None = None) -> Self:
        """The calls that some catalogs display, in their order. A prepared query passes `ids_on_show()` as `shown`."""
        calls = self.on_show() if shown is None else self.filter(pk__in=shown)
        return calls.filter(label__catalog__in=catalogs).order_by("label__catalog", "label__key", "pk")

    def on_show(self) -> Self:
        """The calls that a catalog displays.

        The few ids are read first. Given them as one more of many joins, PostgreSQL would start from all calls.
        """
        return self.filter(pk__in=ids_on_show())

    def labelled(self, label: Label) -> Self:
        return self.filter(label__in=label.with_subtypes())

    def overlapping(self, start_s: float, end_s: float) -> Self:
        return self.filter(start_s__lt=end_s, end_s__gt=start_s)

    def analysable(self) -> Self:
        return self.filter(end_s__range=(F("start_s") + SHORTEST_CALL_S, F("start_s") + LONGEST_CALL_S))

    def with_sound(self) -> Self:
        return self.select_related("recording__collection", "recording__storage", "label")

    def for_display(self) -> Self:
        shown = self.select_related("recording", "label", "lead__author")
        return shown.prefetch_related("lead__pods", "recording__segments")


class Call(Bounded):
    """One sound in the water. All of it is read from its boxes, by `annotations.calls.assignment.call_summary`."""

    recording = models.ForeignKey(Recording, models.CASCADE, related_name="calls", db_index=False)
    lead = models.ForeignKey(
        "Box",
        models.DO_NOTHING,
        to_field="uuid",
        related_name="+",
        db_constraint=False,
        db_index=False,
        help_text="The box whose bounds and label stand. Its id is the call's address.",
    )
    label = models.ForeignKey(Label, models.PROTECT, null=True, blank=True, related_name="calls", db_index=False)
    unsure = models.BooleanField(default=False)
    status = models.CharField(max_length=10, choices=CallStatus.choices, default=CallStatus.GONE)
    score = models.FloatField(null=True, blank=True, help_text="The best that a detector gave it.")
    twin_of = models.UUIDField(null=True, blank=True, help_text="The address of the same sound on another channel.")
    key = models.CharField(max_length=24, help_text="The sound_key of its bounds.")
    cursor = models.BigIntegerField(default=0, help_text="The recording's count of changes at this one's last.")

    objects = CallQuerySet.as_manager()

    class Meta:
        indexes = [
            models.Index(fields=["recording", "start_s"]),
            models.Index(fields=["recording", "cursor"]),
            models.Index(fields=["label", "status", "id"], condition=Q(label__isnull=False), name="calls_by_label"),
            models.Index(fields=["status", "id"]),
            models.Index(
                fields=["-recording", "id", "label", "status"],
                condition=Q(status__in=LABELLED_BY_PEOPLE, twin_of=None),
                name="annotated_calls",
            ),
            models.Index(fields=["twin_of"], condition=Q(twin_of__isnull=False), name="twins"),
        ]

    def __str__(self) -> str:
        return f"{self.label or 'unlabelled'} at {self.start_s:.2f} s"

    def get_absolute_url(self) -> str:
        return page_of(self.recording_id, self.lead_id, self.status not in Status.values)

    @property
    def is_proposed(self) -> bool:
        return self.status == CallStatus.PROPOSED and (self.score or 0) >= DEFAULT_THRESHOLD

    @property
    def verified_type_id(self) -> int | None:
        """The call type that an expert is sure of."""
        if self.status != CallStatus.VERIFIED or self.unsure or not self.label or not self.label.catalog_id:
            return None
        return self.label.call_type_id

    @property
    def reference_type_id(self) -> int | None:
        """The call type that this is a reference for, if it is one of `references()`."""
        return None if self.twin_of else self.verified_type_id


def page_of(recording_id: int, box: uuid.UUID, is_proposal: bool) -> str:
    return f"{address_of('annotator', recording_id)}?{'proposal' if is_proposal else 'call'}={box}"


class BoxQuerySet(OnRecordingQuerySet["Box"]):
    author_field = "author"

    def visible_to(self, visitor: Visitor | None) -> Self:
        """The boxes that a visitor may see, with the deleted ones: chain `present` to leave those out."""
        return super().visible_to(visitor).without_staged()

    def _left_by_blinding(self, visitor: Visitor | None) -> Q:
        """The detector's boxes, and the visitor's own."""
        return Q(score__isnull=False) | super()._left_by_blinding(visitor)

    def without_staged(self) -> Self:
        """Leave out those of imports that have not finished. They are marked as deleted, so `present` does too."""
        return self.exclude(kind=Kind.STAGED)

    def present(self) -> Self:
        return self.filter(deleted=False)

    def annotations(self) -> Self:
        """People's boxes, drawn or imported."""
        return self.filter(score=None)

    def proposals(self) -> Self:
        """The detectors' boxes."""
        return self.filter(score__isnull=False)

    def likely_orcas(self, cutoff: Cutoff | None = None) -> Self:
        """The detectors' boxes with a likely score for an orca. With no label, a score is for an orca."""
        own, for_an_orca = Q(source=OWN_DETECTOR), Q(label=None) | Q(label__in=Label.objects.of_orcas())
        trusted = self.present().exclude(own & Q(recording__scan__obsolete=True))
        if cutoff is None:
            return trusted.filter(for_an_orca, score__gte=DEFAULT_THRESHOLD)
        # Under the usual threshold Orchive's label is only a guess at another sound, which a lower one overrules.
        guessed = own & Q(score__lt=DEFAULT_THRESHOLD)
        return trusted.filter(for_an_orca | guessed, source=cutoff.source, score__gte=cutoff.score)

    def in_archive(self) -> Self:
        return self.filter(recording__collection__clips_of=None)

    def for_display(self) -> Self:
        return self.select_related("recording", "label", "author", "call").prefetch_related("pods")


class Box(Bounded):
    """One source's claim about a call. Change one only through `annotations.calls.saving.box_changes`."""

    uuid = models.UUIDField(default=uuid.uuid4, unique=True)
    recording = models.ForeignKey(Recording, models.PROTECT, related_name="boxes")
    call = models.ForeignKey(Call, models.CASCADE, related_name="boxes")
    kind = models.CharField(max_length=10, choices=Kind.choices, default=Kind.DRAWN)
    source = models.CharField(max_length=40, help_text="Shared by the boxes of one person, detector or import.")
    pin = models.UUIDField(
        null=True,
        blank=True,
        help_text="An expert's word: boxes with one pin are one call, and with two never.",
    )
    label = models.ForeignKey(Label, models.PROTECT, null=True, blank=True, related_name="boxes", db_index=False)
    unsure = models.BooleanField(default=False)
    pods = models.ManyToManyField(Pod, blank=True, related_name="boxes")
    note = models.TextField(blank=True, max_length=LONGEST_NOTE)
    field_values = models.JSONField(default=dict, db_default={}, blank=True, help_text="By each LabField's key.")
    author = models.ForeignKey(User, models.PROTECT, null=True, blank=True, related_name="boxes", db_index=False)
    status = models.CharField(max_length=10, choices=Status.choices, default=Status.UNVERIFIED)
    judged_at = models.DateTimeField(null=True, blank=True)
    score = models.FloatField(null=True, blank=True, help_text="From 0 to 1. Only a detector's box has one.")
    scored_by = models.BigIntegerField(null=True, blank=True, help_text="The trained model, if it was one.")
    learned_score = models.FloatField(null=True, blank=True, help_text="If people's answers have lowered its score.")
    lowered_by = models.UUIDField(null=True, blank=True, help_text="The address of the turned-down call most like it.")
    deleted = models.BooleanField(default=False)
    version = models.PositiveIntegerField(default=1)
    created_at = models.DateTimeField(default=timezone.now)
    updated_at = models.DateTimeField(default=timezone.now)

    objects = BoxQuerySet.as_manager()

    class Meta:
        verbose_name_plural = "boxes"
        indexes = [
            models.Index(fields=["label", "id"], condition=Q(label__isnull=False), name="boxes_by_label"),
            models.Index(fields=["author", "id"], condition=Q(author__isnull=False), name="boxes_by_author"),
            models.Index(fields=["recording"], condition=Q(deleted=False, score=None), name="annotations_by_recording"),
            models.Index(fields=["call"], condition=Q(learned_score__isnull=False), name="lowered_boxes"),
            # Lists run in the order of id. This lets them pass over most rows without reading them.
            models.Index(
                fields=["id", "recording", "status", "updated_at", "start_s", "end_s", "channel"],
                condition=Q(deleted=False, score=None),
                name="annotations_in_list_order",
            ),
        ]
        constraints = [
            models.CheckConstraint(condition=Q(start_s__gte=0, end_s__gte=F("start_s")), name="ends_after_it_starts")
        ]

    def __str__(self) -> str:
        return f"{self.label or 'unlabelled'} at {self.start_s:.2f} s"

    def get_absolute_url(self) -> str:
        return page_of(self.recording_id, self.uuid, self.kind == Kind.DETECTED)

    @property
    def standing_score(self) -> float | None:
        """A detector's score, as people's answers have left it."""
        return self.score if self.score is None or self.learned_score is None else min(self.score, self.learned_score)

    @cached_property
    def pod_names(self) -> list[str]:
        return [pod.name for pod in self.pods.all()]


def load_pod_names(boxes: Iterable[Box]) -> None:
    """Read `pod_names` for some boxes in one query. Prefetching `pods` would build a QuerySet for each."""
    boxes, names = list(boxes), defaultdict(list)
    for pk, name in _pod_names([box.pk for box in boxes]):
        names[pk].append(name)
    for box in boxes:
        box.pod_names = names[box.pk]


@prepared
def _pod_names(ids: list[int]) -> models.QuerySet[Any, tuple[int, str]]:
    return Box.pods.through.objects.filter(box__in=ids).order_by("pod__name").values_list("box", "pod__name")


class ExemplarQuerySet(models.QuerySet["Exemplar"]):
    def on_show(self) -> Self:
        """The exemplars whose box is verified, and whose call stands as it was chosen: sure, and with this label."""
        verified = self.filter(shown=True, box__status=Status.VERIFIED, box__deleted=False)
        return verified.filter(label=F("box__call__label"), box__call__unsure=False, box__call__status=Status.VERIFIED)


class Exemplar(models.Model):
    """Marks a verified call for its label's catalog to display."""

    box = models.OneToOneField(Box, models.CASCADE, primary_key=True, related_name="exemplar")
    label = models.ForeignKey(Label, models.SET_NULL, null=True, related_name="+", help_text="What it was chosen as.")
    group = models.CharField(
        max_length=100, blank=True, help_text="Shared by clips from one day, which are never scored against each other."
    )
    shown = models.BooleanField(default=True, help_text="One that is withdrawn keeps its row, and so its group.")
    chosen_by = models.ForeignKey(User, models.PROTECT, null=True, blank=True, related_name="+")
    chosen_at = models.DateTimeField(default=timezone.now)

    objects = ExemplarQuerySet.as_manager()

    def __str__(self) -> str:
        return f"exemplar {self.pk}"


@prepared
def ids_on_show() -> models.QuerySet[Exemplar, int]:
    """The ids of the calls that catalogs display."""
    return Exemplar.objects.on_show().values_list("box__call", flat=True)


class AttributionQuerySet(OnRecordingQuerySet["Attribution"]):
    """Attributions, which nobody sees on a blinded recording."""


class Attribution(models.Model):
    """The pod and ecotype that an expert gave an encounter. The orca calls that start here inherit them."""

    derived = True

    encounter = models.BigIntegerField(db_index=True)
    recording = models.ForeignKey(Recording, models.CASCADE, related_name="attributions")
    channel = models.PositiveSmallIntegerField()
    start_s = models.FloatField()
    end_s = models.FloatField()
    pod = models.ForeignKey(Pod, models.CASCADE, null=True, blank=True, related_name="+")
    ecotype = models.CharField(max_length=LONGEST_LABEL_NAME, blank=True)

    objects = AttributionQuerySet.as_manager()

    def __str__(self) -> str:
        return f"{self.pod or self.ecotype} from {self.start_s:.1f} s"
