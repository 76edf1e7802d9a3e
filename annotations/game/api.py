from typing import Any
from uuid import UUID

from django.utils.decorators import method_decorator
from django.views.decorators.cache import cache_control
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from annotations.core.errors import Unavailable
from annotations.core.validation import validated
from annotations.game import serializers, stock
from annotations.game.deals import Dealt, deal
from annotations.game.media import reference_media
from annotations.game.models import Player
from annotations.game.practice import Practice, drill_for, practice_for
from annotations.game.serializers import credits_of
from annotations.game.votes import known_type, take_answer
from annotations.people.models import Level
from annotations.people.rights import person
from annotations.vocabulary.models import Label

LEADERS = 20
SIDES = ("call", "left", "right")


@extend_schema(tags=["game"])
@method_decorator(cache_control(no_store=True), name="dispatch")
class GameView(APIView):
    read_level = write_level = Level.ACCOUNT

    def player(self) -> Player:
        return Player.objects.get_or_create(person=person(self.request))[0]


class Rounds(GameView):
    @extend_schema(request=serializers.AskSerializer, responses=serializers.DealSerializer)
    def post(self, request: Request) -> Response:
        """Get a round. While the answer is "preparing", ask again shortly."""
        asked = validated(serializers.AskSerializer(data=request.data))
        player = self.player()
        # A worker makes puzzles before probes, so a round dealt in between would be known to be real.
        if stock.is_being_stocked(player):
            return Response({"round": None, "why_not": stock.Shortage.PREPARING})
        dealt = deal(player, asked["holding"])
        stock.restock(player, waiting=dealt is None)
        why_not = None if dealt else stock.why_none(player)
        return Response(serializers.DealSerializer({"round": dealt and _shown(dealt), "why_not": why_not}).data)


def _shown(dealt: Dealt) -> dict[str, Any]:
    try:
        media = [dealt.lineup.media, *map(reference_media, dealt.options)]
    except Unavailable:
        # The round is withdrawn with its lineup, so that audio that is away holds nobody up twice.
        dealt.lineup.delete()
        raise
    sources = [dealt.lineup.collection, *(option.recording.collection for option in dealt.options)]
    return {
        "id": dealt.round.uuid,
        **dict(zip(SIDES, media, strict=True)),
        "simulated": dealt.lineup.collection.simulated,
        "credits": credits_of(sources),
    }


class Answer(GameView):
    @extend_schema(request=serializers.ChoiceSerializer, responses=serializers.FeedbackSerializer)
    def put(self, request: Request, uuid: UUID) -> Response:
        """Answer a round. Sending an answer again changes nothing, and gets the first one's feedback."""
        given = validated(serializers.ChoiceSerializer(data=request.data))
        player = self.player()
        round_ = take_answer(player, uuid, given["choice"])
        truth = Label.objects.filter(pk=known_type(round_) or 0).first()
        feedback = {
            "choice": round_.choice,
            "types": dict(zip(SIDES, (truth, round_.left_type, round_.right_type), strict=True)),
            "points": round_.points,
            "settled_as": round_.puzzle and round_.puzzle.label,
            "player": player,
        }
        return Response(serializers.FeedbackSerializer(feedback).data)


class PracticeRound(GameView):
    read_level = Level.PUBLIC

    @extend_schema(responses=serializers.PracticeSerializer)
    def get(self, request: Request) -> Response:
        """A round that counts for nothing, with its answer."""
        return _with_answer(practice_for(request.user))


class DrillRound(GameView):
    read_level = Level.PUBLIC

    @extend_schema(parameters=[serializers.DrillSerializer], responses=serializers.PracticeSerializer)
    def get(self, request: Request) -> Response:
        """A practice round on chosen call types."""
        asked = validated(serializers.DrillSerializer(data=request.query_params))
        return _with_answer(drill_for(request.user, asked["type"]))


def _with_answer(practice: Practice) -> Response:
    media = dict(zip(SIDES, practice.media, strict=True))
    shown = {"id": None, **media, "simulated": practice.simulated, "credits": credits_of(practice.sources)}
    types = dict(zip(SIDES, practice.types, strict=True))
    return Response(serializers.PracticeSerializer({"round": shown, "types": types}).data)


class PlayerView(GameView):
    @extend_schema(request=serializers.PlayerSerializer, responses=serializers.PlayerSerializer)
    def patch(self, request: Request) -> Response:
        """Join or leave the leaderboard, or finish the tutorial."""
        changed = serializers.PlayerSerializer(self.player(), data=request.data, partial=True)
        changed.is_valid(raise_exception=True)
        changed.save()
        return Response(changed.data)


class Standings(GameView):
    @extend_schema(responses=serializers.StandingsSerializer)
    def get(self, request: Request) -> Response:
        """The leaderboard, and what the player has done."""
        return Response(serializers.StandingsSerializer(serializers.standings_of(self.player(), LEADERS)).data)
