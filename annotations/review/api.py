"""The queue, the grid and exemplars over HTTP. Verdicts are ordinary changes to annotations and proposals."""

from typing import Any
from uuid import UUID

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from annotations.calls.api import AnnotationView
from annotations.calls.serializers import ConflictSerializer
from annotations.people.models import Level
from annotations.people.rights import person
from annotations.review.exemplars import drop_exemplar, make_exemplar
from annotations.review.grid import sheet
from annotations.review.queue import Choice, next_page
from annotations.review.serializers import GridQuery, GridSheet, QueuePage, QueueQuery


def validated(serializer: serializers.Serializer[Any]) -> dict[str, Any]:
    serializer.is_valid(raise_exception=True)
    return dict(serializer.validated_data)


class QueueView(APIView):
    read_level = Level.EXPERT

    @extend_schema(parameters=[QueueQuery], responses=QueuePage)
    def get(self, request: Request) -> Response:
        """The next calls that wait for a verdict, the most doubtful first."""
        query = validated(QueueQuery(data=request.query_params))
        after = query.pop("after", None)
        page = next_page(person(request), Choice(**query), after)
        return Response(QueuePage(page, context={"request": request}).data)


class GridView(APIView):
    read_level = Level.EXPERT

    @extend_schema(parameters=[GridQuery], responses=GridSheet)
    def get(self, request: Request) -> Response:
        """A sheet of one type's calls, the least like the others first."""
        query = validated(GridQuery(data=request.query_params))
        found = sheet(person(request), query["type"], query["verified"], query["after"])
        return Response(GridSheet(found, context={"request": request}).data)


class SeenVersion(serializers.Serializer[Any]):
    version = serializers.IntegerField(min_value=1, help_text="The version that you saw.")


class ExemplarView(AnnotationView):
    write_level = Level.EXPERT

    @extend_schema(request=SeenVersion, responses={204: None, 409: ConflictSerializer})
    def put(self, request: Request, uuid: UUID) -> Response:
        """Have its catalog display a verified call."""
        make_exemplar(self.get_object(), validated(SeenVersion(data=request.data))["version"])
        return Response(status=204)

    @extend_schema(responses={204: None})
    def delete(self, request: Request, uuid: UUID) -> Response:
        """Stop displaying a call in its catalog. It stays verified."""
        drop_exemplar(self.get_object())
        return Response(status=204)
