"""Raven selection tables, Audacity labels, and Orchive's own tables."""

from collections.abc import Iterator
from typing import Any

from annotations.exchange.exporting.columns import (
    CONTEXT,
    NOT_CALLS,
    OF_CALLS,
    OF_LABELS,
    OF_SEQUENCES,
    STRETCHES,
    UNCLEAR,
    WHAT,
    WHERE,
)
from annotations.exchange.exporting.export import CallRow, Export, imported_headings
from annotations.matching.contours import MEASUREMENTS
from annotations.recordings.models import Recording
from annotations.studies.days import day_of
from annotations.vocabulary.meanings import UNLABELLED

Rows = Iterator[list[Any]]
LAST_COLUMNS = (*OF_LABELS, "date", *OF_SEQUENCES)
RAVEN = ["Selection", "View", "Channel", "Begin Time (s)", "End Time (s)", "Low Freq (Hz)", "High Freq (Hz)"]
RAVEN += ["Begin File", "File Offset (s)", "Annotation"]


def _others(export: Export, call: CallRow) -> list[Any]:
    """The lab's own fields, and then the imported columns."""
    imported = call.get("other") or {}
    return [*export.field_cells(call).values(), *map(imported.get, export.other_columns)]


def _band(call: CallRow, recording: Recording) -> list[float]:
    """A call's band or, if it has none, the whole band, which an import reads as none again."""
    return [0.0, recording.rate / 2] if call["low_hz"] is None else [call["low_hz"], call["high_hz"]]


def _text(call: CallRow) -> str:
    """A call's label or, while that waits to be mapped, what was typed.

    It is for formats in which people read one cell.
    """
    if not call["label"] and call.get("awaits_mapping"):
        return str(call["label_as_typed"])
    return f"{call['label'] or ''}{'?' if call['unsure'] else ''}"


def whole_label(call: CallRow, *, never_empty: bool = False) -> str:
    """A call's label and pods, for a format that has one text for each call."""
    pods = [f"{pod}-pod" for pod in call.get("pods", "").split()]
    if (pods or never_empty) and not (call["label"] or call.get("awaits_mapping")):
        call = call | {"label": UNLABELLED}
    text = " ".join(filter(None, [_text(call), *pods]))
    return f"{call['status']}: {text}" if call["status"] in NOT_CALLS else text


def _own_columns(export: Export) -> list[str]:
    return [*WHERE, *WHAT, *CONTEXT, *("source", "score") * export.proposals]


def call_headings(export: Export) -> list[str]:
    others = [*map(str, export.own_fields), *export.other_columns.values()]
    return [*_own_columns(export), *MEASUREMENTS, *OF_CALLS * (not export.boxes), *others, *LAST_COLUMNS]


def call_row(export: Export, call: CallRow) -> list[Any]:
    measured = call["contour"].measurements if call.get("contour") else {}
    own = [*map(call.get, _own_columns(export)), *map(measured.get, MEASUREMENTS)]
    last = map(call.get, LAST_COLUMNS)
    return [*own, *map(call.get, OF_CALLS * (not export.boxes)), *_others(export, call), *last]


def calls(export: Export) -> Rows:
    yield call_headings(export)
    for _, calls in export.full_rows():
        yield from (call_row(export, call) for call in calls)


def raven(export: Export) -> Rows:
    """A Raven selection table. Begin Time counts through the files in their order, and File Offset within each."""
    more = [name for name in WHAT if name not in ("label", "unsure")]
    last = [*OF_LABELS, *("score",) * export.proposals]
    taken = {heading.lower() for heading in RAVEN}
    others = [f"{name} (imported)" if name.lower() in taken else name for name in export.other_columns.values()]
    yield [*RAVEN, *more, *map(str, export.own_fields), *others, *last]
    number, before_s = 0, 0.0
    for recording, calls in export.rows():
        for call in calls:
            number += 1
            times = [f"{before_s + call[name]:.9f}" for name in ("start_s", "end_s")]
            band = _band(call, recording)
            place = [number, "Spectrogram 1", call["channel"], *times, *band, call["file"], call["start_s"]]
            if not call["label"] and call.get("awaits_mapping"):
                call["label_species"] = UNCLEAR
            yield [*place, _text(call), *map(call.get, more), *_others(export, call), *map(call.get, last)]
        before_s += recording.frames / recording.rate


def audacity(recording: Recording, calls: Iterator[CallRow]) -> Rows:
    """An Audacity label track. Every label has a frequency line, since some readers need one."""
    for call in calls:
        yield [call["start_s"], call["end_s"], whole_label(call)]
        yield ["\\", *_band(call, recording)]


def contours(export: Export) -> Rows:
    """The table of contours, as `orchive subunits` reads it."""
    yield ["call", "label", "voice", "time_s", "frequency_hz", "file", "corrected", "day"]
    for recording, calls in export.rows(traced_only=True):
        for call in calls:
            contour = call["contour"].corrected()
            about = [call["file"], contour.checked, day_of(recording, call["start_s"])]
            for voice, points in (("low", contour.low), ("high", contour.high)):
                yield from ([call["id"], call["label"], voice, *point, *about] for point in points)


def stretches(export: Export) -> Rows:
    yield list(STRETCHES)
    for each in export.stretches.select_related("recording", "author").order_by("recording", "start_s").iterator():
        export.written["stretches"] += 1
        file = export.file_name(each.recording)
        yield [file, each.channel, each.start_s, each.end_s, each.author.username, each.recording.sha256]


def file_labels(export: Export) -> Rows:
    """The table of file labels. The times are the file's own, and `whole_file` tells an import that they are no box."""
    others = imported_headings(export.file_labels.values("batch"))
    said = ["label", "unsure", "note", "author", "catalog", "label_as_typed"]
    yield ["file", "start_s", "end_s", "whole_file", *said, "recording_sha256", *others.values(), *OF_LABELS]
    for each in export.file_labels.select_related("recording", "label__catalog").order_by("recording", "pk").iterator():
        export.written["file_labels"] += 1
        recording, label = each.recording, each.label
        yield [
            *(export.file_name(recording), 0, recording.duration_s, True),
            *(label.name if label else each.label_as_typed, each.unsure, each.note, each.annotator),
            label.catalog.name if label and label.catalog else "",
            *(each.label_as_typed, recording.sha256, *map(each.other.get, others)),
            *((label.species, label.ecotype) if label else (UNCLEAR, "")),
        ]
