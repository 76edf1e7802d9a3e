"""Storing a person's version of a contour."""

from typing import Any
from uuid import UUID

from django.core.exceptions import PermissionDenied
from django.db import transaction

from analysis.voices.voices import VOICES, contour_through
from annotations.calls.models import Annotation
from annotations.core.errors import Refused
from annotations.matching.contours import Points, contours_of, within
from annotations.matching.models import Correction, CorrectionKind, sound_key, unsuitable
from annotations.people.models import User


class Stale(Exception):
    """The contour or its box has changed since the person saw it. The message says which."""


def latest_number(call: Annotation) -> int:
    return call.corrections.order_by("number").values_list("number", flat=True).last() or 0


def check_correctable(call: Annotation, person: User) -> None:
    if not call.editable_by(person):
        raise PermissionDenied("Only an expert can correct a call that is verified or is somebody else's.")
    if reason := "This call has been deleted." if call.deleted else unsuitable(call):
        raise Refused(reason)


@transaction.atomic
def correct(call: Annotation, person: User, change_id: UUID, number: int, key: str, **contour: Any) -> bool:
    """Store `low`, `high` and `cuts` on top of version `number` of the sound `key`. False if already stored."""
    calls = Annotation.objects.select_related("recording").select_for_update(of=["self"], no_key=True)
    call = calls.get(pk=call.pk)
    if earlier := Correction.objects.filter(change_id=change_id).first():
        if (earlier.annotation_id, earlier.author_id) != (call.pk, person.pk):
            raise Refused("This change_id belongs to another correction.")
        return False
    check_correctable(call, person)
    latest = call.corrections.select_related("author").order_by("number").last()
    if number != (latest.number if latest else 0):
        raise Stale(f"{latest.author.username if latest else 'Somebody'} has saved this contour since you opened it.")
    if key != sound_key(call):
        raise Stale("The call's box has been changed since you opened its contour.")
    low, high = (_tidy(call, contour[voice]) for voice in VOICES)
    cuts = {voice: sorted({round(time_s, 4) for time_s in times_s}) for voice, times_s in contour["cuts"].items()}
    call.corrections.create(
        number=number + 1,
        change_id=change_id,
        kind=_kind(call, (low, high, cuts)),
        channel=call.channel,
        low=low,
        high=high,
        cuts=cuts,
        author=person,
    )
    return True


def _tidy(call: Annotation, points: Points) -> Points:
    inside = within(call, contour_through(points).points())
    if points and not inside:
        raise Refused("The contour lies outside the call's box. Its times count from the recording's start.")
    if any(hz > call.recording.rate / 2 for _, hz in inside):
        raise Refused(
            f"The contour goes above {call.recording.rate / 2:.0f} Hz, the highest that this recording holds."
        )
    return inside


def _kind(call: Annotation, contour: tuple[Points, Points, dict[str, list[float]]]) -> CorrectionKind:
    standing = contours_of([call]).get(call.pk)
    if standing and contour == (standing.low, standing.high, standing.cuts):
        return CorrectionKind.CHECKED
    if contour in call.corrections.values_list("low", "high", "cuts"):
        return CorrectionKind.RESTORED
    return CorrectionKind.CORRECTED
