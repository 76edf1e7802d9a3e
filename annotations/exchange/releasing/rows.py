"""What goes into a release: its verified calls, and negatives from stretches that were fully annotated."""

import math
from collections.abc import Iterator
from typing import Any

from django.db.models import Q

from annotations.calls.choices import LONGEST_CALL_S, CallStatus
from annotations.calls.models import Call
from annotations.exchange.exporting.clips import LONGEST_S, SHORTEST_S
from annotations.exchange.exporting.export import Export
from annotations.presence.models import in_utc
from annotations.recordings.deployments.timeline import preceding
from annotations.recordings.media.unbroken import unbroken_at
from annotations.recordings.models import Recording
from annotations.studies.days import day_of

CALL, NEGATIVE = "call", "negative"
NEGATIVE_S = 2
MARGIN_S = 1
"""The gap between a negative and any call, for echoes and boxes that were drawn tightly."""
INSTANT_S = 1

Row = dict[str, Any]


def call_rows(export: Export) -> Iterator[Row]:
    for recording, calls in export.rows():
        for call in calls:
            start_s, end_s = call["start_s"], min(call["end_s"], call["start_s"] + LONGEST_S)
            first_s, last_s = recording.bounds_at(start_s)
            end_s = min(end_s, last_s) if last_s < recording.duration_s else end_s
            if end_s - start_s < SHORTEST_S:
                start_s, end_s = max(start_s - INSTANT_S / 2, first_s), min(end_s + INSTANT_S / 2, last_s)
            start_s, end_s = unbroken_at(recording, call["start_s"]).confine((start_s, end_s))
            said = {
                name: call[name] for name in ("label", "unsure", "pods", "catalog", "boxed_by", "low_hz", "high_hz")
            }
            said |= {"id": str(call["id"]), "species": call["call_species"], "ecotype": call["call_ecotype"]}
            said["fields"] = export.field_cells(call)
            clip = {"clip_start_s": start_s, "clip_end_s": end_s}
            yield (
                _placed(export, recording, call["channel"], call["start_s"], call["end_s"])
                | said
                | clip
                | {"kind": CALL}
            )


def negative_rows(export: Export, count: int) -> Iterator[Row]:
    """The rows of at most `count` negatives, spread evenly over all that there could be."""
    recordings = export.places.filter(pk__in=export.stretches.values("recording")).order_by("pk")
    recordings = recordings.select_related("collection").with_segments()
    room, passed = sum(len(_quiet(export, recording)) for recording in recordings.iterator(200)), 0
    for recording in recordings.iterator(200):
        for channel, start_s in _quiet(export, recording):
            passed += 1
            if passed <= room and passed * count // room > (passed - 1) * count // room:
                end_s, name = start_s + NEGATIVE_S, f"{recording.sha256[:16]}-{channel}-{start_s:.0f}"
                said = {
                    "kind": NEGATIVE,
                    "id": name,
                    "label": "background",
                    "clip_start_s": start_s,
                    "clip_end_s": end_s,
                }
                yield _placed(export, recording, channel, start_s, end_s) | said


def _quiet(export: Export, recording: Recording) -> list[tuple[int, float]]:
    """Channels and starts, clear of whatever anybody has boxed on any channel, or the detector finds likely."""
    stretches = list(export.stretches.filter(recording=recording).not_blinded())
    slots = {
        (stretch.channel, slot)
        for stretch in stretches
        for slot in range(
            math.ceil(stretch.start_s / NEGATIVE_S), int(min(stretch.end_s, recording.duration_s) / NEGATIVE_S)
        )
        if unbroken_at(recording, slot * NEGATIVE_S).holds((slot * NEGATIVE_S, (slot + 1) * NEGATIVE_S))
    }
    calls = Call.objects.visible_to(None).exclude(
        status__in=[CallStatus.GONE, CallStatus.DISMISSED, CallStatus.REJECTED]
    )
    calls = calls.exclude(Q(status=CallStatus.PROPOSED) & ~Q(pk__in=calls.proposed().filter(recording=recording)))
    calls = calls.exclude(label__catalog=None, label__name="background")
    spans = list(calls.filter(recording=recording).values_list("start_s", "end_s"))
    spans += [(cut_s, cut_s) for cut_s in recording.cuts_s]
    for channel in {stretch.channel for stretch in stretches if stretch.start_s < LONGEST_CALL_S}:
        if before := preceding(recording, channel):
            last = (
                Call.objects.visible_to(None).counted().filter(recording=before, end_s__gt=before.duration_s - MARGIN_S)
            )
            spans += [(0, end_s - before.duration_s) for end_s in last.values_list("end_s", flat=True)]
    taken = {
        slot
        for start_s, end_s in spans
        for slot in range(math.floor((start_s - MARGIN_S) / NEGATIVE_S), math.ceil((end_s + MARGIN_S) / NEGATIVE_S))
    }
    return [(channel, float(slot * NEGATIVE_S)) for channel, slot in sorted(slots) if slot not in taken]


def _placed(export: Export, recording: Recording, channel: int, start_s: float, end_s: float) -> Row:
    segment = recording.segment_at(start_s)
    moment = segment.moment_at(start_s)
    return {
        "recording": recording.pk,
        "file": export.file_name(recording),
        "recording_sha256": recording.sha256,
        "rate": recording.rate,
        "channel": channel,
        "start_s": start_s,
        "end_s": end_s,
        "start_utc": moment and in_utc(moment.timestamp()),
        "day": day_of(recording, start_s) or f"clips of {recording.collection}",
        "station": segment.station_names[channel - 1],
        "collection": recording.collection.name,
        "simulated": recording.collection.simulated,
    }
