"""What the game sends. Pictures and sounds travel inside a round, so no address or header can give one away."""

import base64
from collections.abc import Iterable
from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from analysis.crowd.skill import answered, habits, skill
from annotations.calls.api.serializers import LARGEST_ID
from annotations.game.media import Media
from annotations.game.models import Choice, Player, PuzzleState
from annotations.game.skill import records
from annotations.game.stock import Shortage, plays_simulated
from annotations.recordings.models import Collection


class MediaSerializer(serializers.Serializer[Media]):
    picture = serializers.SerializerMethodField(help_text="A JPEG, in base64.")
    sound = serializers.SerializerMethodField(help_text="An MP3, in base64.")
    duration_s = serializers.SerializerMethodField()

    def get_picture(self, media: Media) -> str:
        return base64.b64encode(media.picture).decode()

    def get_sound(self, media: Media) -> str:
        return base64.b64encode(media.sound).decode()

    def get_duration_s(self, media: Media) -> float:
        return round(media.duration_s, 1)


class RoundSerializer(serializers.Serializer[Any]):
    id = serializers.UUIDField(allow_null=True, help_text="Null in practice.")
    call = MediaSerializer()
    left = MediaSerializer()
    right = MediaSerializer()
    simulated = serializers.BooleanField()
    credits = serializers.ListField(child=serializers.CharField())


def credits_of(collections: Iterable[Collection]) -> list[str]:
    return sorted({f"{each.credit or each.name} {each.licence}".strip() for each in collections})


class AskSerializer(serializers.Serializer[Any]):
    holding = serializers.UUIDField(default=None, allow_null=True, help_text="The round on show, to get the next.")


class DealSerializer(serializers.Serializer[Any]):
    round = RoundSerializer(allow_null=True)
    why_not = serializers.ChoiceField(Shortage.choices, allow_null=True)


class TypesSerializer(serializers.Serializer[Any]):
    call = serializers.CharField(allow_null=True, help_text="Null where it is not known.")
    left = serializers.CharField()
    right = serializers.CharField()


class DrillSerializer(serializers.Serializer[Any]):
    type = serializers.ListField(
        child=serializers.IntegerField(min_value=1, max_value=LARGEST_ID), min_length=1, max_length=60
    )


class PracticeSerializer(serializers.Serializer[Any]):
    round = RoundSerializer()
    types = TypesSerializer()


class SkillSerializer(serializers.Serializer[Any]):
    mean = serializers.FloatField()
    low = serializers.FloatField()
    high = serializers.FloatField()
    probes = serializers.IntegerField()
    heeded = serializers.BooleanField(help_text="Whether the player's votes count.")


class PlayerSerializer(serializers.ModelSerializer[Player]):
    skill = serializers.SerializerMethodField()

    class Meta:
        model = Player
        fields = ["score", "streak", "skill", "listed", "taught"]
        read_only_fields = ["score", "streak"]

    @extend_schema_field(SkillSerializer(allow_null=True))
    def get_skill(self, player: Player) -> dict[str, Any] | None:
        record = records([player.pk], simulated=plays_simulated(player))[player.pk]
        return {**vars(skill(record)), "heeded": habits(record).heeded} if answered(record) else None

    def update(self, instance: Player, validated_data: dict[str, Any]) -> Player:
        Player.objects.filter(pk=instance.pk).update(**validated_data)
        instance.refresh_from_db()
        return instance


class ChoiceSerializer(serializers.Serializer[Any]):
    choice = serializers.ChoiceField(Choice.choices)


class FeedbackSerializer(ChoiceSerializer):
    types = TypesSerializer()
    points = serializers.IntegerField()
    settled_as = serializers.CharField(allow_null=True, help_text="The type that the players have agreed on.")
    player = PlayerSerializer()


class PlaceSerializer(serializers.Serializer[Any]):
    username = serializers.CharField(source="person.username")
    score = serializers.IntegerField()


class StandingsSerializer(serializers.Serializer[Any]):
    leaders = PlaceSerializer(many=True, help_text="Only those who chose to be listed.")
    place = serializers.IntegerField(help_text="The player's among them, or what it would be.")
    votes = serializers.IntegerField()
    settled = serializers.IntegerField(help_text="Settled calls that the player voted on.")


def standings_of(player: Player, count: int) -> dict[str, Any]:
    listed = Player.objects.filter(listed=True, person__is_active=True)
    votes = player.rounds.filter(probe=False, answered_at__isnull=False).exclude(choice=Choice.NOT_SURE)
    return {
        "leaders": listed.select_related("person").order_by("-score", "pk")[:count],
        "place": listed.filter(score__gt=player.score).count() + 1,
        "votes": votes.count(),
        "settled": votes.filter(puzzle__state=PuzzleState.SETTLED).count(),
    }
