from collections.abc import Iterable
from typing import Self, TypeVar, cast

from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.db.models.functions import Coalesce
from django.urls import reverse

from analysis.subunits.results import HoldOut, Settings
from annotations.calls.models import Box, Call, CallQuerySet
from annotations.jobs.models import Job
from annotations.people.models import User, Visitor
from annotations.recordings.models import Collection
from annotations.vocabulary.models import Catalog, Pod

Kind = TypeVar("Kind", bound="Report")


def reported_calls(visitor: Visitor, box_ids: Iterable[int]) -> CallQuerySet:
    """The calls that a report names, each by the box that then stood for it, which outlasts joining and parting."""
    return Call.objects.visible_to(visitor).filter(
        pk__in=Box.objects.present().filter(pk__in=list(box_ids)).values("call")
    )


class ReportQuerySet(models.QuerySet[Kind]):
    def visible_to(self, user: Visitor) -> Self:
        """The reports all of whose collections this person may see, since a report shows calls and labels."""
        reports = self.filter(catalog__in=Catalog.objects.visible_to(user))
        return reports.exclude(collections__in=Collection.objects.hidden_from(user))


class StudyQuerySet(ReportQuerySet["Study"]):
    def visible_to(self, user: Visitor) -> Self:
        """The studies all of whose recordings this person may see, wherever they now are.

        A study holds copies of contours.
        """
        inputs = StudyInput.objects.filter(
            study=Coalesce(models.OuterRef("repeats"), models.OuterRef("pk"), output_field=models.BigIntegerField())
        )
        moved = inputs.filter(box__recording__collection__in=Collection.objects.hidden_from(user))
        return super().visible_to(user).exclude(models.Exists(moved))


class Report(models.Model):
    """A long computation on verified calls, kept with what went into it."""

    catalog = models.ForeignKey(Catalog, models.CASCADE, related_name="+")
    collections = models.ManyToManyField(Collection, related_name="+")
    author = models.ForeignKey(User, models.PROTECT, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)
    job = models.ForeignKey(Job, models.SET_NULL, null=True, blank=True, related_name="+")
    result = models.JSONField(null=True, blank=True)

    class Meta:
        abstract = True


class Evaluation(Report):
    """How well the matcher names the site's verified calls."""

    all_methods = models.BooleanField(default=False)

    objects = ReportQuerySet["Evaluation"].as_manager()

    def __str__(self) -> str:
        return f"Evaluation {self.pk}"

    def get_absolute_url(self) -> str:
        return reverse("evaluation", args=[self.pk])


class Study(Report):
    """Shapiro, Tyack and Seneff's subunit study. One that `repeats` another runs on that one's stored contours."""

    pod = models.ForeignKey(Pod, models.SET_NULL, null=True, blank=True, related_name="+")
    first_year = models.PositiveSmallIntegerField(null=True, blank=True, validators=[MaxValueValidator(9999)])
    last_year = models.PositiveSmallIntegerField(null=True, blank=True, validators=[MaxValueValidator(9999)])
    only_checked = models.BooleanField(default=False)
    variable_calls = models.BooleanField(default=False)
    other_catalog = models.ForeignKey(Catalog, models.CASCADE, null=True, blank=True, related_name="+")
    min_exemplars = models.PositiveSmallIntegerField(default=Settings.min_exemplars, validators=[MinValueValidator(2)])
    use_filter = models.BooleanField(default=Settings.use_filter)
    splits = models.PositiveSmallIntegerField(
        default=Settings.splits, validators=[MinValueValidator(2), MaxValueValidator(1000)]
    )
    seed = models.PositiveIntegerField(default=Settings.seed, validators=[MaxValueValidator(2**31 - 1)])
    hold_out = models.CharField(
        max_length=5,
        default=Settings.hold_out,
        choices=[("days", "Whole days, where they are known"), ("calls", "Single calls, as in the paper")],
    )
    repeats = models.ForeignKey("self", models.CASCADE, null=True, blank=True, related_name="+")
    passed_over = models.JSONField(null=True, blank=True, help_text="Chosen calls that gave no input, once all are in.")
    model = models.JSONField(null=True, blank=True, help_text="What gives the second opinion.")

    objects = StudyQuerySet.as_manager()

    class Meta:
        verbose_name_plural = "studies"

    def __str__(self) -> str:
        return f"Study {self.pk}"

    def get_absolute_url(self) -> str:
        return reverse("study", args=[self.pk])

    @property
    def settings(self) -> Settings:
        return Settings(self.min_exemplars, self.use_filter, self.splits, self.seed, cast(HoldOut, self.hold_out))

    @property
    def original(self) -> "Study":
        """The study that holds this one's inputs."""
        return self.repeats or self


class StudyInput(models.Model):
    """A call as it was when a study took it. Times are the recording's."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="inputs", db_index=False)
    box = models.ForeignKey(Box, models.CASCADE, related_name="+")
    label = models.CharField(max_length=200, help_text="The call's type or, for another call, its set.")
    is_other = models.BooleanField()
    day = models.CharField(max_length=120, blank=True)
    low = models.JSONField()
    high = models.JSONField()
    subunits = models.JSONField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "box"], name="one_input_per_call")]

    def __str__(self) -> str:
        return f"call {self.box_id} in study {self.study_id}"
