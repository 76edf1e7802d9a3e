"""Annotations, their history and the catalogs' exemplars, over HTTP."""

from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import generics, serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from annotations.calls.api.annotation_rows import annotation_rows, box_values, pod_values
from annotations.calls.api.new_labels import NewLabelSerializer, add_label
from annotations.calls.api.serializers import (
    LARGEST_ID,
    AnnotationSerializer,
    CallSerializer,
    ChangeSerializer,
    ConflictSerializer,
    DrawSerializer,
    RegroupSerializer,
    RevisionSerializer,
    SavedSerializer,
    VersionSerializer,
)
from annotations.calls.filters import CallFilter
from annotations.calls.models import Box, BoxQuerySet, Call, CallQuerySet, LabField, Revision, load_pod_names
from annotations.calls.saving import box_changes
from annotations.calls.saving.edits import Saved
from annotations.calls.saving.exemplars import drop_exemplar, make_exemplar
from annotations.calls.saving.joins import regroup
from annotations.core.errors import Conflict
from annotations.core.prepared import first_or_404, prepared
from annotations.core.serializers import QuickModelSerializer
from annotations.core.validation import validated
from annotations.people.models import Level, Visitor
from annotations.people.rights import person
from annotations.recordings.models import Collection
from annotations.vocabulary.models import Catalog, Label, labels_of

ANSWERS = {200: SavedSerializer, 409: ConflictSerializer}


def _annotations_for(visitor: Visitor) -> BoxQuerySet:
    return (
        Box.objects.visible_to(visitor).annotations().select_related("recording__collection", "label", "author", "call")
    )


@prepared
def _annotation(visitor: Visitor, uuid: UUID) -> BoxQuerySet:
    return _annotations_for(visitor).filter(uuid=uuid)


@prepared
def _box_values(ids: list[int]) -> QuerySet[Box, Any]:
    return box_values(Box.objects.filter(pk__in=ids).order_by("pk"))


@prepared
def _pod_values(ids: list[int]) -> QuerySet[Any, tuple[UUID, str]]:
    return pod_values(ids)


class AnnotationView(generics.GenericAPIView[Box]):
    """A view of the annotations that the visitor may see, which answers a conflict with the current version."""

    write_level = Level.ANNOTATOR
    queryset = Box.objects.none()
    serializer_class: type[serializers.BaseSerializer[Any]] = AnnotationSerializer
    lookup_field = "uuid"

    def get_queryset(self) -> BoxQuerySet:
        return _annotations_for(self.request.user).prefetch_related("pods")

    def answer(self, saved: Saved, status: int = 200) -> Response:
        context = {"request": self.request, "saved_version": saved.version}
        return Response(SavedSerializer(saved.box, context=context).data, status)

    def current_state(self, conflict: Conflict) -> Any:
        return AnnotationSerializer(conflict.current, context={"request": self.request}).data


class AnnotationList(AnnotationView, generics.ListAPIView[Box]):
    """Annotations that are not deleted. Catalog clips are listed only when asked for by recording or collection."""

    filterset_class = CallFilter

    def get_queryset(self) -> BoxQuerySet:
        present = Box.objects.visible_to(self.request.user).annotations().present()
        return present if {"recording", "collection"} & set(self.request.query_params) else present.in_archive()

    def list(self, request: Request, *args: Any, **kwargs: Any) -> Response:
        # A page's ids are picked first. Joined, the rest would be read for every box that matches.
        matching: Any = self.filter_queryset(self.get_queryset()).values("pk")
        ids = [row["pk"] for row in self.paginate_queryset(matching) or []]
        return self.get_paginated_response(annotation_rows(_box_values(ids), _pod_values(ids), request.user))

    @extend_schema(request=DrawSerializer, responses={201: SavedSerializer, **ANSWERS}, description="Draw a box.")
    def post(self, request: Request) -> Response:
        edit, fields = DrawSerializer(data=request.data, context={"request": request}).split()
        uuid, recording = fields.pop("id", None), fields.pop("recording")
        saved = box_changes.draw(recording, fields, edit, uuid)
        return self.answer(saved, 201 if saved.new else 200)


class AnnotationDetail(AnnotationView, generics.RetrieveAPIView[Box]):
    def get_object(self) -> Box:
        box = first_or_404(_annotation(self.request.user, self.kwargs["uuid"]))
        load_pod_names([box])
        return box

    @extend_schema(request=ChangeSerializer, responses=ANSWERS)
    def patch(self, request: Request, uuid: UUID) -> Response:
        """Change, delete, restore or judge the version that you saw."""
        return self.change(request.data)

    @extend_schema(parameters=[VersionSerializer], responses=ANSWERS)
    def delete(self, request: Request, uuid: UUID) -> Response:
        """Delete the version that you saw. It stays in the history, and `deleted: false` brings it back."""
        return self.change({**request.query_params.dict(), "deleted": True})

    def change(self, data: Any) -> Response:
        box = self.get_object()
        edit, fields = ChangeSerializer(data=data, context={"request": self.request}).split()
        return self.answer(box_changes.change(box, fields.pop("version"), fields, edit))


class Regroup(AnnotationView):
    write_level = Level.EXPERT

    def get_queryset(self) -> BoxQuerySet:
        return Box.objects.visible_to(self.request.user).for_display()

    @extend_schema(request=RegroupSerializer, responses=ANSWERS)
    def post(self, request: Request, uuid: UUID) -> Response:
        """Join two calls, or part a box from its call. Either may be a proposal."""
        edit, fields = RegroupSerializer(data=request.data, context={"request": request}).split()
        into = fields["into"] and get_object_or_404(self.get_queryset(), uuid=fields["into"])
        return self.answer(regroup(self.get_object(), fields["version"], into, edit))


class ExemplarChoice(AnnotationView):
    write_level = Level.EXPERT

    @extend_schema(request=VersionSerializer, responses={204: None, 409: ConflictSerializer})
    def put(self, request: Request, uuid: UUID) -> Response:
        """Have its catalog display a verified call, for as long as it keeps its label."""
        seen = validated(VersionSerializer(data=request.data))
        make_exemplar(self.get_object(), seen["version"], person(request))
        return Response(status=204)

    @extend_schema(responses={204: None})
    def delete(self, request: Request, uuid: UUID) -> Response:
        """Stop displaying a call in its catalog. It stays verified."""
        drop_exemplar(self.get_object())
        return Response(status=204)


class HistoryQuery(serializers.Serializer[Any]):
    call = serializers.BooleanField(default=False, help_text="Those of every box round its call.")


@extend_schema_view(get=extend_schema(parameters=[HistoryQuery]))
class History(generics.ListAPIView[Revision]):
    """Every version of an annotation, or every decision on a proposal, newest first."""

    queryset = Revision.objects.none()
    serializer_class = RevisionSerializer
    pagination_class = None

    def get_queryset(self) -> QuerySet[Revision]:
        boxes, query = Box.objects.visible_to(self.request.user), HistoryQuery(data=self.request.query_params)
        box = get_object_or_404(boxes, uuid=self.kwargs["uuid"])
        query.is_valid(raise_exception=True)
        revisions = Revision.objects.visible_to(self.request.user)
        if query.validated_data["call"]:
            revisions = revisions.filter(box__in=boxes.filter(call=box.call_id))
            return revisions.select_related("editor", "box").order_by("-at", "-version")
        return revisions.filter(box=box).select_related("editor", "box").order_by("-version")


class CatalogChoice(serializers.Serializer[Any]):
    collection = serializers.IntegerField(
        required=False, min_value=1, max_value=LARGEST_ID, help_text="Only the catalogs that apply to this collection."
    )


def chosen_catalogs(request: Request) -> QuerySet[Catalog]:
    choice = validated(CatalogChoice(data=request.query_params))
    if pk := choice.get("collection"):
        return get_object_or_404(Collection.objects.visible_to(request.user), pk=pk).applicable_catalogs()
    return Catalog.objects.visible_to(request.user)


class LabelSerializer(QuickModelSerializer[Label]):
    call_type = serializers.IntegerField(source="call_type_id", help_text="The label without its subtype.")
    aliases = serializers.ListField(child=serializers.CharField(), source="alias_names", read_only=True)
    pods = serializers.ListField(child=serializers.CharField(), source="pod_names", read_only=True)

    class Meta:
        model = Label
        fields = ["id", "name", "catalog", "call_type", "aliases", "pods", "species", "ecotype"]


@extend_schema_view(get=extend_schema(parameters=[CatalogChoice]))
class LabelList(generics.ListAPIView[Label]):
    """The general classes, and the call types and subtypes of the catalogs."""

    write_level = Level.EXPERT
    queryset = Label.objects.none()
    serializer_class = LabelSerializer
    pagination_class = None

    def list(self, request: Request, *args: Any, **kwargs: Any) -> Response:
        return Response(LabelSerializer(labels_of(chosen_catalogs(request)), many=True).data)

    @extend_schema(
        parameters=[CatalogChoice], request=NewLabelSerializer, responses={200: LabelSerializer, 201: LabelSerializer}
    )
    def post(self, request: Request) -> Response:
        """Add a call type or a general class. A name that is taken gives the label that has it."""
        label, new = add_label(chosen_catalogs(request), **validated(NewLabelSerializer(data=request.data)))
        return Response(LabelSerializer(label).data, 201 if new else 200)


class LabelChoicesSerializer(serializers.Serializer[Any]):
    catalogs = serializers.ListField(child=serializers.DictField(), help_text="Each has an id and a name.")
    species = serializers.ListField(child=serializers.CharField())


class LabelChoices(APIView):
    read_level = Level.EXPERT

    @extend_schema(parameters=[CatalogChoice], responses=LabelChoicesSerializer)
    def get(self, request: Request) -> Response:
        """The catalogs that a new label can go into, and the species that labels have so far."""
        catalogs = chosen_catalogs(request)
        species = set(Label.objects.usable_with(catalogs).values_list("species", flat=True)) - {""}
        return Response({"catalogs": list(catalogs.values("id", "name")), "species": sorted(species)})


class LabFieldSerializer(QuickModelSerializer[LabField]):
    key = serializers.CharField(help_text="Its name in an annotation. A choice's value there is that choice's id.")

    class Meta:
        model = LabField
        fields = ["key", "name", "kind", "choices", "retired"]


class LabFieldList(generics.ListAPIView[LabField]):
    """The lab's own fields."""

    queryset = LabField.objects.all()
    serializer_class = LabFieldSerializer
    pagination_class = None


class ExemplarFilter(CallFilter):
    collection = None


@extend_schema_view(get=extend_schema(parameters=[CatalogChoice]))
class ExemplarList(generics.ListAPIView[Call]):
    """The calls that the catalogs display, in catalog order."""

    queryset = Call.objects.none()
    serializer_class = CallSerializer
    filterset_class = ExemplarFilter
    pagination_class = None

    def get_queryset(self) -> CallQuerySet:
        return Call.objects.visible_to(self.request.user).exemplars(chosen_catalogs(self.request)).for_display()
