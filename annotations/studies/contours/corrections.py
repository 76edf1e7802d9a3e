"""Storing a person's version of a contour."""

from typing import Any
from uuid import UUID

from django.core.exceptions import PermissionDenied
from django.db import transaction

from analysis.voices.voices import VOICES, contour_through
from annotations.calls import visibility
from annotations.calls.choices import Status
from annotations.calls.models import Call
from annotations.calls.saving.lock import mark_changed
from annotations.core.errors import Conflict, Refused
from annotations.matching.contours import Points, contours_of, corrections_of, within
from annotations.matching.models import Correction, CorrectionKind
from annotations.people.models import User


def latest_number(call: Call) -> int:
    return corrections_of([call.pk]).order_by("number").values_list("number", flat=True).last() or 0


def check_correctable(call: Call, person: User) -> None:
    authors = call.boxes.annotations().present().values_list("author", flat=True)
    if not any(visibility.may_change(person, author, call.status) for author in (None, *authors)):
        raise PermissionDenied("Only an expert can correct a call that is verified or is somebody else's.")
    if call.status not in Status.values:
        raise Refused("This call has been deleted, or is only a proposal.")
    if call.why_not_analysable:
        raise Refused(call.why_not_analysable)


@transaction.atomic
def correct(call: Call, person: User, change_id: UUID, number: int, key: str, **contour: Any) -> bool:
    """Store `low`, `high` and `cuts` on top of version `number` of the sound `key`. False if already stored."""
    mark_changed(call.recording_id, [call.pk])
    call = Call.objects.select_related("recording").get(pk=call.pk)
    if earlier := Correction.objects.filter(change_id=change_id).first():
        if (earlier.box.call_id, earlier.author_id) != (call.pk, person.pk):
            raise Refused("This change_id belongs to another correction.")
        return False
    check_correctable(call, person)
    if number != latest_number(call):
        latest = corrections_of([call.pk]).last()
        raise Conflict(
            f"{latest.author.username if latest else 'Somebody'} has saved this contour since you opened it."
        )
    if key != call.key:
        raise Conflict("The call's box has been changed since you opened its contour.")
    low, high = (_tidy(call, contour[voice]) for voice in VOICES)
    cuts = {voice: sorted({round(time_s, 4) for time_s in times_s}) for voice, times_s in contour["cuts"].items()}
    call.lead.corrections.create(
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


@transaction.atomic
def undo_correction(call: Call, person: User, undoes: UUID) -> None:
    """Take back the person's own correction, so that the contour before it stands. A second time it does nothing."""
    mark_changed(call.recording_id, [call.pk])
    if (mine := Correction.objects.filter(change_id=undoes).select_related("box__call").first()) is None:
        return
    if (mine.box.call_id, mine.author_id) != (call.pk, person.pk):
        raise Refused("The correction that you are undoing is not one that you saved on this call.")
    check_correctable(mine.box.call, person)
    if (latest := corrections_of([call.pk]).last()) and latest != mine:
        raise Conflict(f"{latest.author.username} has saved this contour since.")
    mine.delete()


def _tidy(call: Call, points: Points) -> Points:
    inside = within(call, contour_through(points).points())
    if points and not inside:
        raise Refused("The contour lies outside the call's box. Its times count from the recording's start.")
    if any(hz > call.recording.rate / 2 for _, hz in inside):
        raise Refused(
            f"The contour goes above {call.recording.rate / 2:.0f} Hz, the highest that this recording holds."
        )
    return inside


def _kind(call: Call, contour: tuple[Points, Points, dict[str, list[float]]]) -> CorrectionKind:
    standing = contours_of([call]).get(call.pk)
    if standing and contour == (standing.low, standing.high, standing.cuts):
        return CorrectionKind.CHECKED
    if contour in corrections_of([call.pk]).values_list("low", "high", "cuts"):
        return CorrectionKind.RESTORED
    return CorrectionKind.CORRECTED
