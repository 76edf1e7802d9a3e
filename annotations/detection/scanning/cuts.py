"""Parting the detector's proposals where a cut has been made through them."""

from django.db import transaction
from django.db.models import Exists, OuterRef

from annotations.calls.assignment.nearby_calls import NearbyCalls
from annotations.calls.models import Box
from annotations.calls.saving.lock import lock_recording
from annotations.detection.scanning.proposals import SOURCE, is_decided, spans_between_cuts
from annotations.recordings.models import Recording, RecordingQuerySet, Segment

_KEPT = ("channel", "kind", "source", "low_hz", "high_hz", "score", "scored_by", "label_id")


def part_proposals_at_cuts(recordings: RecordingQuerySet) -> None:
    """Give each side of a cut its own proposal. People's boxes, and proposals that they have judged, stay whole."""
    inside = {"start_s__gt": OuterRef("start_s"), "start_s__lt": OuterRef("end_s")}
    crossing = Box.objects.filter(
        Exists(Segment.objects.filter(recording=OuterRef("recording"), **inside)),
        recording__in=recordings.filter(segments_version__gt=0),
        source=SOURCE,
        deleted=False,
    )
    for box in list(crossing):
        _part(box)


@transaction.atomic
def _part(found: Box) -> None:
    lock = lock_recording(found.recording_id)
    recording = Recording.objects.get(pk=found.recording_id)
    near = NearbyCalls(recording, lock, [found])
    box = next((each for each in near.boxes.values() if each.pk == found.pk), None)
    if box is None or box.deleted or is_decided(box, near):
        return
    spans = sorted(spans_between_cuts(recording, (box.start_s, box.end_s)), key=lambda span: span[0] - span[1])
    kept = {name: getattr(box, name) for name in _KEPT}
    others = [Box(recording=recording, start_s=start_s, end_s=end_s, **kept) for start_s, end_s in spans[1:]]
    if spans:
        box.start_s, box.end_s = spans[0]
    box.deleted = not spans
    for each in (box, *others):
        near.place(each)
    near.save()
