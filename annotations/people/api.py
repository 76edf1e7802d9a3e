import json
from typing import Any

from django.db import transaction
from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers

from annotations.core.serializers import QuickModelSerializer
from annotations.people.models import Level, User
from annotations.people.rights import person

LARGEST_PREFERENCES = 20_000


class MeSerializer(QuickModelSerializer[User]):
    level = serializers.CharField(read_only=True, help_text="account, annotator, expert or admin")
    preferences = serializers.DictField(child=serializers.JSONField(allow_null=True), required=False)

    class Meta:
        model = User
        fields = ["username", "level", "preferences"]
        read_only_fields = ["username"]

    @transaction.atomic
    def update(self, instance: User, validated_data: dict[str, Any]) -> User:
        stored = User.objects.select_for_update().get(pk=instance.pk).preferences
        instance.preferences = stored | validated_data.get("preferences", {})
        text = json.dumps(instance.preferences)
        if len(text) > LARGEST_PREFERENCES or r"\u0000" in text or r"\ud" in text:
            raise serializers.ValidationError(
                {"preferences": [f"Preferences are plain text, up to {LARGEST_PREFERENCES:,} characters."]}
            )
        instance.save(update_fields=["preferences"])
        return instance


@extend_schema(tags=["people"])
class Me(generics.RetrieveUpdateAPIView[User]):
    """Who is signed in. A change of preferences is merged into those stored, key by key."""

    read_level = write_level = Level.ACCOUNT
    serializer_class = MeSerializer
    http_method_names = ["get", "patch", "head", "options"]

    def get_object(self) -> User:
        return person(self.request)
