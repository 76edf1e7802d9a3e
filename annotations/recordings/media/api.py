"""Pictures and sound of any part of a recording, over HTTP."""

import hashlib
import math
from typing import Any, ClassVar

from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404
from django.utils.cache import get_conditional_response
from django.utils.http import quote_etag
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiResponse, extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.views import APIView

from analysis.audio.reading import HIGHEST_RATE
from analysis.clip import Span
from analysis.spectrogram.view import VERSION, View
from annotations.core.validation import validated
from annotations.recordings.deployments.timeline import reach_s
from annotations.recordings.media.pictures import picture
from annotations.recordings.media.ranges import ranged_response
from annotations.recordings.media.sound import Reader, playback_of
from annotations.recordings.media.unbroken import unbroken_at
from annotations.recordings.models import Recording

# Short, since a collection can be made private. After this, a browser asks again and gets a 304.
FRESH_FOR_S = 600


class Number(serializers.FloatField):
    def to_internal_value(self, data: Any) -> float:
        number = super().to_internal_value(data)
        if not math.isfinite(number):
            self.fail("invalid")
        return number


class PartQuery(serializers.Serializer[None]):
    """Which part of the recording in the context is wanted."""

    channel = serializers.IntegerField(min_value=1, default=1)
    start = Number(min_value=0, default=0.0, help_text="Seconds.")
    end = Number(
        min_value=0,
        required=False,
        help_text="Seconds; by default the recording's end. Past it, the next file runs on.",
    )
    low_hz = Number(min_value=0, max_value=HIGHEST_RATE, default=0.0)
    high_hz = Number(min_value=0, max_value=HIGHEST_RATE, required=False)

    def defaults(self, recording: Recording) -> dict[str, Any]:
        return {"end": recording.duration_s, "high_hz": recording.rate / 2}

    def validate(self, given: dict[str, Any]) -> dict[str, Any]:
        recording: Recording = self.context["recording"]
        part = self.defaults(recording) | given
        problems = {}
        if part["channel"] > recording.channels:
            problems["channel"] = f"The recording has only {recording.channels}."
        if part["start"] >= recording.duration_s and part["start"] >= reach_s(recording, part["channel"]):
            problems["start"] = f"The recording ends at {recording.duration_s:g} s."
        elif part["end"] - part["start"] < 1e-4:
            problems["end"] = "It must come at least 0.1 ms after the start."
        # A map's coarsest tile may be several times as long as the recording.
        elif part["end"] > 16 * recording.duration_s + 600 and part["end"] > 1 + reach_s(recording, part["channel"]):
            problems["end"] = f"That is far beyond the recording's end, at {recording.duration_s:g} s."
        if part["high_hz"] - part["low_hz"] < 1:
            problems["high_hz"] = "It must be at least 1 Hz above low_hz."
        if problems:
            raise serializers.ValidationError(problems)
        return part


class PictureQuery(PartQuery):
    width = serializers.IntegerField(min_value=1, max_value=4096, default=1600)
    height = serializers.IntegerField(min_value=1, max_value=2048, default=512)
    window_s = Number(min_value=0.0005, max_value=1, required=False, help_text="The length of the Hann window.")
    flatten = serializers.BooleanField(default=True, help_text="Draw each frequency relative to its steady noise.")
    palette = serializers.ChoiceField(
        ["colour", "raw"], default="colour", help_text="Raw is grey: the background is near 64, and a step is 0.25 dB."
    )

    def defaults(self, recording: Recording) -> dict[str, Any]:
        view = {"high_hz": recording.default_high_hz, "window_s": recording.default_window_s}
        return super().defaults(recording) | view


class SoundQuery(PartQuery):
    speed = Number(min_value=1 / 16, max_value=4, default=1.0, help_text="Pitch changes with it.")
    gain_db = Number(min_value=-20, max_value=40, default=0.0, help_text="Added to a level that is already audible.")


class RecordingPartView(APIView):
    """The base of the views that send part of a recording, which check the query and set the caching headers."""

    query: ClassVar[type[PartQuery]]

    def perform_content_negotiation(self, request: Request, force: bool = False) -> Any:
        """Choose JSON for errors, even for an <img> or <audio> that does not ask for it."""
        return super().perform_content_negotiation(request, force=True)

    def deliver(self, recording: Recording, part: dict[str, Any]) -> HttpResponseBase:
        raise NotImplementedError

    def tape_key(self, recording: Recording, span: Span) -> str:
        """Names what the recording's cuts and speeds do to the answer."""
        return ""

    def asked_for(self, request: Request, pk: int) -> tuple[Recording, dict[str, Any]]:
        recording = get_object_or_404(Recording.objects.visible_to(request.user).select_related("collection"), pk=pk)
        given = {name: value for name, value in request.query_params.items() if value}
        return recording, validated(self.query(data=given, context={"recording": recording}))

    def answer(self, request: Request, pk: int) -> HttpResponseBase:
        recording, part = self.asked_for(request, pk)
        span = (part["start"], part["end"])
        around = Reader(recording, part["channel"]).neighbours_key(span) + self.tape_key(recording, span)
        etag = quote_etag(hashlib.sha256(f"{recording.sha256} {VERSION} {part}{around}".encode()).hexdigest()[:32])
        response = get_conditional_response(request, etag) or self.deliver(recording, part)
        if response.status_code < 400:
            response["ETag"] = etag
            # What lies past the end changes when a file arrives there, or leaves.
            may_run_on = part["end"] > recording.duration_s and recording.all_segments()[-1].starts_at
            lasts = not (recording.collection.private or may_run_on)
            response["Cache-Control"] = "private, " + (f"max-age={FRESH_FOR_S}" if lasts else "no-cache")
        return response


class Spectrogram(RecordingPartView):
    """A picture of any window. Pixel edges lie exactly on its bounds, so windows that adjoin have no seam."""

    query = PictureQuery

    @extend_schema(parameters=[PictureQuery], responses={(200, "image/png"): OpenApiTypes.BINARY})
    def get(self, request: Request, pk: int) -> HttpResponseBase:
        return self.answer(request, pk)

    def deliver(self, recording: Recording, part: dict[str, Any]) -> HttpResponseBase:
        shape = {name: value for name, value in part.items() if name not in ("start", "end", "palette")}
        view = View(start_s=part["start"], end_s=part["end"], **shape)
        return HttpResponse(picture(recording, view, coloured=part["palette"] == "colour"), "image/png")


class AudioView(RecordingPartView):
    """A mono 16-bit WAV that any browser plays, with byte ranges. Recording time is start + playing time × speed.

    On a tape, the sound is at its segment's true speed, and ends at the next cut. Without an `end` it runs across
    any cuts, and is then not corrected.
    """

    query = SoundQuery

    def tape_key(self, recording: Recording, span: Span) -> str:
        return unbroken_at(recording, span[0]).key(span)

    @extend_schema(
        parameters=[SoundQuery],
        responses={
            (200, "audio/wav"): OpenApiTypes.BINARY,
            (206, "audio/wav"): OpenApiTypes.BINARY,
            416: OpenApiResponse(description="The range lies outside the sound."),
        },
    )
    def get(self, request: Request, pk: int) -> HttpResponseBase:
        return self.answer(request, pk)

    def deliver(self, recording: Recording, part: dict[str, Any]) -> HttpResponseBase:
        filtered = part["low_hz"] > 0 or part["high_hz"] < recording.rate / 2
        band = (part["low_hz"], part["high_hz"]) if filtered else None
        span = (part["start"], part["end"])
        options = {"speed": part["speed"], "gain_db": part["gain_db"], "whole": not self.request.GET.get("end")}
        sound = playback_of(recording, part["channel"], span, band=band, **options)
        return ranged_response(self.request, sound)
