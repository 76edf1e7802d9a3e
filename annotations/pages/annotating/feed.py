"""What an open annotator polls: the changes since it last asked, and who else is there."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from functools import cache, partial
from typing import Any

from django.db import OperationalError, connection
from django.db.models import F, Q
from django.shortcuts import get_object_or_404
from django.utils import timezone
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from annotations.calls import visibility
from annotations.calls.api.remarks import NoteSerializer, StretchSerializer
from annotations.calls.api.serializers import LARGEST_ID, AnnotationSerializer
from annotations.calls.bounded import BOUNDS
from annotations.calls.models import Box, BoxQuerySet, ChangeCounter, Viewer
from annotations.core.validation import validated
from annotations.detection.api import ScanSerializer, scan_of
from annotations.matching.web.serializers import ProposalSerializer, ProposalState, with_states
from annotations.people.models import Level, User, Visitor
from annotations.recordings.media.api import Number
from annotations.recordings.models import Recording

MOST_AT_ONCE = 2000
PRESENT_FOR = timedelta(seconds=12)
REFRESH_AFTER = timedelta(seconds=5)
"""The time before a viewer who has not moved is stored again, which spares the database."""


class ChangesQuery(serializers.Serializer[Any]):
    since = serializers.IntegerField(default=0, min_value=0, max_value=LARGEST_ID, help_text="The last `cursor`.")
    start = Number(default=None, help_text="Where your view begins, for others to see.")
    end = Number(default=None)
    proposals = serializers.BooleanField(default=False, help_text="Follow the detector's boxes and its scan too.")


class ViewerSerializer(serializers.ModelSerializer[Viewer]):
    username = serializers.CharField(source="person.username")

    class Meta:
        model = Viewer
        fields = ["username", "start_s", "end_s"]


class ChangesSerializer(serializers.Serializer[Any]):
    cursor = serializers.IntegerField()
    more = serializers.BooleanField(help_text="Whether to ask again at once.")
    annotations = AnnotationSerializer(many=True)
    proposals = ProposalSerializer(many=True, help_text="In any state; at first, only the open ones.")
    scan = ScanSerializer(allow_null=True)
    notes = NoteSerializer(many=True)
    stretches = StretchSerializer(many=True)
    segments_version = serializers.IntegerField(help_text="It rises with each change to the segments.")
    people = ViewerSerializer(many=True, help_text="Shown to annotators only.")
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


def update_viewers(recording: Recording, me: User, start_s: float | None, end_s: float | None) -> list[Viewer]:
    """Note where a person is looking, and return the others who are here."""
    now = timezone.now()
    here = list(recording.viewers.filter(seen_at__gte=now - PRESENT_FOR).select_related("person"))
    mine = next((viewer for viewer in here if viewer.person == me), None)
    if mine is None or (mine.start_s, mine.end_s) != (start_s, end_s) or now - mine.seen_at > REFRESH_AFTER:
        with _unless_busy():
            Viewer.objects.bulk_create(
                [Viewer(recording=recording, person=me, start_s=start_s, end_s=end_s, seen_at=now)],
                update_conflicts=True,
                update_fields=["start_s", "end_s", "seen_at"],
                unique_fields=["recording", "person"],
            )
    return [viewer for viewer in here if viewer is not mine]


def _annotation_rows(boxes: BoxQuerySet, visitor: Visitor) -> list[dict[str, Any]]:
    """The boxes as `AnnotationSerializer` gives them, but several times faster: opening a tape loads thousands."""
    own = ("recording", *BOUNDS, "label", "unsure", "note", "status", "deleted", "version", "updated_at", "call")
    of_call = {name: F(f"call__{name}") for name in ("lead", "twin_of", "cursor")}
    rows: list[Any] = list(
        boxes.values(
            *own, "uuid", "author", "author__username", "label__name", call_status=F("call__status"), **of_call
        )
    )
    pods = defaultdict(list)
    links = Box.pods.through.objects.filter(box__in=boxes.values("pk")) if rows else Box.pods.through.objects.none()
    for uuid, name in links.order_by("pod__name").values_list("box__uuid", "pod__name"):
        pods[uuid].append(name)
    may_change = cache(partial(visibility.may_change, visitor))
    for row in rows:
        row["can_edit"] = may_change(row["author"], row["status"])
        row |= {"id": row.pop("uuid"), "author": row.pop("author__username") or ""}
        row |= {"label_name": row.pop("label__name") or "", "pods": pods[row["id"]]}
    return rows


class Changes(APIView):
    @extend_schema(parameters=[ChangesQuery], responses=ChangesSerializer)
    def get(self, request: Request, pk: int) -> Response:
        """The boxes of the calls that changed after a cursor, deleted ones included, with all notes and stretches."""
        recording = get_object_or_404(
            Recording.objects.visible_to(request.user).select_related("scan", "change_counter"), pk=pk
        )
        query = validated(ChangesQuery(data=request.query_params))
        since, start_s, end_s, detected = (query[name] for name in ("since", "start", "end", "proposals"))
        blinded = getattr(recording, "change_counter", ChangeCounter()).blinded
        calls, notes, stretches = recording.calls.all(), recording.note_set.all(), recording.stretch_set.all()
        # The recording is known to be visible, so only blinding could hide more.
        if blinded:
            user = request.user
            calls, notes, stretches = calls.visible_to(user), notes.visible_to(user), stretches.visible_to(user)
        cursors = list(calls.filter(cursor__gt=since).order_by("cursor").values_list("cursor")[:MOST_AT_ONCE])
        cursor, more = cursors[-1][0] if cursors else since, len(cursors) == MOST_AT_ONCE
        rows, proposals = [], []
        # Most polls find nothing, and even building these queries would take longer than all the rest.
        if cursors:
            boxes = Box.objects.visible_to(request.user).filter(call__recording=recording, call__cursor__gt=since)
            # The last part has no upper end, or it would lack a call that has changed since `cursors` was read.
            boxes = boxes.filter(call__cursor__lte=cursor) if more else boxes
            boxes = (boxes if since else boxes.present()).order_by("updated_at", "pk")
            rows = _annotation_rows(boxes.annotations(), request.user)
            if detected:
                proposals = with_states(boxes, request.user).filter(Q() if since else Q(state=ProposalState.OPEN))
        me = request.user if isinstance(request.user, User) else None
        changes = {
            "cursor": cursor,
            "more": more,
            "annotations": [],
            "proposals": proposals,
            "scan": scan_of(recording) if detected else None,
            "notes": notes.filter(deleted=False).select_related("author").order_by("pk"),
            "stretches": stretches.filter(deleted=False).select_related("author").order_by("start_s"),
            "segments_version": recording.segments_version,
            "people": update_viewers(recording, me, start_s, end_s)
            if me and me.level >= Level.ANNOTATOR and not blinded
            else [],
            "me": me and me.username,
        }
        return Response({**ChangesSerializer(changes, context={"request": request}).data, "annotations": rows})
