"""Threads, over HTTP."""

from typing import Any
from uuid import UUID, uuid4

from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from annotations.calls.api.serializers import LARGEST_ID
from annotations.calls.models import LONGEST_NOTE, Box
from annotations.core.errors import Refused
from annotations.core.validation import validated
from annotations.people.models import Level, Visitor, level_of
from annotations.people.rights import person
from annotations.presence.models import Encounter
from annotations.presence.off_timeline import place_of
from annotations.presence.refresh import lock
from annotations.recordings.changes import record_change
from annotations.recordings.models import Change
from annotations.threads.encounter_comments import ANCHOR_FIELDS, anchor_of
from annotations.threads.models import Comment, CommentQuerySet, Notice
from annotations.threads.notices import notify

MOST_IN_THREAD = 500


class ThreadQuery(serializers.Serializer[Any]):
    call = serializers.UUIDField(required=False, help_text="The id of any of its boxes, a proposal's too.")
    encounter = serializers.IntegerField(required=False, min_value=1, max_value=LARGEST_ID)

    def validate(self, given: dict[str, Any]) -> dict[str, Any]:
        if ("call" in given) == ("encounter" in given):
            raise serializers.ValidationError("Give either a call or an encounter.")
        return given


class NewComment(ThreadQuery):
    id = serializers.UUIDField(default=uuid4, help_text="Make your own: sending it again is harmless.")
    text = serializers.CharField(max_length=LONGEST_NOTE, help_text="@name tells that person, if they may see it.")
    reply_to = serializers.UUIDField(required=False, allow_null=True)


class ThreadComment(serializers.ModelSerializer[Comment]):
    id = serializers.UUIDField(source="uuid")
    author = serializers.CharField(source="author.username")
    reply_to = serializers.UUIDField(source="parent.uuid", default=None, allow_null=True)
    removed = serializers.SerializerMethodField()
    can_remove = serializers.SerializerMethodField()

    class Meta:
        model = Comment
        fields = ["id", "author", "text", "created_at", "reply_to", "removed", "can_remove"]

    def get_removed(self, comment: Comment) -> bool:
        return comment.removed_by_id is not None

    def get_can_remove(self, comment: Comment) -> bool:
        return not comment.removed_by_id and _may_remove(self.context["request"].user, comment)


def _may_remove(visitor: Visitor, comment: Comment) -> bool:
    return comment.author_id == visitor.pk or level_of(visitor) >= Level.ADMIN


def _thread(visitor: Visitor, asked: dict[str, Any]) -> tuple[dict[str, Any], CommentQuerySet]:
    """What a new comment would be on, and those that are there."""
    visible = Comment.objects.visible_to(visitor)
    if "call" in asked:
        box = get_object_or_404(Box.objects.visible_to(visitor), uuid=asked["call"])
        return {"box": box}, visible.filter(box__call=box.call_id)
    encounters = Encounter.objects.visible_to(visitor)
    encounter = encounters.standing_for(get_object_or_404(encounters, pk=asked["encounter"]))
    return {"encounter": encounter}, visible.filter(encounter=encounter)


class Comments(APIView):
    write_level = Level.ANNOTATOR

    @extend_schema(parameters=[ThreadQuery], responses=ThreadComment(many=True))
    def get(self, request: Request) -> Response:
        """A call's or an encounter's thread, oldest first. That marks its notices in your inbox as read."""
        thread = _thread(request.user, validated(ThreadQuery(data=request.query_params)))[1]
        comments = list(thread.select_related("author", "parent").order_by("pk"))
        unread = Notice.objects.filter(person=request.user.pk or 0, read=False, comment__in=comments)
        if unread.exists():
            unread.update(read=True)
        return Response(ThreadComment(comments, many=True, context={"request": request}).data)

    @extend_schema(request=NewComment, responses={201: ThreadComment})
    @transaction.atomic
    def post(self, request: Request) -> Response:
        given, me = validated(NewComment(data=request.data)), person(request)
        if "encounter" in given and (asked := Encounter.objects.filter(pk=given["encounter"]).first()):
            lock(place_of(asked))
        on, thread = _thread(me, given)
        parent = thread.filter(uuid=given["reply_to"]).first() if given.get("reply_to") else None
        if thread[MOST_IN_THREAD - 1 :].exists() and not thread.filter(uuid=given["id"]).exists():
            raise Refused(f"A thread holds up to {MOST_IN_THREAD} comments.")
        if "box" in on:
            on["recording_id"] = on["box"].recording_id
        else:
            on |= {name: getattr(parent, name) for name in ANCHOR_FIELDS} if parent else anchor_of(on["encounter"])
        said = {"author": me, "text": given["text"], "parent": parent and (parent.parent or parent)}
        comment, new = Comment.objects.get_or_create(uuid=given["id"], defaults=on | said)
        if new:
            notify(comment)
            record_change(Change.TEXT, [comment.recording_id])
        elif comment.author != me:
            raise Refused("Something else has this id.")
        return Response(ThreadComment(comment, context={"request": request}).data, 201)


class RemoveComment(APIView):
    write_level = Level.ACCOUNT

    @extend_schema(responses={204: None})
    def delete(self, request: Request, uuid: UUID) -> Response:
        """Erase the text of your own comment or, as an admin, of anybody's. Its replies stay."""
        comment = get_object_or_404(Comment.objects.visible_to(request.user), uuid=uuid)
        if not _may_remove(request.user, comment):
            raise PermissionDenied("Only its author or an admin can remove a comment.")
        with transaction.atomic():
            Comment.objects.filter(pk=comment.pk, removed_by=None).update(text="", removed_by=person(request))
            record_change(Change.TEXT, [comment.recording_id])
        return Response(status=204)
