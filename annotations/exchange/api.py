from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from annotations.core.validation import validated
from annotations.exchange.catalogs import LONGEST_LICENCE, LONGEST_NAME
from annotations.exchange.uploads import hold
from annotations.jobs.api import JobSerializer
from annotations.jobs.models import Priority
from annotations.jobs.sending import enqueue
from annotations.people.models import Level
from annotations.people.rights import person
from annotations.vocabulary.models import Catalog


class CatalogSerializer(serializers.ModelSerializer[Catalog]):
    class Meta:
        model = Catalog
        fields = ["id", "name", "credit", "licence", "simulated"]


class CatalogUpload(serializers.Serializer[Any]):
    name = serializers.CharField(max_length=LONGEST_NAME, help_text="Calls are added to a catalog of this name.")
    credit = serializers.CharField(default="", allow_blank=True, max_length=5000)
    licence = serializers.CharField(default="", allow_blank=True, max_length=LONGEST_LICENCE)
    files = serializers.ListField(child=serializers.FileField(allow_empty_file=True), min_length=1)
    paths = serializers.ListField(child=serializers.CharField(), default=list, help_text="Each file's, in its folder.")

    def validate(self, fields: dict[str, Any]) -> dict[str, Any]:
        if fields["paths"] and len(fields["paths"]) != len(fields["files"]):
            raise serializers.ValidationError({"paths": ["Give one path for each file, or none."]})
        return fields


class CatalogList(generics.ListAPIView[Catalog]):
    write_level = Level.EXPERT
    queryset = Catalog.objects.none()
    serializer_class = CatalogSerializer
    parser_classes = [MultiPartParser]

    def get_queryset(self) -> QuerySet[Catalog]:
        return Catalog.objects.visible_to(self.request.user)

    @extend_schema(request=CatalogUpload, responses={202: JobSerializer})
    def post(self, request: Request) -> Response:
        """Upload clips, with or without labels.csv, or a zip of them. The job's result tells what was imported."""
        fields = validated(CatalogUpload(data=request.data))
        held = hold(fields.pop("files"), fields.pop("paths"))
        job = enqueue("exchange.import_catalog", Priority.SHORT, owner=person(request), held=held, **fields)
        return Response(JobSerializer(job).data, 202)
