"""Audio sent from a browser or a script. The request only stores it; the bulk worker reads it."""

import re
import uuid
from contextlib import suppress
from datetime import datetime
from pathlib import Path, PurePath
from typing import Any

from django.core.files.storage import FileSystemStorage
from django.db import transaction
from django.template.defaultfilters import filesizeformat
from drf_spectacular.utils import extend_schema
from rest_framework import parsers, serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from analysis.audio.errors import UnreadableAudio
from annotations.core.errors import Refused
from annotations.core.validation import validated
from annotations.jobs.models import Priority
from annotations.jobs.sending import enqueue
from annotations.people.models import Level
from annotations.people.rights import person
from annotations.recordings.deployments.time_zones import zone_called
from annotations.recordings.ingest.names import NamePattern, read_name_facts
from annotations.recordings.ingest.playlists import LARGEST_PLAYLIST, read_playlist
from annotations.recordings.ingest.starts import start_in_log
from annotations.recordings.models import Collection, Upload
from annotations.recordings.storage.locations import flush_to_disk, site_folder

LARGEST_UPLOAD = 16 * 2**30
LARGEST_LOG = 2**24


def upload_folder() -> Path:
    """The folder in which uploaded files wait for a worker."""
    return site_folder("uploads", "recordings")


class UploadSerializer(serializers.Serializer[None]):
    collection = serializers.IntegerField(min_value=1, max_value=2**63 - 1)
    file = serializers.FileField(allow_empty_file=True)
    path = serializers.CharField(
        max_length=1000, required=False, help_text="The file's name with its folders, such as 2005/449A.wav."
    )
    log = serializers.FileField(required=False, allow_empty_file=True, help_text="A SoundTrap's .log.xml for the file.")
    playlist = serializers.FileField(required=False, allow_empty_file=True, help_text="The .m3u8 beside an HLS piece.")
    time_zone = serializers.CharField(
        max_length=64, required=False, allow_blank=True, help_text="As `ingest --time-zone`."
    )
    pattern = serializers.CharField(
        max_length=200, required=False, allow_blank=True, help_text="As `ingest --pattern`."
    )

    def validate_time_zone(self, name: str) -> str:
        return name and zone_called(name)

    def validate_pattern(self, pattern: str) -> str:
        if pattern:
            NamePattern(pattern)
        return pattern

    def validate_collection(self, pk: int) -> int:
        if not Collection.objects.visible_to(self.context["user"]).in_archive().filter(pk=pk).exists():
            raise serializers.ValidationError("There is no such collection.")
        return pk


class AcceptedUploadSerializer(serializers.Serializer[Any]):
    job = serializers.IntegerField(help_text="Its result is a row of `ingest --json`, without the path.")


def _start_sent_beside(path: PurePath, sent: dict[str, Any]) -> datetime | None:
    """The start that the log or the playlist gives, if either came with the file."""
    if "log" in sent and sent["log"].size < LARGEST_LOG:
        return start_in_log(sent["log"], read_name_facts(path).start)
    if "playlist" in sent:
        with suppress(UnreadableAudio):
            return read_playlist(sent["playlist"].read(LARGEST_PLAYLIST), path.parent.name).get(path.name)
    return None


class Uploads(APIView):
    """Send one audio file, and follow the job that adds it at /api/jobs/ID/."""

    write_level = Level.EXPERT
    parser_classes = [parsers.MultiPartParser]

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        length = request.headers.get("Content-Length", "")
        if length.isdecimal() and int(length) > LARGEST_UPLOAD:
            largest = filesizeformat(LARGEST_UPLOAD)
            raise Refused(f"An upload can be at most {largest}. An admin can add larger files with `orchive ingest`.")
        super().initial(request, *args, **kwargs)

    @extend_schema(request=UploadSerializer, responses={202: AcceptedUploadSerializer})
    def post(self, request: Request) -> Response:
        sent = validated(UploadSerializer(data=request.data, context={"user": request.user}))
        # The name is only ever text: no part of it reaches a path on the server.
        parts = [part for part in re.split(r"[\\/]", sent.get("path", "")) if part.strip(". ")]
        name = "/".join(parts) or sent["file"].name
        logged = _start_sent_beside(PurePath(name), sent)
        waiting = upload_folder() / uuid.uuid4().hex
        try:
            FileSystemStorage(waiting.parent).save(waiting.name, sent["file"])
            flush_to_disk(waiting)
            with transaction.atomic():
                job = enqueue(
                    "recordings.upload",
                    Priority.SHORT,
                    key=waiting.name,
                    owner=person(request),
                    collection_id=sent["collection"],
                    name=name,
                    zone=sent.get("time_zone", ""),
                    pattern=sent.get("pattern", ""),
                    logged=logged.isoformat() if logged else "",
                )
                Upload.objects.create(sender=person(request), collection_id=sent["collection"], name=name, job=job)
        except Exception:
            waiting.unlink(missing_ok=True)
            raise
        return Response({"job": job.pk}, 202)
