"""Joining the proposals for a call that runs from one file into the next, of which each scan hears only part."""

from contextlib import suppress
from dataclasses import replace

from django.db import transaction

from analysis.detection.detector import DETECTOR
from analysis.detection.scanner import Detection
from annotations.calls.assignment.box_comparison import shared_s
from annotations.calls.assignment.nearby_calls import NearbyCalls
from annotations.calls.choices import Kind
from annotations.calls.models import Box
from annotations.calls.saving.lock import lock_recording
from annotations.core.errors import Unavailable
from annotations.detection.models import Scan
from annotations.detection.scanning.proposals import SOURCE, is_decided
from annotations.recordings.deployments.timeline import following, preceding
from annotations.recordings.media.sound import Reader
from annotations.recordings.models import Recording
from annotations.vocabulary.models import Label

HEARD_S = 9.0
"""The sound that is scanned on each side of a seam: the detector's longest box, and the context for judging one."""


def join_across_files(recording: Recording, *, at_start: bool = True, at_end: bool = True) -> None:
    """Give one proposal to each call that crosses either end of a scanned file.

    Every scan does so for both its ends, so the order in which files come does not matter.
    """
    for channel in range(1, recording.channels + 1):
        before = preceding(recording, channel) if at_start else None
        after = following(recording, channel) if at_end else None
        for former, latter in ((before, recording), (recording, after)):
            if former and latter and Scan.objects.filter(recording=former, channel__gt=channel).exists():
                # A neighbour whose audio is away must not fail this file's scan.
                with suppress(Unavailable):
                    _join_at_seam(former, latter, channel)


def _join_at_seam(former: Recording, latter: Recording, channel: int) -> None:
    """Scan the sound round the seam between two files, and join each call that crosses it."""
    seam_s = former.duration_s
    scanner = DETECTOR.scanner(former.rate, 0)
    with Reader(former, channel, seam_s + HEARD_S) as reader:
        start, end = reader.frames((max(seam_s - HEARD_S, 0), seam_s + HEARD_S))
        found = scanner.feed(reader.read(start, end)) + scanner.finish()
    for heard in found:
        whole = shifted(heard, start / former.rate)
        if whole.start_s < seam_s < whole.end_s:
            # The reader stops at a cut in the latter file, but not at one in the former.
            start_s = max(whole.start_s, *former.cuts_s, 0)
            join_parts(
                former, latter, channel, replace(whole, start_s=start_s, end_s=min(whole.end_s, end / former.rate))
            )


@transaction.atomic
def join_parts(former: Recording, latter: Recording, channel: int, whole: Detection) -> None:
    """Replace the proposals for a call's two parts with one for the whole, unless a person has decided on a part."""
    rest = shifted(whole, -former.duration_s)
    here, there = (
        NearbyCalls(file, lock_recording(file.pk), [place]) for file, place in ((former, whole), (latter, rest))
    )
    heads, tails = _parts(here, channel, whole), _parts(there, channel, rest)
    decided = [box for box in heads if is_decided(box, here)]
    if any(is_decided(box, there) for box in tails) or any(box.end_s <= former.duration_s for box in decided):
        return
    if not decided:
        box = heads.pop() if heads else Box(recording=former, channel=channel, kind=Kind.DETECTED, source=SOURCE)
        _withdraw(here, heads)
        vars(box).update({name: getattr(whole, name) for name in ("start_s", "end_s", "low_hz", "high_hz", "score")})
        box.scored_by = None
        box.label = Label.objects.filter(catalog=None, name=whole.other_sound).first()
        here.place(box)
        here.save()
    _withdraw(there, tails)
    there.save()


def _parts(near: NearbyCalls, channel: int, whole: Detection) -> list[Box]:
    return [
        box
        for box in near.boxes.values()
        if (box.source, box.channel, box.deleted) == (SOURCE, channel, False)
        and shared_s(box, whole) > min(box.duration_s, whole.end_s - whole.start_s) / 4
    ]


def _withdraw(near: NearbyCalls, boxes: list[Box]) -> None:
    for box in boxes:
        box.deleted = True
        near.place(box)


def shifted(found: Detection, by_s: float) -> Detection:
    """The same detection, so many seconds later."""
    return replace(found, start_s=round(found.start_s + by_s, 4), end_s=round(found.end_s + by_s, 4))
