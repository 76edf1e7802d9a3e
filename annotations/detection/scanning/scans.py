"""Running the detector over a recording, and bringing its proposals into line with what is found."""

import math
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import pairwise
from types import SimpleNamespace

from django.db import transaction
from django.db.models import Max

from analysis.clip import Span
from analysis.detection.detector import DETECTOR
from analysis.detection.scanner import Detection
from annotations.calls.assignment.box_comparison import shared_s
from annotations.calls.assignment.nearby_calls import NearbyCalls
from annotations.calls.choices import OWN_DETECTOR, Kind
from annotations.calls.models import Box
from annotations.calls.saving.lock import lock_recording
from annotations.core.errors import Conflict
from annotations.detection.models import Scan
from annotations.jobs.models import Job
from annotations.recordings.media.sound import read_channels
from annotations.recordings.media.unbroken import unbroken_at
from annotations.recordings.models import Recording
from annotations.vocabulary.models import Label

SOURCE = OWN_DETECTOR
SAMPLES_AT_ONCE = 1 << 19
STORE_EVERY_S = 3.0
"""How often a scan stores its boxes and queues the pipeline. A killed worker loses no more work than this."""
UNMOVED_S = 0.1
"""How far a box's ends may move in a new scan while it keeps its bounds, its features and the players' votes."""
SHORTEST_PART_S = 0.2
_FOUND = ("start_s", "end_s", "low_hz", "high_hz")


def store_progress(scan: Scan, **progress: object) -> None:
    """Store a scan's progress, or raise `Conflict` if it is no longer this job's."""
    if not Scan.objects.filter(pk=scan.pk, job=scan.job_id).update(**progress):
        raise Conflict("The scan was started afresh, or removed, while this job worked on it.")
    vars(scan).update(progress)


def find_calls(scan: Scan, job: Job) -> None:
    """Scan a recording from its checkpoint on. Boxes are stored with the progress, so none is lost or stored twice."""
    if (scan.detector, scan.frames) != (str(DETECTOR), scan.recording.frames):
        store_progress(scan, detector=str(DETECTOR), frames=scan.recording.frames, channel=1, done_s=0)
    while channels := scan.channels:
        stored_s = {channel: _resuming_s(scan, channel) for channel in channels}
        for step in _steps(scan, stored_s.copy(), job.should_pause):
            done_s = min(until_s for _, until_s in step.values())
            with transaction.atomic():
                store_progress(
                    scan, **({"done_s": done_s} if done_s < math.inf else {"channel": channels.stop, "done_s": 0})
                )
                for channel, (found, until_s) in step.items():
                    _reconcile(scan, channel, (stored_s[channel], until_s), found)
                    stored_s[channel] = until_s
            if scan.channels:
                job.checkpoint(scan.progress)


def _resuming_s(scan: Scan, channel: int) -> float:
    """The time from which a channel's scan goes on: the checkpoint, or the end of a box across it.

    The checkpoint is that of the channel that was furthest behind, so in another such a call is already stored whole.
    """
    boxes = scan.recording.boxes.filter(source=SOURCE, channel=channel, deleted=False)
    across = boxes.filter(start_s__lt=scan.done_s, end_s__gt=scan.done_s)
    return min(float(across.aggregate(end_s=Max("end_s"))["end_s"] or scan.done_s), scan.recording.duration_s)


def _steps(
    scan: Scan, from_s: dict[int, float], should_pause: Callable[[], bool]
) -> Iterator[dict[int, tuple[list[Detection], float]]]:
    """Scan, and every few seconds yield each channel's calls with the time up to which they are complete.

    At the end that time is infinity. The channels are heard together, since a file cannot be decoded for one alone.
    """
    scanners = {channel: DETECTOR.scanner(scan.recording.rate, time_s) for channel, time_s in from_s.items()}
    found: dict[int, list[Detection]] = {channel: [] for channel in scanners}
    start, stored_at = min(scanner.first_sample for scanner in scanners.values()), time.monotonic()
    stored_s = min(scanner.done_s for scanner in scanners.values())
    for block in read_channels(scan.recording, scan.channels, start, SAMPLES_AT_ONCE):
        for (channel, scanner), samples in zip(scanners.items(), block, strict=True):
            found[channel] += scanner.feed(samples[max(scanner.first_sample - start, 0) :])
        start += block.shape[1]
        done_s = min(scanner.done_s for scanner in scanners.values())
        if done_s > stored_s and (time.monotonic() - stored_at >= STORE_EVERY_S or should_pause()):
            yield {channel: (found[channel], scanner.done_s) for channel, scanner in scanners.items()}
            found, stored_s, stored_at = {channel: [] for channel in scanners}, done_s, time.monotonic()
    yield {channel: (found[channel] + scanner.finish(), math.inf) for channel, scanner in scanners.items()}


def _reconcile(scan: Scan, channel: int, span: Span, found: list[Detection]) -> None:
    """Add, update and withdraw a channel's proposals in a span, so that they match what was found.

    A proposal belongs to the step that holds its middle. Those that people have decided on are never touched.
    """
    recording = scan.recording
    found = [
        replace(each, start_s=start_s, end_s=end_s)
        for each in found
        for start_s, end_s in spans_between_cuts(recording, (each.start_s, each.end_s))
    ]
    step = SimpleNamespace(start_s=span[0], end_s=min(span[1], recording.duration_s))
    near = NearbyCalls(recording, lock_recording(recording.pk), [step, *found])
    known = [box for box in near.boxes.values() if (box.source, box.channel, box.deleted) == (SOURCE, channel, False)]
    decided = [box for box in known if is_decided(box, near)]
    spare = [box for box in known if box not in decided and _middle_s(box) >= span[0]]
    guessed = Label.objects.filter(catalog=None, name__in={each.other_sound for each in found} - {""})
    classes = {label.name: label for label in guessed}
    renewed = []
    for detection in found:
        if any(
            shared_s(detection, box) >= min(detection.end_s - detection.start_s, box.duration_s) / 4 for box in decided
        ):
            continue
        box = max(spare, key=lambda box: shared_s(detection, box), default=None)
        if box and shared_s(detection, box) > 0:
            spare.remove(box)
        else:
            box = Box(recording=recording, channel=channel, kind=Kind.DETECTED, source=SOURCE)
        moved_s = max(abs(box.start_s - detection.start_s), abs(box.end_s - detection.end_s)) if box.pk else math.inf
        if moved_s > UNMOVED_S or not unbroken_at(recording, box.start_s).holds((box.start_s, box.end_s)):
            vars(box).update({name: getattr(detection, name) for name in _FOUND})
            box.end_s = min(box.end_s, recording.duration_s)
        box.score, box.scored_by = detection.score, None
        box.label = classes.get(detection.other_sound)
        renewed.append(box)
    withdrawn = [box for box in spare if _middle_s(box) < span[1]]
    for box in withdrawn:
        box.deleted = True
    for box in (*withdrawn, *renewed):
        near.place(box)
    near.save()


def spans_between_cuts(recording: Recording, span: Span) -> list[Span]:
    """A proposal's parts on each side of any cuts. One that is too short to be a call is left out."""
    cuts_s = [cut_s for cut_s in recording.cuts_s if span[0] < cut_s < span[1]]
    parts = pairwise([span[0], *cuts_s, span[1]])
    return [(start_s, end_s) for start_s, end_s in parts if not cuts_s or end_s - start_s >= SHORTEST_PART_S]


def is_decided(box: Box, near: NearbyCalls) -> bool:
    """Whether a person has accepted or dismissed a proposal's call, or pinned the proposal."""
    accepted = any(other.kind == Kind.ACCEPTED for other in near.group_of(box).present())
    return accepted or box.pin is not None or any(other.uuid in near.dismissed for other in near.group_of(box).boxes)


def _middle_s(box: Box) -> float:
    return (box.start_s + box.end_s) / 2
