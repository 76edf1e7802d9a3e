"""What an open annotator polls: the changes since it last asked, and who else is there."""

import time
from dataclasses import dataclass
from typing import Any, NamedTuple

from django.db import InterfaceError, OperationalError
from django.db.models import Count, Q, QuerySet
from django.http import Http404, HttpRequest, HttpResponseBase, JsonResponse
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from annotations.calls.api.annotation_rows import annotation_rows, box_values, pod_values
from annotations.calls.api.remarks import NoteSerializer, StretchSerializer
from annotations.calls.api.serializers import LARGEST_ID, AnnotationSerializer
from annotations.calls.models import Box, BoxQuerySet, Call, Note, Stretch, Viewer
from annotations.core.prepared import first_or_404, prepared
from annotations.core.serializers import FieldsBuiltOnce
from annotations.core.validation import validated
from annotations.detection.api import ScanSerializer, scan_of
from annotations.matching.web.serializers import ProposalSerializer, ProposalState, with_states
from annotations.pages.annotating.tape_state import read_state, update_viewers
from annotations.people.authentication import SignIn
from annotations.people.models import User, Visitor
from annotations.people.throttling import PerMinute
from annotations.recordings.media.api import Number
from annotations.recordings.models import Recording
from annotations.threads.models import Comment

MOST_AT_ONCE = 2000
ANSWER_KEPT_S = 60
MOST_KEPT = 2000


class ChangesQuery(FieldsBuiltOnce[Any]):
    since = serializers.IntegerField(default=0, min_value=0, max_value=LARGEST_ID, help_text="The last `cursor`.")
    start = Number(default=None, help_text="Where your view begins, for others to see.")
    end = Number(default=None)
    proposals = serializers.BooleanField(default=False, help_text="Follow the detector's boxes and its scan too.")


class ViewerSerializer(serializers.ModelSerializer[Viewer]):
    username = serializers.CharField(source="person.username")

    class Meta:
        model = Viewer
        fields = ["username", "start_s", "end_s"]


class CommentCountSerializer(serializers.Serializer[Any]):
    call = serializers.IntegerField(help_text="The `call` of its boxes.")
    count = serializers.IntegerField()


class ChangesSerializer(serializers.Serializer[Any]):
    cursor = serializers.IntegerField()
    more = serializers.BooleanField(help_text="Whether to ask again at once.")
    annotations = AnnotationSerializer(many=True)
    proposals = ProposalSerializer(many=True, help_text="In any state; at first, only the open ones.")
    scan = ScanSerializer(allow_null=True)
    notes = NoteSerializer(many=True)
    stretches = StretchSerializer(many=True)
    comments = CommentCountSerializer(many=True, help_text="Of every call that has some which you may read.")
    segments_version = serializers.IntegerField(help_text="It rises with each change to the segments.")
    people = ViewerSerializer(many=True, help_text="Shown to annotators only.")
    me = serializers.CharField(allow_null=True)


def _on_tape(rows: Any, visitor: Visitor, recording_id: int, blinded: bool) -> Any:
    """Those that the visitor sees of a recording that is known to be visible, where only blinding could hide any."""
    return (rows.visible_to(visitor) if blinded else rows).filter(recording=recording_id)


@prepared
def _cursors(visitor: Visitor, recording_id: int, blinded: bool, since: int) -> QuerySet[Call, int]:
    calls = _on_tape(Call.objects, visitor, recording_id, blinded).filter(cursor__gt=since)
    return calls.order_by("cursor").values_list("cursor", flat=True)[:MOST_AT_ONCE]  # type: ignore[no-any-return]


@prepared
def _notes(visitor: Visitor, recording_id: int, blinded: bool) -> Any:
    notes = _on_tape(Note.objects, visitor, recording_id, blinded)
    return notes.filter(deleted=False).select_related("author").order_by("pk")


@prepared
def _stretches(visitor: Visitor, recording_id: int, blinded: bool) -> Any:
    stretches = _on_tape(Stretch.objects, visitor, recording_id, blinded)
    return stretches.filter(deleted=False).select_related("author").order_by("start_s")


@prepared
def _comment_counts(visitor: Visitor, recording_id: int, blinded: bool) -> Any:
    comments = _on_tape(Comment.objects, visitor, recording_id, blinded).filter(box__isnull=False, removed_by=None)
    return comments.values_list("box__call").annotate(count=Count("pk")).order_by("box__call")


@prepared
def _with_scan(recording_id: int) -> QuerySet[Recording]:
    return Recording.objects.select_related("scan", "change_counter").filter(pk=recording_id)


@dataclass(frozen=True)
class ChangedBoxes:
    """The boxes of a recording's calls whose cursors lie after one and, if there is an `until`, up to that."""

    visitor: Visitor
    recording_id: int
    since: int
    until: int | None

    def boxes(self) -> BoxQuerySet:
        boxes = Box.objects.visible_to(self.visitor)
        boxes = boxes.filter(call__recording=self.recording_id, call__cursor__gt=self.since)
        boxes = boxes if self.until is None else boxes.filter(call__cursor__lte=self.until)
        return (boxes if self.since else boxes.present()).order_by("updated_at", "pk")


@prepared
def _annotation_values(changed: ChangedBoxes) -> QuerySet[Box, Any]:
    return box_values(changed.boxes().annotations())


@prepared
def _pod_names(changed: ChangedBoxes) -> QuerySet[Any, Any]:
    return pod_values(changed.boxes().values("pk"))


@prepared
def _proposals(changed: ChangedBoxes) -> Any:
    return with_states(changed.boxes(), changed.visitor).filter(Q() if changed.since else Q(state=ProposalState.OPEN))


def _annotation_rows(changed: ChangedBoxes) -> list[dict[str, Any]]:
    rows = _annotation_values(changed)
    return annotation_rows(rows, _pod_names(changed) if rows else [], changed.visitor)


class EmptyAnswer(NamedTuple):
    """What a poll that found nothing was told, and what must still be so for the same poll to be told it again."""

    sign_in: SignIn
    version: tuple[Any, ...]
    view_s: tuple[float | None, float | None]
    body: dict[str, Any]
    kept_until: float


EMPTY_ANSWERS: dict[tuple[Any, ...], EmptyAnswer] = {}


def _poll_key(request: HttpRequest | Request, pk: int) -> tuple[Any, ...]:
    """All of a request on which its answer depends."""
    sent = ("REQUEST_METHOD", "QUERY_STRING", "HTTP_COOKIE", "HTTP_AUTHORIZATION", "HTTP_X_ORCHIVE_USER", "HTTP_ACCEPT")
    return pk, *map(request.META.get, sent)


class Changes(APIView):
    def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        return self.answer_again(request, kwargs["pk"]) or super().dispatch(request, *args, **kwargs)

    def answer_again(self, request: Any, pk: int) -> HttpResponseBase | None:
        """Repeat the answer to a poll that found nothing, if one query shows that it stands and may still be seen."""
        kept = EMPTY_ANSWERS.get(_poll_key(request, pk))
        if kept is None or kept.kept_until < time.monotonic():
            return None
        try:
            state = read_state(kept.sign_in, pk)
        except (OperationalError, InterfaceError):
            return None
        if state is None or state.version != kept.version or not PerMinute().allows(kept.sign_in.visitor, request):
            return None
        people = update_viewers(pk, state, kept.sign_in.visitor, *kept.view_s)
        return JsonResponse(kept.body | {"people": people}, headers={"Vary": "Cookie"})

    @extend_schema(parameters=[ChangesQuery], responses=ChangesSerializer)
    def get(self, request: Request, pk: int) -> Response:
        """The boxes of the calls that changed after a cursor, deleted ones included, with all remarks on the file."""
        me, sign_in = request.user, SignIn.of(request)
        # The state is read first, so that whatever changes from here on outdates it.
        if (state := read_state(sign_in, pk)) is None:
            raise Http404
        query = validated(ChangesQuery(data=request.query_params))
        since, view_s, detected = query["since"], (query["start"], query["end"]), query["proposals"]
        # The scan is read before the boxes, so that it is never said to have found more than is given.
        scan = dict(ScanSerializer(scan_of(first_or_404(_with_scan(pk)))).data) if detected else None
        cursors, context = _cursors(me, pk, state.blinded, since), {"request": request}
        cursor, more = cursors[-1] if cursors else since, len(cursors) == MOST_AT_ONCE
        # The last part has no upper end, or it would lack a call that has changed since `cursors` was read.
        changed = ChangedBoxes(me, pk, since, cursor if more else None)

        def shown(serializer: Any, rows: list[Any]) -> list[Any]:
            return list(serializer(rows, many=True, context=context).data) if rows else []

        counts = _comment_counts(me, pk, state.blinded) if state.has_comments else []
        body = {
            "cursor": cursor,
            "more": more,
            "annotations": _annotation_rows(changed) if cursors else [],
            "proposals": shown(ProposalSerializer, _proposals(changed) if cursors and detected else []),
            "scan": scan,
            "notes": shown(NoteSerializer, _notes(me, pk, state.blinded)),
            "stretches": shown(StretchSerializer, _stretches(me, pk, state.blinded)),
            "comments": [{"call": call, "count": count} for call, count in counts],
            "segments_version": state.segments_version,
            "me": me.username if isinstance(me, User) else None,
        }
        if not cursors:
            if len(EMPTY_ANSWERS) >= MOST_KEPT:
                EMPTY_ANSWERS.clear()
            kept = EmptyAnswer(sign_in, state.version, view_s, body, time.monotonic() + ANSWER_KEPT_S)
            EMPTY_ANSWERS[_poll_key(request, pk)] = kept
        return Response(body | {"people": update_viewers(pk, state, me, *view_s)})
