from typing import Any

import django_filters as filters
from django import forms
from django.db.models import Max, Min
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema_field

from annotations.calls.models import Annotation, AnnotationQuerySet, Status
from annotations.people.models import User
from annotations.recordings.api import STORABLE_MOMENT
from annotations.recordings.models import Recording
from annotations.vocabulary.models import Label


@extend_schema_field(OpenApiTypes.INT)
class IntegerFilter(filters.NumberFilter):  # type: ignore[misc]
    field_class = forms.IntegerField

    def __init__(self, **options: Any) -> None:
        super().__init__(min_value=0, max_value=2**63 - 1, **options)


class AnnotationFilter(filters.FilterSet):  # type: ignore[misc]
    """The ways to pick annotations, shared by the API, the pages and the exports."""

    recording = IntegerFilter()
    collection: IntegerFilter | None = IntegerFilter(method="of_recordings")
    year = IntegerFilter(method="of_recordings")
    channel = IntegerFilter()
    label = filters.ModelChoiceFilter(queryset=Label.objects.all(), method="labelled", help_text="With its subtypes.")
    unlabelled = filters.BooleanFilter("label", "isnull")
    pod = filters.CharFilter("pods__name", "iexact")
    author = filters.CharFilter(method="by_author")
    status = filters.ChoiceFilter(choices=Status.choices)
    start = filters.NumberFilter("end_s", "gte", help_text="Those that reach this time or later.")
    end = filters.NumberFilter("start_s", "lte", help_text="Those that begin by this time.")
    changed_since = filters.IsoDateTimeFilter("updated_at", "gte", validators=STORABLE_MOMENT)

    class Meta:
        model = Annotation
        fields = ["unsure"]

    def labelled(self, annotations: AnnotationQuerySet, name: str, label: Label) -> AnnotationQuerySet:
        return annotations.labelled(label)

    def of_recordings(self, annotations: AnnotationQuerySet, name: str, value: int) -> AnnotationQuerySet:
        """The range of ids lets an index skip whatever was imported before these recordings."""
        recordings = Recording.objects.visible_to(self.request.user) if self.request else Recording.objects.all()
        ids = recordings.filter(**{name: value}).aggregate(first=Min("pk", default=0), last=Max("pk", default=0))
        within = annotations.filter(recording__gte=ids["first"], recording__lte=ids["last"])
        return within.filter(**{f"recording__{name}": value})

    def by_author(self, annotations: AnnotationQuerySet, name: str, username: str) -> AnnotationQuerySet:
        """Given the id, the planner knows how much this person has drawn, and never reads all to find none."""
        return annotations.filter(author__in=list(User.objects.filter(username__iexact=username)))
