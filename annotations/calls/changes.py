"""What an open annotator polls: the changes since it last asked, and who else is there."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from typing import Any

from django.db import OperationalError, connection
from django.shortcuts import get_object_or_404
from django.utils import timezone
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from annotations.calls.models import Annotation, Presence
from annotations.calls.remarks import NoteSerializer, StretchSerializer
from annotations.calls.rows import cursors_and_rows
from annotations.calls.serializers import LARGEST_ID, AnnotationSerializer
from annotations.people.models import Level, User
from annotations.recordings.delivery import Number
from annotations.recordings.models import Recording

MOST_AT_ONCE = 2000
PRESENT_FOR = timedelta(seconds=12)
REFRESH_AFTER = timedelta(seconds=5)
"""A person who has not moved is written down only this often, to spare the database."""


class ChangesQuery(serializers.Serializer[Any]):
    since = serializers.IntegerField(default=0, min_value=0, max_value=LARGEST_ID, help_text="The last `cursor`.")
    start = Number(default=None, help_text="Where your view begins, for others to see.")
    end = Number(default=None)


class PresenceSerializer(serializers.ModelSerializer[Presence]):
    username = serializers.CharField(source="person.username")

    class Meta:
        model = Presence
        fields = ["username", "start_s", "end_s"]


class ChangesSerializer(serializers.Serializer[Any]):
    cursor = serializers.IntegerField()
    more = serializers.BooleanField(help_text="Whether to ask again at once.")
    annotations = AnnotationSerializer(many=True)
    notes = NoteSerializer(many=True)
    stretches = StretchSerializer(many=True)
    people = PresenceSerializer(many=True, help_text="Shown to annotators only.")
    me = serializers.CharField(allow_null=True)


@contextmanager
def _unless_busy() -> Iterator[None]:
    """Skip a write rather than wait for SQLite's one lock, as during an import: polls would hold every web thread."""
    if connection.vendor != "sqlite":
        yield
        return
    with connection.cursor() as cursor:
        cursor.execute("PRAGMA busy_timeout = 50")
        try:
            with suppress(OperationalError):
                yield
        finally:
            cursor.execute(f"PRAGMA busy_timeout = {1000 * connection.settings_dict['OPTIONS']['timeout']}")


def meet(recording: Recording, me: User, start_s: float | None, end_s: float | None) -> list[Presence]:
    """Note where a person is looking, and return the others who are here."""
    now = timezone.now()
    here = list(recording.presences.filter(seen_at__gte=now - PRESENT_FOR).select_related("person"))
    mine = next((presence for presence in here if presence.person == me), None)
    if mine is None or (mine.start_s, mine.end_s) != (start_s, end_s) or now - mine.seen_at > REFRESH_AFTER:
        with _unless_busy():
            Presence.objects.bulk_create(
                [Presence(recording=recording, person=me, start_s=start_s, end_s=end_s, seen_at=now)],
                update_conflicts=True,
                update_fields=["start_s", "end_s", "seen_at"],
                unique_fields=["recording", "person"],
            )
    return [presence for presence in here if presence is not mine]


class Changes(APIView):
    @extend_schema(parameters=[ChangesQuery], responses=ChangesSerializer)
    def get(self, request: Request, pk: int) -> Response:
        """The annotations that changed after a cursor, deleted ones included, with all notes and stretches."""
        recording = get_object_or_404(Recording.objects.visible_to(request.user), pk=pk)
        query = ChangesQuery(data=request.query_params)
        query.is_valid(raise_exception=True)
        since, start_s, end_s = (query.validated_data[name] for name in ("since", "start", "end"))
        newer = Annotation.objects.filter(recording=recording, cursor__gt=since).order_by("cursor")
        changed = cursors_and_rows(newer[:MOST_AT_ONCE], request.user)
        me = request.user if isinstance(request.user, User) else None
        changes = {
            "cursor": changed[-1][0] if changed else since,
            "more": len(changed) == MOST_AT_ONCE,
            "annotations": [],
            "notes": recording.note_set.filter(deleted=False).select_related("author").order_by("pk"),
            "stretches": recording.stretch_set.filter(deleted=False).select_related("author").order_by("start_s"),
            "people": meet(recording, me, start_s, end_s) if me and me.level >= Level.ANNOTATOR else [],
            "me": me and me.username,
        }
        rows = [row for _, row in changed if since or not row["deleted"]]
        return Response({**ChangesSerializer(changes, context={"request": request}).data, "annotations": rows})
