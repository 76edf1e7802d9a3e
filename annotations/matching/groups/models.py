import uuid
from typing import Self

from django.db import models
from django.db.models import Q
from django.utils import timezone

from annotations.calls.choices import CallStatus
from annotations.calls.models import Box, Call, OnRecordingQuerySet
from annotations.jobs.models import Job
from annotations.people.models import User, Visitor
from annotations.recordings.models import Collection, Recording
from annotations.vocabulary.models import Label

MAP_SIDE = 10_000
"""Places on the map are whole numbers up to this, which keeps a large map small to send."""


class Clustering(models.Model):
    """How a collection's calls were last sorted. Its row is the lock that changes to its groups take in turn."""

    collection = models.OneToOneField(Collection, models.CASCADE, primary_key=True, related_name="clustering")
    first_day = models.DateField(null=True, blank=True)
    last_day = models.DateField(null=True, blank=True)
    job = models.ForeignKey(Job, models.SET_NULL, null=True, blank=True, related_name="+")
    last_call = models.BigIntegerField(default=0, help_text="Calls with higher ids are yet to be offered to groups.")

    class Meta:
        db_table = "groups_sorting"

    def __str__(self) -> str:
        return f"clustering of collection {self.pk}"

    @classmethod
    def lock(cls, pk: int) -> "Clustering":
        return cls.objects.select_for_update().get(pk=pk)


class Group(models.Model):
    """Calls that sound alike. Sorting again replaces those that have no label."""

    uuid = models.UUIDField(default=uuid.uuid4, unique=True)
    clustering = models.ForeignKey(Clustering, models.CASCADE, related_name="groups", db_column="sorting_id")
    number = models.PositiveIntegerField()
    loose = models.BooleanField(default=False, help_text="It holds the calls that are like no other.")
    offered_for = models.ForeignKey("self", models.SET_NULL, null=True, blank=True, related_name="+")
    split_job = models.ForeignKey(Job, models.SET_NULL, null=True, blank=True, related_name="+")
    label = models.ForeignKey(Label, models.PROTECT, null=True, blank=True, related_name="+")
    no_call = models.BooleanField(default=False, help_text='Named "not a call". Its label is then "background".')
    checked = models.PositiveIntegerField(default=0, help_text="The random calls that an expert has looked at.")
    wrong = models.PositiveIntegerField(default=0, help_text="The strays among those.")
    version = models.BigIntegerField(default=0, help_text="The id of the last decision on it.")

    def __str__(self) -> str:
        return f"Group {self.number}"

    @property
    def name(self) -> str:
        return "not a call" if self.no_call else self.label.name if self.label else ""


class MemberQuerySet(OnRecordingQuerySet["Member"]):
    def listed_for(self, visitor: Visitor | None) -> Self:
        """Those that a group shows a visitor: twins once, and no call that is gone unless an expert has seen it."""
        return self.filter(twin_of=None).exclude(call__status=CallStatus.GONE, shown=False).visible_to(visitor)

    def with_twins(self, calls: list[int]) -> Self:
        return self.filter(Q(call__in=calls) | Q(twin_of__in=calls))


class Member(models.Model):
    """A call's place in a group, and the label that it has from there, which is a machine's."""

    call = models.OneToOneField(Call, models.CASCADE, primary_key=True, related_name="member")
    recording = models.ForeignKey(Recording, models.CASCADE, related_name="+")
    group = models.ForeignKey(Group, models.CASCADE, related_name="members")
    twin_of = models.BigIntegerField(null=True, blank=True, help_text="The member that is shown in its stead.")
    typicality = models.FloatField(default=0)
    lot = models.FloatField(default=0, help_text="Random. Samples are drawn in its order.")
    x = models.PositiveSmallIntegerField(null=True, blank=True, help_text="Null if it is from an earlier map.")
    y = models.PositiveSmallIntegerField(null=True, blank=True)
    dropped = models.BooleanField(default=False)
    shown = models.BooleanField(default=False, help_text="An expert saw it while naming the group.")
    label = models.ForeignKey(Label, models.SET_NULL, null=True, blank=True, related_name="+")
    spread = models.ForeignKey(
        Label, models.SET_NULL, null=True, blank=True, related_name="+", help_text="The label that its call last got."
    )

    objects = MemberQuerySet.as_manager()

    def __str__(self) -> str:
        return f"call {self.pk} in group {self.group_id}"


class OwnLabel(models.Model):
    """What a detector itself said of a box that now bears a group's label."""

    box = models.OneToOneField(Box, models.CASCADE, primary_key=True, related_name="own_label")
    label = models.ForeignKey(Label, models.PROTECT, null=True, blank=True, related_name="+")

    def __str__(self) -> str:
        return f"own label of box {self.pk}"


class Step(models.TextChoices):
    DROP = "drop"
    KEEP = "keep"
    SPLIT = "split"
    MERGE = "merge"
    NAME = "name"
    UNDO = "undo"


class Decision(models.Model):
    """What an expert did to a group, with what it takes to undo that."""

    change_id = models.UUIDField(unique=True, help_text="Made by the sender, so a change sent twice is stored once.")
    group = models.ForeignKey(Group, models.CASCADE, related_name="decisions")
    other = models.ForeignKey(
        Group, models.SET_NULL, null=True, blank=True, related_name="+", help_text="What it was split or merged into."
    )
    step = models.CharField(max_length=10, choices=Step.choices)
    editor = models.ForeignKey(User, models.PROTECT, related_name="+")
    at = models.DateTimeField(default=timezone.now)
    undone = models.BooleanField(default=False)
    former_label = models.ForeignKey(Label, models.SET_NULL, null=True, blank=True, related_name="+")
    before = models.JSONField(default=dict)
    left = models.PositiveIntegerField(default=0, help_text="Calls left alone, since somebody had worked on them.")

    def __str__(self) -> str:
        return f"{self.step} {self.group}"
