from decimal import Decimal

import django_filters as filters
from django.db.models import Max, Min

from annotations.calls.models import Annotation, AnnotationQuerySet, Status
from annotations.people.models import User
from annotations.recordings.models import Recording
from annotations.vocabulary.models import Label


class AnnotationFilter(filters.FilterSet):  # type: ignore[misc]
    """The ways to pick annotations, shared by the API, the pages and the exports."""

    recording = filters.NumberFilter()
    collection = filters.NumberFilter(method="of_recordings")
    year = filters.NumberFilter(method="of_recordings")
    channel = filters.NumberFilter()
    label = filters.ModelChoiceFilter(queryset=Label.objects.all(), method="labelled", help_text="With its subtypes.")
    unlabelled = filters.BooleanFilter("label", "isnull")
    pod = filters.CharFilter("pods__name", "iexact")
    author = filters.CharFilter(method="by_author")
    status = filters.ChoiceFilter(choices=Status.choices)
    start = filters.NumberFilter("end_s", "gte", help_text="Those that reach this time or later.")
    end = filters.NumberFilter("start_s", "lte", help_text="Those that begin by this time.")
    changed_since = filters.IsoDateTimeFilter("updated_at", "gte")

    class Meta:
        model = Annotation
        fields = ["unsure"]

    def labelled(self, annotations: AnnotationQuerySet, name: str, label: Label) -> AnnotationQuerySet:
        return annotations.labelled(label)

    def of_recordings(self, annotations: AnnotationQuerySet, name: str, value: Decimal) -> AnnotationQuerySet:
        """The range of ids lets an index skip whatever was imported before these recordings."""
        ids = Recording.objects.filter(**{name: value}).aggregate(first=Min("pk", default=0), last=Max("pk", default=0))
        within = annotations.filter(recording__gte=ids["first"], recording__lte=ids["last"])
        return within.filter(**{f"recording__{name}": value})

    def by_author(self, annotations: AnnotationQuerySet, name: str, username: str) -> AnnotationQuerySet:
        """Given the id, the planner knows how much this person has drawn, and never reads all to find none."""
        return annotations.filter(author__in=list(User.objects.filter(username__iexact=username)))
