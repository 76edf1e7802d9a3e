"""Scanning many short files in one go. Those that adjoin are heard as one stream, as if they were one long file."""

import math
import time
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence, Set
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise

from django.db import transaction
from django.db.models import OuterRef, Subquery

from analysis.detection.detector import DETECTOR
from analysis.detection.files import ChannelScanners
from analysis.detection.scanner import Detection
from annotations.calls.models import Box
from annotations.calls.saving.lock import lock_recordings
from annotations.core.errors import Conflict, Unavailable
from annotations.detection.models import Scan
from annotations.detection.scanning.proposals import SHORTEST_PART_S, SOURCE, reconcile
from annotations.detection.scanning.scans import SAMPLES_AT_ONCE, TAKEN_OVER, finish_finding
from annotations.detection.scanning.seams import join_across_files, join_parts, shifted
from annotations.jobs.models import Job
from annotations.recordings.deployments.timeline import adjoins, ending_at, following, starting_after
from annotations.recordings.media.sound import read_channels
from annotations.recordings.models import Recording

LONGEST_TURN_S = 10
"""How long files are heard before their calls are stored, unless more urgent work waits."""


@dataclass
class Stream:
    """Files that adjoin, in order, and each channel's calls in seconds from the start of the first."""

    files: list[Recording]
    found: dict[int, list[Detection]]

    def calls_by_file(self) -> dict[tuple[int, int], list[Detection]]:
        """The calls by their file's place in `files` and their channel, each in the time of the file it starts in."""
        starts_s = [0, *accumulate(file.duration_s for file in self.files[:-1])]
        calls = defaultdict(list)
        for channel, found in self.found.items():
            for call in found:
                place = bisect_right(starts_s, call.start_s) - 1
                calls[place, channel].append(shifted(call, -starts_s[place]))
        return calls


def scan_together(recordings: Sequence[Recording], job: Job) -> list[Recording]:
    """Scan some short recordings for as long as one turn lasts. Returns those whose audio could not be read."""
    until, unread = time.monotonic() + LONGEST_TURN_S, list[Recording]()
    streams = list(_streams(recordings, unread, lambda: time.monotonic() > until or job.should_pause()))
    ids = [file.pk for stream in streams for file in stream.files]
    _store(streams, ids, job)
    # Most files of a recorder with a duty cycle touch no other, which these two queries tell for all of them.
    ends = ending_at([stream.files[0].pk for stream in streams])
    starts = starting_after([stream.files[-1].pk for stream in streams])
    for stream in streams:
        join_across_files(stream.files[0], at_start=stream.files[0].pk in ends, at_end=False)
        join_across_files(stream.files[-1], at_start=False, at_end=stream.files[-1].pk in starts)
    with transaction.atomic():
        finish_finding(ids, job)
    return unread


def _streams(recordings: Sequence[Recording], unread: list[Recording], enough: Callable[[], bool]) -> Iterator[Stream]:
    """Listen to recordings in their order, until `enough` says so. Those that cannot be read are put in `unread`."""
    files: list[Recording] = []
    scanners = None
    for recording in recordings:
        channels = range(1, recording.channels + 1)
        try:
            blocks = list(read_channels(recording, channels, 0, SAMPLES_AT_ONCE))
        except Unavailable:
            unread.append(recording)
            continue
        # A call must stop at a cut, which `join_across_files` sees to.
        if scanners and (files[-1].cuts_s or recording.cuts_s or not adjoins(files[-1], recording)):
            yield Stream(files, scanners.finish())
            files, scanners = [], None
        scanners = scanners or ChannelScanners(recording.rate, channels, DETECTOR)
        files.append(recording)
        for block in blocks:
            scanners.feed(block.T)
        if enough():
            break
    if scanners:
        yield Stream(files, scanners.finish())


@transaction.atomic
def _store(streams: Sequence[Stream], ids: Sequence[int], job: Job) -> None:
    """Store the streams' calls, and that their files have been searched. A file with none costs no query."""
    file = Recording.objects.filter(pk=OuterRef("pk"))
    # Nothing is stored for a file that has grown since it was read.
    heard = {each.pk: each.frames for stream in streams for each in stream.files}
    lock_recordings(dict.fromkeys(ids, 1))
    progress = {"frames": Subquery(file.values("frames")), "channel": Subquery(file.values("channels")) + 1}
    mine = Scan.objects.filter(pk__in=ids, job=job)
    mine.update(detector=str(DETECTOR), done_s=0, error="", **progress)
    if dict(mine.values_list("pk", "frames")) != heard:
        raise Conflict(TAKEN_OVER)
    earlier = Box.objects.filter(recording__in=ids, source=SOURCE, deleted=False)
    boxed = set(earlier.order_by().values_list("recording", "channel").distinct())
    for stream in streams:
        _store_calls(stream, boxed)


def _store_calls(stream: Stream, boxed: Set[tuple[int, int]]) -> None:
    """Store one stream's calls. `boxed` has the recordings and channels that an earlier scan left proposals on."""
    calls, crossing = stream.calls_by_file(), []
    for place, (former, latter) in enumerate(pairwise(stream.files)):
        for channel in range(1, former.channels + 1):
            for call in (each for each in calls[place, channel] if each.end_s > former.duration_s):
                if following(former, channel) == latter:
                    end_s = min(call.end_s, former.duration_s + latter.duration_s)
                    crossing.append((former, latter, channel, replace(call, end_s=end_s)))
                # A box runs on only into the file that follows, which here is a rival of the stream's next.
                elif (rest := shifted(call, -former.duration_s)).end_s >= SHORTEST_PART_S:
                    calls[place + 1, channel].insert(0, replace(rest, start_s=0))
    for place, recording in enumerate(stream.files):
        for channel in range(1, recording.channels + 1):
            heads = [each for each in calls[place, channel] if _is_heard_in(recording, each)]
            if heads or (recording.pk, channel) in boxed:
                reconcile(recording, channel, (0, math.inf), heads)
    for former, latter, channel, call in crossing:
        join_parts(former, latter, channel, call)


def _is_heard_in(recording: Recording, call: Detection) -> bool:
    """Whether a call is more than the very start of one that runs on into the next file."""
    return call.end_s <= recording.duration_s or recording.duration_s - call.start_s >= SHORTEST_PART_S
