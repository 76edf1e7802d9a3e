import django_filters as filters

from annotations.calls.models import Annotation, AnnotationQuerySet, Status
from annotations.vocabulary.models import Label


class AnnotationFilter(filters.FilterSet):  # type: ignore[misc]
    """The ways to pick annotations, shared by the API, the pages and the exports."""

    recording = filters.NumberFilter()
    collection = filters.NumberFilter("recording__collection")
    year = filters.NumberFilter("recording__year")
    channel = filters.NumberFilter()
    label = filters.ModelChoiceFilter(queryset=Label.objects.all(), method="labelled", help_text="With its subtypes.")
    unlabelled = filters.BooleanFilter("label", "isnull")
    pod = filters.CharFilter("pods__name", "iexact")
    author = filters.CharFilter("author__username", "iexact")
    status = filters.ChoiceFilter(choices=Status.choices)
    start = filters.NumberFilter("end_s", "gte", help_text="Those that reach this time or later.")
    end = filters.NumberFilter("start_s", "lte", help_text="Those that begin by this time.")
    changed_since = filters.IsoDateTimeFilter("updated_at", "gte")

    class Meta:
        model = Annotation
        fields = ["unsure"]

    def labelled(self, annotations: AnnotationQuerySet, name: str, label: Label) -> AnnotationQuerySet:
        return annotations.labelled(label)
