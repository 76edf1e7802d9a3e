import math
from typing import Any

from rest_framework import serializers

from analysis.voices.voices import VOICES
from annotations.matching.models import Correction
from annotations.matching.web.api import Pairs

MOST_POINTS = 10_000
"""The most points in one voice. The longest call has 6,000 frames."""
MOST_CUTS = 100
LARGEST_NUMBER = 1e7


class FiniteNumber(serializers.FloatField):
    def to_internal_value(self, data: Any) -> float:
        number = super().to_internal_value(data)
        if not math.isfinite(number) or not 0 <= number <= LARGEST_NUMBER:
            raise serializers.ValidationError(f"Give a number from 0 to {LARGEST_NUMBER:,.0f}.")
        return number


class Points(Pairs):
    child = serializers.ListField(child=FiniteNumber(), min_length=2, max_length=2)

    def __init__(self, **options: Any) -> None:
        super().__init__(max_length=MOST_POINTS, help_text="[seconds, hertz] pairs.", **options)


class CutsSerializer(serializers.Serializer[Any]):
    """The times between a voice's subunits. A voice that is absent is cut by the rules."""

    low = serializers.ListField(child=FiniteNumber(), max_length=MOST_CUTS, required=False)
    high = serializers.ListField(child=FiniteNumber(), max_length=MOST_CUTS, required=False)


class CutContourSerializer(serializers.Serializer[Any]):
    low = Points()
    high = Points()
    cuts = CutsSerializer(default=dict)


class NewCorrectionSerializer(CutContourSerializer):
    change_id = serializers.UUIDField(help_text="Made by the sender, so a correction sent twice is stored once.")
    number = serializers.IntegerField(min_value=0, help_text="As it came with the contour that was corrected.")
    key = serializers.CharField(help_text="Likewise.")


class UndoSerializer(serializers.Serializer[Any]):
    undoes = serializers.UUIDField(help_text="The correction's `change_id`.")


class CorrectionSerializer(serializers.ModelSerializer[Correction]):
    author = serializers.CharField(source="author.username")

    class Meta:
        model = Correction
        fields = ["number", "kind", "author", "at"]


class ContourVersionSerializer(serializers.Serializer[Any]):
    contour = CutContourSerializer()
    correction = CorrectionSerializer(allow_null=True, help_text="Null for the tracker's contour.")


class SubunitSerializer(serializers.Serializer[Any]):
    voice = serializers.ChoiceField(VOICES)
    start_s = serializers.FloatField()
    end_s = serializers.FloatField()


class ReadingSerializer(SubunitSerializer):
    unit = serializers.CharField(allow_null=True, help_text="The study's unit that it is most like.")
    percentile = serializers.FloatField(help_text="The share of that unit's own matches that fit it worse.")


class SecondOpinionSerializer(serializers.Serializer[Any]):
    study = serializers.CharField()
    page = serializers.CharField()
    error = serializers.FloatField(help_text="The share of held-out calls that the study named wrongly.")
    types = serializers.ListField(child=serializers.CharField(), help_text="Those that the study can name.")
    label = serializers.CharField()  # type: ignore[assignment]
    is_typical = serializers.BooleanField(help_text="False if the call is unlike that type's exemplars.")
    runners_up = serializers.ListField(child=serializers.CharField())
    learned_from = serializers.BooleanField(help_text="Whether the study was fitted to this call.")
    subunits = ReadingSerializer(many=True)


class StandingContourSerializer(ContourVersionSerializer):
    contour = CutContourSerializer(allow_null=True, help_text="Null until the call has been analysed.")
    checked = serializers.BooleanField(help_text="False if any of it is the tracker's alone, as after the box grew.")
    number = serializers.IntegerField(help_text="How many corrections the call has.")
    key = serializers.CharField(help_text="Changes when the call's box does.")
    subunits = SubunitSerializer(many=True)
    measurements = serializers.DictField(child=serializers.FloatField(allow_null=True))
    opinion = SecondOpinionSerializer(allow_null=True)


class StaleContourSerializer(serializers.Serializer[Any]):
    detail = serializers.CharField()
    current = StandingContourSerializer()


class OpinionQuery(serializers.Serializer[Any]):
    opinion = serializers.BooleanField(default=False, help_text="Add the latest subunit study's verdict.")


class LineSerializer(serializers.Serializer[Any]):
    voice = serializers.ChoiceField(VOICES)
    points = Points()
