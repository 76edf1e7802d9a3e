"""A call's contour with its measurements and subunits, and the ways to correct it."""

from typing import Any
from uuid import UUID

from drf_spectacular.utils import extend_schema
from rest_framework import status
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from analysis.voices.voices import Voices
from annotations.calls.models import Call
from annotations.core.errors import Conflict, Refused
from annotations.core.validation import validated
from annotations.matching.contours import contours_of, corrections_of, within
from annotations.matching.excerpts import ContextScale, read_with_context
from annotations.matching.models import Trace
from annotations.matching.web.api import visible_box
from annotations.people.models import Level
from annotations.people.rights import person
from annotations.studies.contours.boundaries import subunits_of
from annotations.studies.contours.corrections import check_correctable, correct, latest_number, undo_correction
from annotations.studies.contours.serializers import (
    ContourVersionSerializer,
    CutContourSerializer,
    LineSerializer,
    NewCorrectionSerializer,
    OpinionQuery,
    StaleContourSerializer,
    StandingContourSerializer,
    SubunitSerializer,
    UndoSerializer,
)
from annotations.studies.subunits.opinion import second_opinion


def _standing(request: Request, uuid: UUID, *, opinion: bool = False) -> Any:
    call = visible_box(request, uuid).call
    # The number is read first, so that a correction which lands meanwhile ends as a conflict and is not overwritten.
    known: dict[str, Any] = {"number": latest_number(call), "key": call.key, "subunits": [], "measurements": {}}
    known |= {"checked": False, **dict.fromkeys(["contour", "correction", "opinion"])}
    if contour := contours_of([call]).get(call.pk):
        subunits, true = subunits_of(contour.voices, contour.cuts), contour.corrected()
        known |= {
            "contour": contour,
            "correction": contour.correction,
            "checked": contour.checked,
            "subunits": subunits,
            "measurements": contour.measurements,
            "opinion": second_opinion(call, true.voices, subunits_of(true.voices, true.cuts), request.user)
            if opinion
            else None,
        }
    return StandingContourSerializer(known).data


class CorrectionView(APIView):
    """A view that changes a contour, and answers a conflict with the contour as it stands."""

    write_level = Level.ANNOTATOR

    def current_state(self, conflict: Conflict) -> Any:
        return _standing(self.request, self.kwargs["uuid"])


class ContourView(CorrectionView):
    @extend_schema(parameters=[OpinionQuery], responses=StandingContourSerializer)
    def get(self, request: Request, uuid: UUID) -> Response:
        """A call's contour as it stands, with its measurements and subunits."""
        return Response(_standing(request, uuid, **validated(OpinionQuery(data=request.query_params))))

    @extend_schema(
        request=NewCorrectionSerializer,
        responses={200: StandingContourSerializer, 201: StandingContourSerializer, 409: StaleContourSerializer},
    )
    def post(self, request: Request, uuid: UUID) -> Response:
        """Correct a contour. Send it unchanged to mark it as checked, or an earlier version to restore that."""
        call = visible_box(request, uuid).call
        is_new = correct(call, person(request), **validated(NewCorrectionSerializer(data=request.data)))
        return Response(_standing(request, uuid), status.HTTP_201_CREATED if is_new else status.HTTP_200_OK)


class ContourUndo(CorrectionView):
    @extend_schema(request=UndoSerializer, responses={200: StandingContourSerializer, 409: StaleContourSerializer})
    def post(self, request: Request, uuid: UUID) -> Response:
        """Take back your own correction, if it is the call's latest."""
        call = visible_box(request, uuid).call
        undo_correction(call, person(request), **validated(UndoSerializer(data=request.data)))
        return Response(_standing(request, uuid))


class ContourHistory(APIView):
    @extend_schema(responses=ContourVersionSerializer(many=True))
    def get(self, request: Request, uuid: UUID) -> Response:
        """The corrections on the call's present channel, newest first, and then the tracker's contour."""
        call = visible_box(request, uuid).call
        corrections = corrections_of([call.pk]).filter(channel=call.channel).reverse()
        versions: list[dict[str, Any]] = [{"contour": each, "correction": each} for each in corrections]
        traced = Trace.objects.filter(call=call, key=call.key)
        versions += [{"contour": trace, "correction": None} for trace in traced]
        return Response(ContourVersionSerializer(versions, many=True).data)


class Draft(APIView):
    """Help with a correction that is not yet saved. It stores nothing."""

    write_level = Level.ANNOTATOR

    def call(self, uuid: UUID) -> Call:
        call = visible_box(self.request, uuid).call
        check_correctable(call, person(self.request))
        return call


class Snap(Draft):
    @extend_schema(request=LineSerializer, responses=LineSerializer)
    def post(self, request: Request, uuid: UUID) -> Response:
        """Pull a line that was drawn within the call onto the ridge that it follows."""
        from analysis.voices.snapping import snap_to_ridge  # It loads SciPy, which the site can start without.

        call, line = self.call(uuid), validated(LineSerializer(data=request.data))
        scale = ContextScale(call)
        drawn = scale.context_points(within(call, line["points"]))
        # A high voice often lies above a box that was drawn round the low one.
        band = call.true_band if line["voice"] == "low" else None
        try:
            snapped = snap_to_ridge(read_with_context(call), drawn, line["voice"], band)
        except ValueError as error:
            raise Refused(str(error)) from error
        return Response({"voice": line["voice"], "points": within(call, scale.file_points(snapped))})


class Subunits(Draft):
    @extend_schema(request=CutContourSerializer, responses={200: SubunitSerializer(many=True)})
    def post(self, request: Request, uuid: UUID) -> Response:
        """The subunits that a contour would have."""
        call, contour = self.call(uuid), validated(CutContourSerializer(data=request.data))
        voices = Voices.from_points(within(call, contour["low"]), within(call, contour["high"]))
        return Response(SubunitSerializer(subunits_of(voices, contour["cuts"]), many=True).data)
