"""What a file's sound offers an expert who cuts it: where its background breaks, and the speed that its hum gives."""

from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from analysis.clip import Clip
from annotations.people.models import Level
from annotations.recordings.media.api import PartQuery, RecordingPartView
from annotations.recordings.media.sound import Reader, summary_of
from annotations.recordings.models import Recording, Station
from annotations.recordings.storage.derived_files import DerivedFiles
from annotations.recordings.storage.repairs import read_derived

if TYPE_CHECKING:
    from analysis.spectrogram.overview import Summary


class CutOffersSerializer(serializers.Serializer[Any]):
    breaks_s = serializers.ListField(child=serializers.FloatField(), help_text="Where the background changes at once.")
    stations = serializers.ListField(child=serializers.CharField(), help_text="The names that are in use.")


class HumSerializer(serializers.Serializer[Any]):
    speed = serializers.FloatField(allow_null=True, help_text="Null if there is no hum, or it may be something else.")
    mains_hz = serializers.IntegerField(allow_null=True)
    heard_hz = serializers.FloatField(allow_null=True, help_text="The hum's pitch in the file.")


class CutOffers(RecordingPartView):
    query = PartQuery
    read_level = Level.EXPERT

    @extend_schema(parameters=[PartQuery], responses=CutOffersSerializer)
    def get(self, request: Request, pk: int) -> Response:
        """The places at which the recorder may have been stopped, and station names for the segments between."""
        recording, part = self.asked_for(request, pk)
        summary, overview = summary_of(recording), DerivedFiles(recording.sha256).overview
        breaks_s = read_derived(recording, overview, lambda path: _breaks(path, summary, part["channel"]))
        in_use = Station.objects.filter(channels__recording__in=Recording.objects.visible_to(request.user))
        stations = in_use.values_list("name", flat=True).distinct()
        return Response({"breaks_s": [at for at in breaks_s if part["start"] < at < part["end"]], "stations": stations})


@lru_cache(maxsize=64)
def _breaks(overview: Path, summary: "Summary", channel: int) -> list[float]:
    # These load SciPy, which the site can start without.
    from analysis.spectrogram.overview import Geometry, map_tiers
    from analysis.tapes.breaks import band_levels, find_breaks

    geometry = Geometry(summary.rate)
    levels_db = band_levels(map_tiers(overview, geometry, summary)[0][:, channel - 1], geometry)
    return [round(at_s, 2) for at_s in find_breaks(levels_db, geometry.column_s)]


class MainsHum(RecordingPartView):
    query = PartQuery
    read_level = Level.EXPERT

    @extend_schema(parameters=[PartQuery], responses=HumSerializer)
    def get(self, request: Request, pk: int) -> Response:
        """The tape speed that the mains hum between two times gives. Nothing is changed."""
        from analysis.tapes.hum import find_hum, windows_to_hear  # It loads SciPy, which the site can start without.

        recording, part = self.asked_for(request, pk)
        windows = windows_to_hear((part["start"], min(part["end"], recording.duration_s)))
        with Reader(recording, part["channel"]) as reader:
            hum = find_hum(Clip(reader.read(*reader.frames(each)), recording.rate) for each in windows)
        if hum is None:
            return Response(dict.fromkeys(HumSerializer().fields))
        return Response({"speed": round(hum.speed, 4), "mains_hz": hum.mains_hz, "heard_hz": round(hum.heard_hz, 2)})
