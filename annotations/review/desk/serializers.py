from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from annotations.calls.api.serializers import LARGEST_ID, CallSerializer, related_id
from annotations.calls.bounded import BOUNDS
from annotations.calls.choices import CallStatus
from annotations.calls.models import Box, Call
from annotations.core.dates import DAY_LIMITS, check_period
from annotations.people.models import User
from annotations.recordings.api import CutsField
from annotations.recordings.models import Recording
from annotations.review.desk.queue import MOST_COUNTED, SOURCES, Item, Page, QueueCursor
from annotations.vocabulary.models import Label


def type_field(**options: Any) -> "serializers.PrimaryKeyRelatedField[Label]":
    types = Label.objects.filter(parent=None)
    return serializers.PrimaryKeyRelatedField(**related_id(queryset=types, help_text="With its subtypes.", **options))


def id_field() -> serializers.IntegerField:
    return serializers.IntegerField(required=False, min_value=1, max_value=LARGEST_ID)


class QueueQuery(serializers.Serializer[Any]):
    type = type_field(required=False)
    person = serializers.CharField(required=False, help_text="The author's name.")
    recording = id_field()
    source = serializers.ChoiceField(list(SOURCES), required=False)  # type: ignore[assignment]
    uncertain = serializers.BooleanField(default=False, help_text="The calls that an expert marked as uncertain.")
    campaign = id_field()
    disputed = serializers.BooleanField(default=False, help_text="Those on which a campaign's people disagree.")
    collection = id_field()
    station = id_field()
    first = serializers.DateField(required=False, validators=DAY_LIMITS, help_text="Of the recording's start.")
    last = serializers.DateField(required=False, validators=DAY_LIMITS)
    least_score = serializers.FloatField(required=False, min_value=0, max_value=1, help_text="The detector's.")
    most_score = serializers.FloatField(required=False, min_value=0, max_value=1)
    call = serializers.UUIDField(required=False, help_text="Only this annotation or proposal, if it is still waiting.")
    after = serializers.RegexField(r"^-?[0-9]{1,4}:[0-9]{1,18}$", required=False, help_text="`next`")

    def validate(self, fields: dict[str, Any]) -> dict[str, Any]:
        check_period(fields.get("first"), fields.get("last"))
        return fields

    def validate_person(self, name: str) -> User:
        if found := User.objects.filter(username__iexact=name).first():
            return found
        raise serializers.ValidationError(f"Nobody is named “{name}”.")

    def validate_after(self, text: str) -> QueueCursor:
        return QueueCursor(*map(int, text.split(":")))


class ReviewedRecording(serializers.ModelSerializer[Recording]):
    cuts = CutsField()

    class Meta:
        model = Recording
        fields = ["id", "name", "collection", "duration_s", "rate", "channels", "cuts"]


class ReviewedProposal(serializers.ModelSerializer[Call]):
    id = serializers.UUIDField(source="lead_id")
    page = serializers.CharField(source="get_absolute_url")

    class Meta:
        model = Call
        fields = ["id", *BOUNDS, "page"]


class OverlappingBox(serializers.ModelSerializer[Box]):
    id = serializers.UUIDField(source="uuid")
    label_name = serializers.CharField(source="label.name", default="")
    author = serializers.CharField(source="author.username", default="")

    class Meta:
        model = Box
        fields = ["id", "version", *BOUNDS, "label", "label_name", "unsure", "author", "status"]


class OverlappingCall(serializers.ModelSerializer[Call]):
    """Another call, as the box that stands for it."""

    id = serializers.UUIDField(source="lead_id")
    version = serializers.IntegerField(source="lead.version")
    label_name = serializers.CharField(source="label.name", default="")
    author = serializers.CharField(source="lead.author.username", default="")
    call_status = serializers.ChoiceField(CallStatus.choices, source="status")

    class Meta:
        model = Call
        fields = ["id", "version", *BOUNDS, "label", "label_name", "unsure", "author", "call_status"]


class ReasonSerializer(serializers.Serializer[Any]):
    kind = serializers.CharField(help_text="people, game, matcher, unsure, detector or missed")
    text = serializers.CharField()
    label = serializers.IntegerField(source="label.pk", default=None, allow_null=True)  # type: ignore[assignment]
    doubtful = serializers.BooleanField(source="weight")


class CommentSerializer(serializers.Serializer[Any]):
    editor = serializers.CharField(source="editor.username", default="")
    comment = serializers.CharField()


class QueueItem(serializers.Serializer[Any]):
    """A call, as either the annotation or the proposal that stands for it."""

    annotation = serializers.SerializerMethodField()
    proposal = serializers.SerializerMethodField()
    recording = ReviewedRecording(source="call.recording")
    label = serializers.IntegerField(  # type: ignore[assignment]
        source="label.pk", default=None, allow_null=True, help_text="What verifying would confirm."
    )
    source = serializers.CharField()  # type: ignore[assignment]
    reasons = ReasonSerializer(many=True)
    others = OverlappingBox(many=True, help_text="Other people's boxes round the same call.")
    overlapping = OverlappingCall(many=True, help_text="Other calls on its channel that share time with it.")
    comments = CommentSerializer(many=True)

    @extend_schema_field(CallSerializer(allow_null=True))
    def get_annotation(self, item: Item) -> Any:
        return (
            None
            if item.call.status == CallStatus.PROPOSED
            else CallSerializer(context=self.context).to_representation(item.call)
        )

    @extend_schema_field(ReviewedProposal(allow_null=True))
    def get_proposal(self, item: Item) -> Any:
        return ReviewedProposal(item.call).data if item.call.status == CallStatus.PROPOSED else None


class QueuePage(serializers.Serializer[Any]):
    results = QueueItem(source="items", many=True)
    next = serializers.SerializerMethodField(help_text="Pass it as `after`.")
    remaining = serializers.IntegerField(help_text=f"With these results. Counting stops at {MOST_COUNTED}.")

    def get_next(self, page: Page) -> str | None:
        return ":".join(map(str, page.next)) if page.next else None


class GridQuery(serializers.Serializer[Any]):
    type = type_field()
    verified = serializers.BooleanField(default=False, help_text="Verified calls in place of waiting ones.")
    after = serializers.IntegerField(default=0, min_value=0, max_value=LARGEST_ID, help_text="`next`")


class GridTile(serializers.Serializer[Any]):
    call = CallSerializer()
    likeness = serializers.FloatField(allow_null=True, help_text="Null until the call has been analysed.")
    exemplar = serializers.BooleanField()


class GridSheet(serializers.Serializer[Any]):
    results = GridTile(source="tiles", many=True)
    next = serializers.IntegerField(allow_null=True, help_text="Pass it as `after`.")
