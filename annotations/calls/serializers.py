from typing import Any
from uuid import uuid4

from django.db.models import QuerySet
from rest_framework import serializers

from annotations.calls.editing import BOUNDS, Edit
from annotations.calls.models import LONGEST_NOTE, Annotation, Revision, Source, Status
from annotations.people.rights import person
from annotations.recordings.models import Recording
from annotations.vocabulary.models import LONGEST_POD_NAME, Label

MOST_PODS = 30
LARGEST_ID = 2**63 - 1


def related_id(**options: Any) -> dict[str, Any]:
    """Options that make a related field refuse whatever cannot be an id."""
    return {"pk_field": serializers.IntegerField(min_value=1, max_value=LARGEST_ID), **options}


class VisibleRecording(serializers.PrimaryKeyRelatedField[Recording]):
    def __init__(self) -> None:
        super().__init__(**related_id(queryset=Recording.objects.none()))

    def get_queryset(self) -> QuerySet[Recording]:
        return Recording.objects.visible_to(self.context["request"].user).select_related("collection")


class AnnotationSerializer(serializers.ModelSerializer[Annotation]):
    id = serializers.UUIDField(source="uuid", read_only=True)
    label_name = serializers.CharField(source="label.name", default="", read_only=True)
    author = serializers.CharField(source="author.username", default="", read_only=True)
    pods: serializers.Field[Any, Any, Any, Any] = serializers.SlugRelatedField("name", many=True, read_only=True)
    can_edit = serializers.SerializerMethodField()

    class Meta:
        model = Annotation
        fields = [
            *("id", "recording", *BOUNDS, "label", "label_name", "unsure", "pods", "note"),
            *("author", "status", "deleted", "version", "updated_at", "can_edit"),
        ]
        read_only_fields = fields

    def get_can_edit(self, annotation: Annotation) -> bool:
        return annotation.editable_by(self.context["request"].user)


class CallSerializer(AnnotationSerializer):
    """An annotation, with what it takes to show it as a picture that plays."""

    picture = serializers.CharField(source="picture_url", read_only=True)
    sound = serializers.CharField(source="sound_url", read_only=True)
    page = serializers.CharField(source="get_absolute_url", read_only=True)
    recording_name = serializers.CharField(source="recording.name", read_only=True)

    class Meta(AnnotationSerializer.Meta):
        fields = [*AnnotationSerializer.Meta.fields, "picture", "sound", "page", "recording_name"]


class SavedSerializer(AnnotationSerializer):
    saved_version = serializers.SerializerMethodField(help_text="The version that this change produced.")

    class Meta(AnnotationSerializer.Meta):
        fields = [*AnnotationSerializer.Meta.fields, "saved_version"]

    def get_saved_version(self, annotation: Annotation) -> int:
        return int(self.context["saved_version"])


class ConflictSerializer(serializers.Serializer[Any]):
    detail = serializers.CharField()
    current = AnnotationSerializer()


class EditSerializer(serializers.Serializer[Any]):
    """Who makes a change and how, and the fields that both a new and a changed annotation can set."""

    change_id = serializers.UUIDField(required=False, help_text="Make one per change: sending it again is harmless.")
    source = serializers.ChoiceField([Source.TYPED, Source.SUGGESTION], required=False)  # type: ignore[assignment]
    suggestion_shown = serializers.BooleanField(required=False)
    comment = serializers.CharField(required=False, allow_blank=True, max_length=LONGEST_NOTE)

    channel = serializers.IntegerField(required=False, min_value=1)
    low_hz = serializers.FloatField(required=False, allow_null=True)
    high_hz = serializers.FloatField(required=False, allow_null=True)
    label = serializers.PrimaryKeyRelatedField(  # type: ignore[assignment]
        **related_id(queryset=Label.objects.all(), required=False, allow_null=True)
    )
    unsure = serializers.BooleanField(required=False)
    pods = serializers.ListField(
        child=serializers.CharField(max_length=LONGEST_POD_NAME), required=False, max_length=MOST_PODS
    )
    note = serializers.CharField(required=False, allow_blank=True, max_length=LONGEST_NOTE)
    status = serializers.ChoiceField(Status.choices, required=False, help_text="Experts only.")

    def split(self) -> tuple[Edit, dict[str, Any]]:
        """Validate, and part how the change is made from what it sets."""
        self.is_valid(raise_exception=True)
        fields = dict(self.validated_data)
        how = {name: fields.pop(name) for name in ("source", "suggestion_shown", "comment") if name in fields}
        change_id = fields.pop("change_id", None) or fields.get("id") or uuid4()
        return Edit(person(self.context["request"]), change_id, **how), fields


class DrawSerializer(EditSerializer):
    id = serializers.UUIDField(required=False)
    recording = VisibleRecording()
    start_s = serializers.FloatField()
    end_s = serializers.FloatField()


class VersionSerializer(serializers.Serializer[Any]):
    version = serializers.IntegerField(min_value=1, help_text="The version that you saw.")
    change_id = serializers.UUIDField(required=False)


class ChangeSerializer(EditSerializer, VersionSerializer):
    start_s = serializers.FloatField(required=False)
    end_s = serializers.FloatField(required=False)
    deleted = serializers.BooleanField(required=False)


class RevisionSerializer(serializers.ModelSerializer[Revision]):
    editor = serializers.CharField(source="editor.username", default="", read_only=True)

    class Meta:
        model = Revision
        fields = ["version", "editor", "at", "action", "comment", "state"]
