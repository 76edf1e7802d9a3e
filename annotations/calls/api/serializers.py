from typing import Any
from uuid import UUID, uuid4

from rest_framework import serializers

from annotations.calls import lab_fields, visibility
from annotations.calls.bounded import BOUNDS
from annotations.calls.choices import Basis, CallStatus, Status
from annotations.calls.models import LONGEST_NOTE, Box, Call, Revision
from annotations.calls.saving.edits import Edit
from annotations.core.prepared import first
from annotations.core.serializers import FieldsBuiltOnce, QuickModelSerializer
from annotations.core.validation import validated
from annotations.people.rights import person
from annotations.recordings.models import Recording, visible_recording
from annotations.vocabulary.pods import MOST_PODS

LARGEST_ID = 2**63 - 1


def related_id(**options: Any) -> dict[str, Any]:
    """Options that make a related field refuse whatever cannot be an id."""
    return {"pk_field": serializers.IntegerField(min_value=1, max_value=LARGEST_ID), **options}


class VisibleRecording(serializers.PrimaryKeyRelatedField[Recording]):
    def __init__(self) -> None:
        super().__init__(**related_id(queryset=Recording.objects.none()))

    def to_internal_value(self, data: Any) -> Recording:
        pk = self.pk_field.to_internal_value(data)  # type: ignore[union-attr]
        return first(visible_recording(self.context["request"].user, pk)) or self.fail("does_not_exist", pk_value=pk)


class AnnotationSerializer(QuickModelSerializer[Box]):
    """A person's box. It also has `field_ID` for each of the lab's own fields that is set."""

    id = serializers.UUIDField(source="uuid", read_only=True)
    label_name = serializers.CharField(source="label.name", default="", read_only=True)
    author = serializers.CharField(source="author.username", default="", read_only=True)
    pods = serializers.ListField(child=serializers.CharField(), source="pod_names", read_only=True)
    can_edit = serializers.SerializerMethodField()
    call = serializers.IntegerField(source="call_id", read_only=True, help_text="Shared by the boxes round one call.")
    call_status = serializers.ChoiceField(CallStatus.choices, source="call.status", read_only=True)
    lead = serializers.UUIDField(source="call.lead_id", read_only=True, help_text="The box that stands for the call.")
    twin_of = serializers.UUIDField(source="call.twin_of", read_only=True, allow_null=True)
    cursor = serializers.IntegerField(source="call.cursor", read_only=True, help_text="Rises when its call changes.")

    class Meta:
        model = Box
        fields = [
            *("id", "recording", *BOUNDS, "label", "label_name", "unsure", "pods", "note"),
            *("author", "status", "deleted", "version", "updated_at", "can_edit"),
            *("call", "call_status", "lead", "twin_of", "cursor"),
        ]
        read_only_fields = fields

    def to_representation(self, box: Box) -> Any:
        return super().to_representation(box) | box.field_values

    def get_can_edit(self, box: Box) -> bool:
        return visibility.may_change(self.context["request"].user, box.author_id, box.status)


def lead_of(call: Call) -> Box:
    """A call's standing box, with what `for_display` has loaded."""
    lead = call.lead
    lead.call, lead.recording, lead.label = call, call.recording, call.label
    return lead


class PlayableSerializer(serializers.Serializer[Any]):
    """What it takes to show a box as a picture that plays."""

    picture = serializers.CharField(source="picture_url", read_only=True)
    sound = serializers.CharField(source="sound_url", read_only=True)
    page = serializers.CharField(source="get_absolute_url", read_only=True)
    recording_name = serializers.CharField(source="recording.name", read_only=True)
    tape_speed = serializers.FloatField(
        source="unbroken.speed",
        read_only=True,
        help_text="The sound is corrected for it, and the bounds are not.",
    )

    FIELDS = ("picture", "sound", "page", "recording_name", "tape_speed")


class CallSerializer(PlayableSerializer, AnnotationSerializer):
    """A call, as the box that stands for it."""

    class Meta(AnnotationSerializer.Meta):
        fields = [*AnnotationSerializer.Meta.fields, *PlayableSerializer.FIELDS]

    def to_representation(self, call: Any) -> Any:
        return super().to_representation(lead_of(call))


class SavedSerializer(AnnotationSerializer):
    saved_version = serializers.SerializerMethodField(help_text="The version that this change produced.")

    class Meta(AnnotationSerializer.Meta):
        fields = [*AnnotationSerializer.Meta.fields, "saved_version"]

    def get_saved_version(self, box: Box) -> int:
        return int(self.context["saved_version"])


class ConflictSerializer(serializers.Serializer[Any]):
    detail = serializers.CharField()
    current = AnnotationSerializer()


class HowSerializer(FieldsBuiltOnce[Any]):
    """How a change is made."""

    change_id = serializers.UUIDField(required=False, help_text="Make one per change: sending it again is harmless.")
    comment = serializers.CharField(required=False, allow_blank=True, max_length=LONGEST_NOTE)
    undoes = serializers.UUIDField(
        required=False, help_text="The `change_id` that this takes back. A conflict if others have worked on it since."
    )

    def split(self) -> tuple[Edit, dict[str, Any]]:
        """Validate, and part how the change is made from what it sets."""
        fields = validated(self)
        names = ("source", "suggestion_shown", "comment", "call_status", "undoes", "moved_from")
        how = {name: fields.pop(name) for name in names if name in fields}
        change_id = fields.pop("change_id", None) or fields.get("id") or uuid4()
        return Edit(person(self.context["request"]), change_id, **how), fields


class EditSerializer(HowSerializer):
    """The fields that both a new and a changed box can set. `field_ID` sets one of the lab's own, or clears it."""

    source = serializers.ChoiceField([Basis.TYPED, Basis.SUGGESTION], required=False)  # type: ignore[assignment]
    suggestion_shown = serializers.BooleanField(required=False)
    call_status = serializers.ChoiceField(
        CallStatus.choices, required=False, help_text="The call's, as you saw it. A conflict if it is another now."
    )

    moved_from = serializers.UUIDField(
        required=False,
        help_text="Your box in an adjoining file, whose history, contour and thread this one takes over.",
    )

    channel = serializers.IntegerField(required=False, min_value=1)
    low_hz = serializers.FloatField(required=False, allow_null=True)
    high_hz = serializers.FloatField(required=False, allow_null=True)
    label = serializers.IntegerField(  # type: ignore[assignment]
        required=False, allow_null=True, min_value=1, max_value=LARGEST_ID
    )
    unsure = serializers.BooleanField(required=False)
    pods = serializers.ListField(child=serializers.CharField(), required=False, max_length=MOST_PODS)
    note = serializers.CharField(required=False, allow_blank=True, max_length=LONGEST_NOTE)
    status = serializers.ChoiceField(Status.choices, required=False, help_text="Experts only. It settles the call.")

    def validate_moved_from(self, uuid: UUID) -> Box:
        if box := Box.objects.visible_to(self.context["request"].user).annotations().filter(uuid=uuid).first():
            return box
        raise serializers.ValidationError("There is no such annotation.")

    def to_internal_value(self, data: Any) -> Any:
        return super().to_internal_value(data) | {key: data[key] for key in data if lab_fields.KEY.fullmatch(key)}


class DrawSerializer(EditSerializer):
    id = serializers.UUIDField(required=False)
    recording = VisibleRecording()
    start_s = serializers.FloatField()
    end_s = serializers.FloatField()


class VersionSerializer(FieldsBuiltOnce[Any]):
    version = serializers.IntegerField(min_value=1, help_text="The version that you saw.")
    change_id = serializers.UUIDField(required=False)


class ChangeSerializer(EditSerializer, VersionSerializer):
    start_s = serializers.FloatField(required=False)
    end_s = serializers.FloatField(required=False)
    deleted = serializers.BooleanField(required=False)


class RegroupSerializer(HowSerializer, VersionSerializer):
    into = serializers.UUIDField(
        allow_null=True, help_text="A box of the call to join this one's to, or null to part this box from its call."
    )


class RevisionSerializer(QuickModelSerializer[Revision]):
    editor = serializers.CharField(source="editor.username", default="", read_only=True)
    box = serializers.UUIDField(source="box.uuid", read_only=True)

    class Meta:
        model = Revision
        fields = ["box", "version", "editor", "at", "action", "comment", "state"]
