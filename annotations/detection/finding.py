"""Running the detector over a recording, and bringing its proposals into line with what is found."""

import math
import time
from collections.abc import Iterator
from dataclasses import replace

from analysis.clip import Span
from analysis.detection.classifier import Classifier
from analysis.detection.scanner import Detection, Scanner
from annotations.detection.changes import announce
from annotations.detection.covering import coincide, cover, overlap_s
from annotations.detection.models import Proposal, ProposalDescription, Scan, Stage, State, TrainedModel
from annotations.detection.queue import advance, advancing
from annotations.detection.requests import TYPING_DELAY
from annotations.recordings.sound import Reader

SAMPLES_AT_ONCE = 1 << 19
STORE_EVERY_S = 1.0
DECIDED_SHARE = 0.25
"""A new box that shares this much with one that a person has decided on is not proposed."""
UNMOVED_S = 0.1
"""A box whose ends move less than this keeps its bounds, and with them its features and the players' votes."""
_FOUND = ("start_s", "end_s", "low_hz", "high_hz")


def classifier_of(model: TrainedModel) -> Classifier:
    return Classifier.from_bytes(bytes(model.arrays))


def rescored(found: list[Detection], model: TrainedModel | None) -> list[Detection]:
    if model is None:
        return found
    scores = classifier_of(model).scores([detection.traits for detection in found])
    return [replace(each, score=round(float(score), 3)) for each, score in zip(found, scores, strict=True)]


def find_calls(scan: Scan, deadline: float) -> None:
    """Carry on until the recording ends or `time.monotonic()` passes the deadline, by at least one step."""
    model = TrainedModel.objects.in_use()
    while scan.channel <= scan.recording.channels:
        channel = scan.channel
        for found, done_s in _steps(scan):
            span = (scan.done_s, done_s)
            progress = {"done_s": done_s} if done_s < math.inf else {"channel": channel + 1, "done_s": 0}
            with advancing(scan, **progress):
                _reconcile(scan, channel, span, rescored(found, model), model)
                announce(scan.recording)
            if time.monotonic() > deadline:
                return
    advance(scan, stage=Stage.TYPING, turn=scan.turn * TYPING_DELAY, typed_until=0, typed_with="")


def _steps(scan: Scan) -> Iterator[tuple[list[Detection], float]]:
    """About a second's work at a time: the calls found, and the time up to which they are all. Infinity is the end."""
    recording = scan.recording
    scanner = Scanner(recording.rate, scan.done_s)
    found: list[Detection] = []
    stored_s, stored_at = scanner.done_s, time.monotonic()
    with Reader(recording, scan.channel) as reader:
        for start in range(scanner.first_sample, recording.frames, SAMPLES_AT_ONCE):
            found += scanner.feed(reader.read(start, min(start + SAMPLES_AT_ONCE, recording.frames)))
            if scanner.done_s > stored_s and time.monotonic() - stored_at >= STORE_EVERY_S:
                yield found, scanner.done_s
                found, stored_s, stored_at = [], scanner.done_s, time.monotonic()
    yield found + scanner.finish(), math.inf


def _reconcile(scan: Scan, channel: int, span: Span, found: list[Detection], model: TrainedModel | None) -> None:
    """A proposal belongs to the step that holds its middle. Those that people have decided on are never touched."""
    recording = scan.recording
    known = list(recording.proposals.filter(channel=channel).overlapping(span[0], min(span[1], recording.duration_s)))
    decided = [row for row in known if row.state in (State.ACCEPTED, State.DISMISSED)]
    spare = [row for row in known if row.state in (State.OPEN, State.COVERED) and _middle_s(row) >= span[0]]
    rows, moved = [], []
    for detection in found:
        if any(coincide(detection, row, DECIDED_SHARE) for row in decided):
            continue
        row = max(spare, key=lambda row: overlap_s(detection, row), default=None)
        if row and overlap_s(detection, row) > 0:
            spare.remove(row)
            if max(abs(row.start_s - detection.start_s), abs(row.end_s - detection.end_s)) > UNMOVED_S:
                moved.append(_placed(row, detection).pk)
        else:
            row = _placed(Proposal(recording=recording, channel=channel), detection)
        row.score, row.model = detection.score, model
        rows.append(row)
    cover(rows)
    Proposal.objects.filter(pk__in=[row.pk for row in spare if _middle_s(row) < span[1]]).delete()
    ProposalDescription.objects.filter(pk__in=moved).delete()
    renewed = [*_FOUND, "score", "model", "state", "annotation"]
    Proposal.objects.bulk_update([row for row in rows if row.pk], renewed, 100)
    Proposal.objects.bulk_create([row for row in rows if not row.pk])


def _placed(row: Proposal, detection: Detection) -> Proposal:
    for name in _FOUND:
        setattr(row, name, getattr(detection, name))
    row.end_s = min(row.end_s, row.recording.duration_s)
    return row


def _middle_s(row: Proposal) -> float:
    return (row.start_s + row.end_s) / 2
