from typing import Self, TypeVar

from django.db import models
from django.urls import reverse

from annotations.jobs.models import Job
from annotations.people.models import User, Visitor
from annotations.recordings.models import Collection
from annotations.vocabulary.models import Catalog

Kind = TypeVar("Kind", bound="Report")


class ReportQuerySet(models.QuerySet[Kind]):
    def visible_to(self, user: Visitor) -> Self:
        """A report shows calls and labels, so it takes the right to see every collection that it draws on."""
        hidden = Collection.objects.exclude(pk__in=Collection.objects.visible_to(user))
        return self.exclude(collections__in=hidden)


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
