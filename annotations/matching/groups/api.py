"""What the Groups page reads and sends."""

from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import Count, Q
from django.shortcuts import get_object_or_404
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from analysis.agreement import wilson_interval
from annotations.calls.api.serializers import LARGEST_ID, PlayableSerializer
from annotations.calls.choices import CallStatus
from annotations.calls.models import Call
from annotations.core.dates import DAY_LIMITS, check_period
from annotations.core.errors import Refused
from annotations.core.validation import validated
from annotations.jobs.models import Job, Priority
from annotations.jobs.sending import enqueue
from annotations.matching.groups import sheets
from annotations.matching.groups.decisions import decide
from annotations.matching.groups.models import MAP_SIDE, Clustering, Group, Step
from annotations.people.models import Level
from annotations.people.rights import person
from annotations.recordings.models import Collection
from annotations.vocabulary.models import LONGEST_LABEL_NAME

SORT = "groups.sort"
MOST_COUNTED = 10_000
"""To count all of an archive's millions of unnamed calls would take many seconds."""


def _id_field(**options: Any) -> serializers.IntegerField:
    return serializers.IntegerField(min_value=1, max_value=LARGEST_ID, **options)


class PeriodSerializer(serializers.Serializer[Any]):
    first_day = serializers.DateField(default=None, allow_null=True, validators=DAY_LIMITS)
    last_day = serializers.DateField(default=None, allow_null=True, validators=DAY_LIMITS)

    def validate(self, fields: dict[str, Any]) -> dict[str, Any]:
        check_period(fields["first_day"], fields["last_day"])
        return fields


class SheetQuery(serializers.Serializer[Any]):
    sample = serializers.IntegerField(default=sheets.PART, min_value=1, max_value=sheets.MOST_SAMPLED)


class ShownSerializer(serializers.Serializer[Any]):
    call = _id_field()
    key = serializers.CharField(max_length=24)
    status = serializers.ChoiceField(CallStatus.choices)
    random = serializers.BooleanField()


class DecisionSerializer(serializers.Serializer[Any]):
    change_id = serializers.UUIDField(help_text="Make one per change: sending it again is harmless.")
    version = serializers.IntegerField(min_value=0, max_value=LARGEST_ID, help_text="The sheet's, as you saw it.")
    step = serializers.ChoiceField(Step.choices)
    undoes = serializers.UUIDField(default=None)
    call = _id_field(default=None, help_text="To drop or keep.")
    into = serializers.UUIDField(default=None, help_text="The group to merge this one into.")
    label = _id_field(default=None, allow_null=True)  # type: ignore[assignment]
    no_call = serializers.BooleanField(default=False)
    new_type = serializers.CharField(default="", max_length=LONGEST_LABEL_NAME)
    catalog = serializers.CharField(default="", max_length=100, help_text="The new type's, by name. It may be new too.")
    shown = serializers.ListField(child=ShownSerializer(), default=list, max_length=3 * sheets.MOST_SAMPLED)

    def validate(self, fields: dict[str, Any]) -> dict[str, Any]:
        needs = {"undo": "undoes", "drop": "call", "keep": "call", "merge": "into", "name": "shown"}
        for needed in (needs.get(fields["step"]), fields["new_type"] and "catalog"):
            if needed and not fields[needed]:
                raise serializers.ValidationError({needed: ["This step needs it."]})
        if fields["step"] == Step.NAME and sum(bool(fields[name]) for name in ("label", "no_call", "new_type")) != 1:
            raise serializers.ValidationError("Give one of label, no_call and new_type.")
        return fields


def _progress(job: Job | None) -> dict[str, Any]:
    running = job and job.is_unfinished
    return {"progress": job.progress if job and running else None, "error": job.error if job and not running else ""}


def _tile(call: Call) -> dict[str, Any]:
    state = {"call": call.pk, "key": call.key, "status": call.status, "start_s": call.start_s}
    return {**PlayableSerializer(call).data, **state}


class GroupsView(APIView):
    read_level = write_level = Level.EXPERT

    def clustering(self, pk: int) -> Clustering:
        collection = get_object_or_404(Collection.objects.visible_to(self.request.user).in_archive(), pk=pk)
        return Clustering.objects.filter(pk=pk).first() or Clustering(collection=collection)

    def group(self, uuid: UUID) -> Group:
        visible = Collection.objects.visible_to(self.request.user)
        return get_object_or_404(Group, uuid=uuid, clustering__collection__in=visible)


class GroupList(GroupsView):
    @extend_schema(responses=OpenApiTypes.OBJECT)
    def get(self, request: Request, pk: int) -> Response:
        """A collection's groups, how far their sorting is, and how many unnamed calls are in none, up to 10,000."""
        clustering = self.clustering(pk)
        state = _progress(clustering.job)
        if state["progress"] is not None:
            return Response({**state, "groups": [], "unsorted": 0, "more_unsorted": False, "catalogs": []})
        kept = sheets.members_of(clustering, request.user).filter(dropped=False).values("group")
        counts = {row["group"]: row for row in kept.annotate(size=Count("pk"), seen=Count("pk", filter=Q(shown=True)))}
        groups = Group.objects.filter(clustering=pk, pk__in=counts).select_related(
            "label", "offered_for__label", "split_job"
        )
        listed = [
            {
                "id": group.uuid,
                **{name: getattr(group, name) for name in ("number", "name", "loose", "checked", "wrong", "version")},
                "size": counts[group.pk]["size"],
                "seen": counts[group.pk]["seen"],
                "offered": group.offered_for.name if group.offered_for else "",
                "interval": wilson_interval(group.wrong, group.checked) if group.checked else None,
                "split": _progress(group.split_job),
            }
            for group in groups.order_by("number")
        ]
        unsorted = sheets.sortable(clustering).without_twins().filter(Q(member=None) | Q(member__dropped=True))
        count = unsorted.values("pk")[: MOST_COUNTED + 1].count()
        catalogs = list(clustering.collection.applicable_catalogs().values("id", "name", "private"))
        state |= {"unsorted": min(count, MOST_COUNTED), "more_unsorted": count > MOST_COUNTED}
        return Response({**state, "groups": listed, "catalogs": catalogs})

    @extend_schema(request=PeriodSerializer, responses={202: None})
    @transaction.atomic
    def post(self, request: Request, pk: int) -> Response:
        """Sort the unnamed calls, of a period or of all time. Named groups stay, and are offered the calls that fit."""
        period = validated(PeriodSerializer(data=request.data))
        Clustering.objects.get_or_create(collection=self.clustering(pk).collection)
        clustering = Clustering.lock(pk)
        if _progress(clustering.job)["progress"] is None:
            job = enqueue(SORT, Priority.LONG, owner=person(request), sorting=pk)
            Clustering.objects.filter(pk=pk).update(job=job, **period)
        elif period != {"first_day": clustering.first_day, "last_day": clustering.last_day}:
            raise Refused("Another period of this collection is being sorted. Try again when that is done.")
        return Response(status=202)


class GroupMap(GroupsView):
    @extend_schema(responses=OpenApiTypes.OBJECT)
    def get(self, request: Request, pk: int) -> Response:
        """Every call of the last sorting, as four numbers: its id, its group's number (0 if dropped), x and y."""
        members = sheets.members_of(self.clustering(pk), request.user).exclude(x=None)
        rows = members.values_list("pk", "group__number", "dropped", "x", "y")
        points = [value for call, number, dropped, x, y in rows for value in (call, 0 if dropped else number, x, y)]
        return Response({"side": MAP_SIDE, "points": points})


class Point(GroupsView):
    @extend_schema(responses=OpenApiTypes.OBJECT)
    def get(self, request: Request, pk: int) -> Response:
        """One call of a map, as a picture that plays."""
        return Response(_tile(get_object_or_404(Call.objects.visible_to(request.user).not_blinded(), pk=pk)))


class GroupDetail(GroupsView):
    @extend_schema(parameters=[SheetQuery], responses=OpenApiTypes.OBJECT)
    def get(self, request: Request, uuid: UUID) -> Response:
        """The calls to look at before naming a group, and its suggested name."""
        group, query = self.group(uuid), validated(SheetQuery(data=request.query_params))
        parts = {
            part: [{**_tile(member.call), "dropped": member.dropped} for member in members]
            for part, members in sheets.sheet(group, request.user, query["sample"]).items()
        }
        return Response({"version": group.version, "parts": parts, "suggestion": sheets.suggestion(group)})

    @extend_schema(request=DecisionSerializer, responses={200: OpenApiTypes.OBJECT, 409: OpenApiTypes.OBJECT})
    def post(self, request: Request, uuid: UUID) -> Response:
        """Drop or keep a call; split, merge or name a group; or undo one of those."""
        decision = decide(self.group(uuid), person(request), validated(DecisionSerializer(data=request.data)))
        return Response({"left": decision.left})
