"""Scanned pages, over HTTP."""

from typing import Any

from django.shortcuts import get_object_or_404
from django.urls import reverse
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from annotations.core.validation import validated
from annotations.jobs.api import JobSerializer
from annotations.logbooks.models import PageLink, ScannedPage
from annotations.logbooks.page_images import LIMITS
from annotations.logbooks.storage import receive
from annotations.people.models import Level
from annotations.people.rights import person
from annotations.recordings.models import Collection, Recording


class ScannedFile(serializers.Serializer[Any]):
    file = serializers.FileField(help_text=LIMITS)


class AttachedPage(serializers.ModelSerializer[PageLink]):
    id = serializers.IntegerField(source="page_id")
    name = serializers.CharField(source="page")
    url = serializers.CharField(source="page.get_absolute_url")
    image = serializers.SerializerMethodField()

    class Meta:
        model = PageLink
        fields = ["id", "name", "url", "image", "at_s"]

    def get_image(self, link: PageLink) -> str:
        return reverse("scanned-page-image", args=[link.page_id])


class PageUpload(APIView):
    write_level = Level.EXPERT
    parser_classes = [MultiPartParser]

    @extend_schema(request=ScannedFile, responses={202: JobSerializer})
    def post(self, request: Request, pk: int) -> Response:
        """Add a scanned file's pages to a collection. The job's result is how many of them are new."""
        collection = get_object_or_404(Collection.objects.visible_to(request.user).in_archive(), pk=pk)
        job = receive(validated(ScannedFile(data=request.data))["file"], collection, person(request))
        return Response(JobSerializer(job).data, 202)


class RecordingPages(APIView):
    @extend_schema(responses=AttachedPage(many=True))
    def get(self, request: Request, pk: int) -> Response:
        """The scanned pages that are attached to a recording or its segments."""
        recording = get_object_or_404(Recording.objects.visible_to(request.user), pk=pk)
        links = PageLink.objects.filter(recording=recording, page__in=ScannedPage.objects.visible_to(request.user))
        return Response(AttachedPage(links.select_related("page").order_by("page", "pk"), many=True).data)
