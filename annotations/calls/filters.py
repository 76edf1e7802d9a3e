from typing import Any

import django_filters as filters
from django import forms
from django.db.models import Max, Min, Q, QuerySet
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema_field

from annotations.calls import lab_fields
from annotations.calls.choices import Status
from annotations.calls.inheritance import inherits_pod, of_ecotype
from annotations.calls.models import Box, Call
from annotations.core.errors import Refused
from annotations.people.models import User
from annotations.recordings.api import STORABLE_MOMENT
from annotations.recordings.models import Recording
from annotations.vocabulary.models import Label
from annotations.vocabulary.pods import pod_to_find


@extend_schema_field(OpenApiTypes.INT)
class IntegerFilter(filters.NumberFilter):  # type: ignore[misc]
    field_class = forms.IntegerField

    def __init__(self, **options: Any) -> None:
        super().__init__(min_value=0, max_value=2**63 - 1, **options)


def check_conditions(text: str) -> None:
    try:
        lab_fields.matching(text)
    except Refused as error:
        raise forms.ValidationError(str(error)) from error


class AnnotationFilter(filters.FilterSet):  # type: ignore[misc]
    """The ways to pick boxes, shared by the API and the exports."""

    recording = IntegerFilter()
    collection: IntegerFilter | None = IntegerFilter(method="of_recordings")
    year = IntegerFilter(method="of_recordings")
    channel = IntegerFilter()
    label = filters.ModelChoiceFilter(queryset=Label.objects.all(), method="labelled", help_text="With its subtypes.")
    unlabelled = filters.BooleanFilter("label", "isnull")
    pod = filters.CharFilter(method="of_pod", help_text="Named on a box, or confirmed for its encounter.")
    species = filters.CharFilter("label__species", "iexact")
    ecotype = filters.CharFilter(method="by_ecotype", help_text="Its encounter's, or else its label's.")
    field = filters.CharFilter(method="by_fields", validators=[check_conditions], help_text=lab_fields.FILTER_HELP)
    author = filters.CharFilter(method="by_author")
    status = filters.ChoiceFilter(choices=Status.choices)
    start = filters.NumberFilter("end_s", "gte", help_text="Those that reach this time or later.")
    end = filters.NumberFilter("start_s", "lte", help_text="Those that begin by this time.")
    changed_since = filters.IsoDateTimeFilter("updated_at", "gte", validators=STORABLE_MOMENT)

    class Meta:
        model = Box
        fields = ["unsure"]

    def labelled(self, rows: QuerySet[Any], name: str, label: Label) -> QuerySet[Any]:
        return rows.filter(label__in=label.with_subtypes())

    def of_pod(self, boxes: QuerySet[Any], name: str, pod: str) -> QuerySet[Any]:
        pod = pod_to_find(pod)
        named = Box.pods.through.objects.filter(pod__name__iexact=pod).values("box")
        return boxes.filter(Q(pk__in=named) | inherits_pod(pod, "call"))

    def by_fields(self, rows: QuerySet[Any], name: str, conditions: str) -> QuerySet[Any]:
        return rows.filter(lab_fields.matching(conditions, "lead__" if rows.model is Call else ""))

    def by_ecotype(self, rows: QuerySet[Any], name: str, ecotype: str) -> QuerySet[Any]:
        return rows.filter(of_ecotype(ecotype, "pk" if rows.model is Call else "call"))

    def of_recordings(self, rows: QuerySet[Any], name: str, value: int) -> QuerySet[Any]:
        """The range of ids lets an index skip whatever was imported before these recordings."""
        recordings = Recording.objects.visible_to(self.request and self.request.user)
        ids = recordings.filter(**{name: value}).aggregate(first=Min("pk", default=0), last=Max("pk", default=0))
        return rows.filter(recording__gte=ids["first"], recording__lte=ids["last"], **{f"recording__{name}": value})

    def by_author(self, rows: QuerySet[Any], name: str, username: str) -> QuerySet[Any]:
        """Given the id, the planner knows how much this person has drawn, and never reads all to find none."""
        return rows.filter(author__in=list(User.objects.filter(username__iexact=username)))


class CallFilter(AnnotationFilter):
    """The same ways to pick calls. A call has the pods, the authors and the changes of its and its twins' boxes."""

    pod = filters.CharFilter(method="by_boxes")
    author = filters.CharFilter(method="by_boxes")
    changed_since = filters.IsoDateTimeFilter(method="by_boxes", validators=STORABLE_MOMENT)

    class Meta:
        model = Call
        fields = ["unsure"]

    def by_boxes(self, calls: QuerySet[Call], name: str, value: Any) -> QuerySet[Call]:
        boxes = AnnotationFilter({name: self.data[name]}, Box.objects.annotations().present()).qs
        return calls.filter(Q(pk__in=boxes.values("call")) | Q(lead__in=boxes.values("call__twin_of")))
