"""Running the detector over one recording of any length, with checkpoints."""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from typing import TypeAlias

from django.db import transaction
from django.db.models import Max

from analysis.detection.detector import DETECTOR
from analysis.detection.scanner import Detection
from annotations.calls.models import Call
from annotations.calls.saving.lock import mark_recordings_changed
from annotations.core.errors import Conflict
from annotations.detection.models import Scan, Stage
from annotations.detection.scanning.proposals import SOURCE, reconcile
from annotations.jobs.models import Job, Priority
from annotations.matching.predictions import recordings_to_type
from annotations.matching.requests import request_predictions
from annotations.recordings.media.sound import read_channels
from annotations.recordings.storage.derived_files import DerivedFiles

SAMPLES_AT_ONCE = 1 << 19
STORE_EVERY_S = 3.0
"""How often a scan stores its boxes and queues the pipeline. A killed worker loses no more work than this."""
CALLS_AT_ONCE = 500
TAKEN_OVER = "The scan was started afresh, or removed, while this job worked on it."

Step: TypeAlias = dict[int, tuple[list[Detection], float]]


def store_progress(scan: Scan, **progress: object) -> None:
    """Store a scan's progress, or raise `Conflict` if it is no longer this job's."""
    if not Scan.objects.filter(pk=scan.pk, job=scan.job_id).update(**progress):
        raise Conflict(TAKEN_OVER)
    vars(scan).update(progress)


def find_calls(scan: Scan, job: Job) -> None:
    """Scan a recording from its checkpoint on. Boxes are stored with the progress, so none is lost or stored twice."""
    if (scan.detector, scan.frames) != (str(DETECTOR), scan.recording.frames):
        store_progress(scan, detector=str(DETECTOR), frames=scan.recording.frames, channel=1, done_s=0)
    files = DerivedFiles(scan.recording.sha256)
    found_already = files.found_calls()
    while channels := scan.channels:
        stored_s = {channel: _resuming_s(scan, channel) for channel in channels}
        if found_already and found_already.keys() >= set(channels):
            steps = _steps_through(found_already, stored_s.copy())
        else:
            steps = _steps(scan, stored_s.copy(), job.should_pause)
        for step in steps:
            done_s = min(until_s for _, until_s in step.values())
            with transaction.atomic():
                store_progress(
                    scan, **({"done_s": done_s} if done_s < math.inf else {"channel": channels.stop, "done_s": 0})
                )
                for channel, (found, until_s) in step.items():
                    reconcile(scan.recording, channel, (stored_s[channel], until_s), found)
                    stored_s[channel] = until_s
            if scan.channels:
                job.checkpoint(scan.progress)
    files.calls.unlink(missing_ok=True)


@transaction.atomic(savepoint=False)
def finish_finding(recording_ids: Sequence[int], job: Job) -> None:
    """Queue the typing of what a job has found in some recordings, and have their hours counted as examined."""
    with_calls = recordings_to_type(Call.objects.filter(recording__in=recording_ids))
    mark_recordings_changed(recording_ids)
    for stage, ids in ((Stage.TYPING, with_calls), (Stage.DONE, set(recording_ids) - with_calls)):
        if Scan.objects.filter(pk__in=ids, job=job).update(stage=stage, obsolete=False) < len(ids):
            raise Conflict(TAKEN_OVER)
    request_predictions(with_calls, Priority.NEW if job.priority == Priority.NEW else Priority.LAST)


def _resuming_s(scan: Scan, channel: int) -> float:
    """The time from which a channel's scan goes on: the checkpoint, or the end of a box across it.

    The checkpoint is that of the channel that was furthest behind, so in another such a call is already stored whole.
    """
    boxes = scan.recording.boxes.filter(source=SOURCE, channel=channel, deleted=False)
    across = boxes.filter(start_s__lt=scan.done_s, end_s__gt=scan.done_s)
    return min(float(across.aggregate(end_s=Max("end_s"))["end_s"] or scan.done_s), scan.recording.duration_s)


def _steps_through(found: dict[int, list[Detection]], from_s: dict[int, float]) -> Iterator[Step]:
    """The same steps as `_steps` gives, of calls that were found as the file was added."""
    left = {
        channel: [call for call in found[channel] if call.start_s >= start_s] for channel, start_s in from_s.items()
    }
    while len(starts_s := sorted(call.start_s for calls in left.values() for call in calls)) > CALLS_AT_ONCE:
        now = {channel: [x for x in calls if x.start_s <= starts_s[CALLS_AT_ONCE]] for channel, calls in left.items()}
        yield {
            channel: (calls, max([starts_s[CALLS_AT_ONCE], *(call.end_s for call in calls)]))
            for channel, calls in now.items()
        }
        left = {channel: calls[len(now[channel]) :] for channel, calls in left.items()}
    yield {channel: (calls, math.inf) for channel, calls in left.items()}


def _steps(scan: Scan, from_s: dict[int, float], should_pause: Callable[[], bool]) -> Iterator[Step]:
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
