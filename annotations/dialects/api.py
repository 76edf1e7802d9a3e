"""Comparisons, repertoires and sequences, over HTTP."""

from collections.abc import Mapping
from typing import Any

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotations.calls.filters import CallFilter
from annotations.calls.models import Call
from annotations.core.errors import Refused
from annotations.dialects.answers import answer
from annotations.dialects.questions import GROUPINGS, GroupBy, Question, Topic, TypedBy
from annotations.jobs.models import Job
from annotations.people.models import Visitor
from annotations.recordings.changes import is_counting
from annotations.vocabulary.models import Catalog, Label


class ComparisonQuery(serializers.Serializer[Any]):
    by = serializers.ChoiceField(GROUPINGS[Topic.COMPARISON], default=GroupBy.POD.value)


class RepertoiresQuery(serializers.Serializer[Any]):
    by = serializers.ChoiceField(GROUPINGS[Topic.REPERTOIRES], default=GroupBy.POD.value)
    types = serializers.ChoiceField(TypedBy.choices, default=TypedBy.PEOPLE.value)


class SequencesQuery(serializers.Serializer[Any]):
    types = serializers.ChoiceField(TypedBy.choices, default=TypedBy.PEOPLE.value)
    within_s = serializers.FloatField(required=False, min_value=0, max_value=86_400, help_text="The longest gap.")


QUERIES = {Topic.COMPARISON: ComparisonQuery, Topic.REPERTOIRES: RepertoiresQuery, Topic.SEQUENCES: SequencesQuery}


def question_in(query: Mapping[str, Any], visitor: Visitor, topic: Topic, pk: int) -> Question:
    """The question that a query string asks about a call type or, for any topic but a comparison, a catalog."""
    given = {name: value for name, value in query.items() if value != ""}
    if topic == Topic.COMPARISON:
        label = get_object_or_404(Label.objects.visible_to(visitor).exclude(catalog=None), pk=pk)
        catalog, given["label"] = label.catalog, pk
    else:
        catalog = get_object_or_404(Catalog.objects.visible_to(visitor), pk=pk)
    options = QUERIES[topic](data=given)
    if not options.is_valid():
        raise Refused(" ".join(f"{name}: {' '.join(errors)}" for name, errors in options.errors.items()))
    return Question.asked_by(visitor, topic.value, catalog, given, **options.validated_data)


def _rows(keys: str) -> serializers.ListField:
    return serializers.ListField(child=serializers.DictField(), help_text=f"Each with {keys}.")


class PendingAnswer(serializers.Serializer[Any]):
    state = serializers.CharField(help_text="`pending`: a worker has it in hand. Ask again in a second.")
    progress = serializers.FloatField()


class DoneAnswer(serializers.Serializer[Any]):
    state = serializers.CharField(help_text="`done`.")
    counting = serializers.BooleanField(help_text="Encounters are still being counted, so this may change.")
    left_out = _rows("a `reason` and a number of `calls`")


class ComparisonAnswer(DoneAnswer):
    type = serializers.CharField()
    by = serializers.CharField()
    catalog_clips = serializers.BooleanField(help_text="The archive has no such call, so these are a catalog's clips.")
    groups = _rows("`name`, `calls`, `encounters`, its `median` contour and some `contours`")
    measures = _rows("`name`, `title`, `unit`, `means`, `intervals`, `encounters`, `p`, `differences` and `drift`")
    encounters = _rows("`group`, `encounter`, `when`, `calls` and `medians`")
    years = _rows("`year`, `pods`, `encounter`, `when`, `calls` and `medians`")


class RepertoiresAnswer(DoneAnswer):
    by = serializers.CharField()
    typed_by = serializers.CharField()
    types = serializers.ListField(child=serializers.CharField())
    groups = _rows("`name`, `calls`, `encounters` and its use of `types`")
    likeness = _rows("two groups as `first` and `second`, and their likeness in `use` and in `types`")
    p = serializers.FloatField(allow_null=True)


class SequencesAnswer(DoneAnswer):
    typed_by = serializers.CharField()
    types = serializers.ListField(child=serializers.CharField())
    calls = serializers.IntegerField()
    pairs = serializers.IntegerField()
    encounters = serializers.IntegerField()
    cells = _rows("`first`, `next`, `count`, `expected`, `p`, `encounters`, `median_gap_s` and `examples`")
    bouts = _rows("`type`, `calls`, `bouts`, `mean_calls`, `expected_mean_calls` and `most_calls`")


class AnswerView(generics.GenericAPIView[Call]):
    queryset = Call.objects.none()
    filterset_class = CallFilter
    pagination_class = None

    def reply(self, topic: Topic, pk: int) -> Response:
        found = answer(question_in(self.request.query_params, self.request.user, topic, pk))
        if isinstance(found, Job):
            return Response({"state": "pending", "progress": found.progress}, 202)
        return Response({"state": "done", "counting": is_counting(self.request.user), **found})


class ComparisonView(AnswerView):
    @extend_schema(parameters=[ComparisonQuery], filters=True, responses={200: ComparisonAnswer, 202: PendingAnswer})
    def get(self, request: Request, pk: int) -> Response:
        """A call type's verified calls, compared by pod, year or station."""
        return self.reply(Topic.COMPARISON, pk)


class RepertoiresView(AnswerView):
    @extend_schema(parameters=[RepertoiresQuery], filters=True, responses={200: RepertoiresAnswer, 202: PendingAnswer})
    def get(self, request: Request, pk: int) -> Response:
        """The use of a catalog's types by pod, year, station or encounter."""
        return self.reply(Topic.REPERTOIRES, pk)


class SequencesView(AnswerView):
    @extend_schema(parameters=[SequencesQuery], filters=True, responses={200: SequencesAnswer, 202: PendingAnswer})
    def get(self, request: Request, pk: int) -> Response:
        """Which of a catalog's types follows which within an encounter."""
        return self.reply(Topic.SEQUENCES, pk)
