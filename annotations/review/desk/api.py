"""The queue and the grid over HTTP. Verdicts are ordinary changes to annotations and proposals."""

from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from annotations.core.validation import validated
from annotations.people.models import Level
from annotations.people.rights import person
from annotations.review.desk.grid import sheet
from annotations.review.desk.queue import QueueFilter, next_page
from annotations.review.desk.serializers import GridQuery, GridSheet, QueuePage, QueueQuery


class QueueView(APIView):
    read_level = Level.EXPERT

    @extend_schema(parameters=[QueueQuery], responses=QueuePage)
    def get(self, request: Request) -> Response:
        """The next calls that wait for a verdict, the most doubtful first."""
        query = validated(QueueQuery(data=request.query_params))
        after = query.pop("after", None)
        page = next_page(person(request), QueueFilter(**query), after)
        return Response(QueuePage(page, context={"request": request}).data)


class GridView(APIView):
    read_level = Level.EXPERT

    @extend_schema(parameters=[GridQuery], responses=GridSheet)
    def get(self, request: Request) -> Response:
        """A sheet of one type's calls, the least like the others first."""
        query = validated(GridQuery(data=request.query_params))
        found = sheet(person(request), query["type"], query["verified"], query["after"])
        return Response(GridSheet(found, context={"request": request}).data)
