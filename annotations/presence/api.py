"""The hours that wait for an expert, and the marks on a deployment's timeline."""

from typing import Any

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from annotations.calls.api.serializers import LARGEST_ID, CallSerializer
from annotations.calls.assignment.box_comparison import ANY_CALL
from annotations.calls.choices import CallStatus
from annotations.calls.models import Call, blinded_recordings
from annotations.core.validation import validated
from annotations.people.models import Level
from annotations.presence.encounters.subscriptions import headline
from annotations.presence.encounters.tracks import call_marks
from annotations.presence.forms import PresenceChoice
from annotations.presence.hours.heard_calls import calls_in, likeliest, lowered_in
from annotations.presence.hours.places import HOUR_S, StationInCollection
from annotations.presence.models import Encounter
from annotations.recordings.api import STORABLE_MOMENT
from annotations.recordings.deployments.assignment import visible_deployments
from annotations.recordings.deployments.timeline import moment
from annotations.review.desk.serializers import ReviewedProposal
from annotations.vocabulary.models import Label
from annotations.vocabulary.species import ORCA
from annotations.vocabulary.spelling import label_key

HOURS_AT_ONCE = 2
SHOWN = 8
MOST_MARKS = 1500


class HourProposal(ReviewedProposal):
    picture = serializers.CharField(source="picture_url")
    sound = serializers.CharField(source="sound_url")

    class Meta(ReviewedProposal.Meta):
        fields = [*ReviewedProposal.Meta.fields, "recording", "score", "picture", "sound"]


class HourCall(serializers.Serializer[Any]):
    time = serializers.CharField(help_text="On the station's clock.")
    annotation = CallSerializer(allow_null=True)
    proposal = HourProposal(allow_null=True)


class OtherProposal(serializers.Serializer[Any]):
    id = serializers.UUIDField(source="lead")
    recording = serializers.IntegerField()
    start_s = serializers.FloatField()


class DoubtfulHour(serializers.Serializer[Any]):
    hour = serializers.IntegerField(help_text="Its start, in seconds since 1970.")
    title = serializers.CharField()
    calls = HourCall(many=True, help_text="All that people have boxed, and the detector's likeliest.")
    others = OtherProposal(many=True, help_text="The rest of its proposals, the lowered ones too.")


class DoubtfulHours(serializers.Serializer[Any]):
    results = DoubtfulHour(many=True)
    next = serializers.IntegerField(allow_null=True, help_text="Pass it as `after`.")
    remaining = serializers.IntegerField(help_text="The hours after these.")
    orca_call = serializers.IntegerField(help_text="The label that a call of no type is verified with.")


class HoursQuery(serializers.Serializer[Any]):
    after = serializers.IntegerField(default=-LARGEST_ID, min_value=-LARGEST_ID, max_value=LARGEST_ID)
    lowered = serializers.BooleanField(default=False, help_text="The hours that hold only lowered proposals instead.")


class Doubtful(APIView):
    read_level = Level.EXPERT

    @extend_schema(
        parameters=[HoursQuery, *(OpenApiParameter(name) for name in ("station", "collection", "first", "last"))],
        responses=DoubtfulHours,
    )
    def get(self, request: Request) -> Response:
        """A station's next hours with orca calls of which none is verified, in any season unless one is asked for."""
        choice = PresenceChoice(request.user, request.query_params)
        asked = validated(HoursQuery(data=request.query_params))
        hours = list(choice.doubtful_hours(lowered=asked["lowered"]).filter(hour__gt=asked["after"]))
        found = (self.hour(choice, hour, lowered=asked["lowered"]) for hour in hours[:HOURS_AT_ONCE])
        page = {
            "results": list(filter(None, found)),
            "next": hours[HOURS_AT_ONCE - 1] if hours[HOURS_AT_ONCE:] else None,
            "remaining": len(hours[HOURS_AT_ONCE:]),
            "orca_call": Label.objects.get(catalog=None, key=label_key(ANY_CALL)).pk,
        }
        return Response(DoubtfulHours(page, context={"request": request}).data)

    def hour(self, choice: PresenceChoice, hour: int, *, lowered: bool) -> dict[str, Any] | None:
        """As it is now, since the counts follow a moment later."""
        sounds = [sound for place in choice.places for sound in place.sounds(hour, hour + HOUR_S)]
        if blinded_recordings().filter(recording__in=[sound.recording for sound in sounds]).exists():
            return None
        heard = likeliest(call for call in calls_in(sounds, hour, hour + HOUR_S) if call.species == ORCA)
        if heard and (lowered or heard[0].verified):
            return None
        set_aside = lowered_in(sounds, hour, hour + HOUR_S)
        starts = set_aside if lowered else {call.pk: call.start for call in heard}
        if not starts:
            return None
        count, visible = max(SHOWN, sum(call.by_people for call in heard)), Call.objects.visible_to(self.request.user)
        first = list(starts)[:count]
        shown: dict[int, Call] = visible.for_display().in_bulk(first)
        calls = []
        for call in filter(None, map(shown.get, first)):
            kind = "proposal" if call.status == CallStatus.PROPOSED else "annotation"
            time = f"{moment(starts[call.pk]).astimezone(choice.zone):%H:%M:%S}"
            calls.append({"time": time, "annotation": None, "proposal": None, kind: call})
        rest = visible.filter(status=CallStatus.PROPOSED, pk__in={*starts, *set_aside} - {*first})
        others = rest.values("lead", "recording", "start_s")
        local = moment(hour).astimezone(choice.zone)
        return {
            "hour": hour,
            "title": f"{local:%A} {local.day} {local:%B %Y, %H:%M %Z}",
            "calls": calls,
            "others": others,
        }


class MarksQuery(serializers.Serializer[Any]):
    deployment = serializers.IntegerField(min_value=1, max_value=LARGEST_ID)
    to = serializers.DateTimeField(validators=STORABLE_MOMENT)

    def get_fields(self) -> Any:
        return {**super().get_fields(), "from": serializers.DateTimeField(validators=STORABLE_MOMENT)}


class Mark(serializers.Serializer[Any]):
    start = serializers.DateTimeField()
    end = serializers.DateTimeField()


class CallsMark(Mark):
    count = serializers.IntegerField()
    verified = serializers.IntegerField()


class EncounterMark(Mark):
    url = serializers.CharField()
    title = serializers.CharField()


class MarksSerializer(serializers.Serializer[Any]):
    calls = CallsMark(many=True)
    encounters = EncounterMark(many=True, help_text=f"The {MOST_MARKS} with the most calls.")


class Marks(APIView):
    @extend_schema(parameters=[MarksQuery], responses=MarksSerializer)
    def get(self, request: Request) -> Response:
        """The orca calls and the encounters at a deployment's station in a span of time."""
        query = validated(MarksQuery(data=request.query_params))
        deployment = get_object_or_404(visible_deployments(request.user), pk=query["deployment"])
        place, start, end = (
            StationInCollection(deployment.station, deployment.collection),
            query["from"].timestamp(),
            query["to"].timestamp(),
        )
        if end <= start:
            raise serializers.ValidationError("The span must end after it starts.")
        found = Encounter.objects.visible_to(request.user).present().filter(**place.where).overlapping(start, end)
        encounters = list(found.defer("types", "guesses", "notes").order_by("-calls")[:MOST_MARKS])
        for each in encounters:
            each.station, each.collection = place.station, place.collection
        marks = {
            "calls": [
                {"start": moment(x.start), "end": moment(x.end), "count": x.calls, "verified": x.verified}
                for x in call_marks(place, start, end, MOST_MARKS)
            ],
            "encounters": [
                {"start": x.starts_at, "end": x.ends_at, "url": x.get_absolute_url(), "title": headline(x)}
                for x in encounters
            ],
        }
        return Response(marks)
