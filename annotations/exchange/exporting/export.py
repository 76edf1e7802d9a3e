"""The calls or boxes that an export holds, read a thousand at a time."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from heapq import merge
from itertools import groupby, islice
from operator import itemgetter
from typing import Any, TypeAlias

from django.db.models import Case, Exists, F, OuterRef, Q, QuerySet, When
from django.db.models.functions import Coalesce

from annotations.calls import lab_fields
from annotations.calls.bounded import BOUNDS
from annotations.calls.choices import CallStatus, Status, run_name
from annotations.calls.filters import OF_RECORDINGS, CallFilter
from annotations.calls.inheritance import inherited
from annotations.calls.models import (
    Attribution,
    Box,
    BoxQuerySet,
    Call,
    CallQuerySet,
    LabField,
    Opinion,
    RemarkQuerySet,
    Stretch,
)
from annotations.exchange.exporting.columns import COMPUTED, WHAT, WHERE
from annotations.exchange.models import Batch
from annotations.exchange.namesakes import distinct_names
from annotations.matching.contours import CallContour, contours_of, unmeasured
from annotations.matching.groups.sheets import labelled_by_groups
from annotations.people.models import Visitor
from annotations.presence.encounters.succession import SequencedCall, in_batches, sequenced_calls_in
from annotations.presence.models import FileLabel
from annotations.recordings.models import Recording, RecordingQuerySet
from annotations.vocabulary.models import Label
from annotations.vocabulary.species import ORCA
from annotations.vocabulary.spelling import name_key

ROWS_AT_ONCE = 1000

CallRow: TypeAlias = dict[str, Any]
"""A value for each of WHERE, WHAT and CONTEXT, with `other`, the imported columns, and perhaps `contour`."""
RecordingRows: TypeAlias = tuple[Recording, Iterator[CallRow]]


@dataclass(frozen=True)
class Export:
    visitor: Visitor | None
    filters: Mapping[str, Any]
    proposals: bool = False
    boxes: bool = False
    """A row for each person's box, in place of one for each call."""
    written: Counter[str] = field(default_factory=Counter)
    """How many annotations, proposals, stretches, file labels and clips have gone into the file so far."""

    @cached_property
    def _filter(self) -> CallFilter:
        return CallFilter(self.filters)

    def _asks_only_for(self, *names: str) -> bool:
        """Whether there is no condition but these and those on recordings."""
        return self._filter.conditions.keys() <= {*names, *OF_RECORDINGS, "year"}

    @cached_property
    def within(self) -> RecordingQuerySet:
        return Recording.objects.visible_to(self.visitor)

    @cached_property
    def places(self) -> RecordingQuerySet:
        """The recordings that the filters allow. Catalog clips are among them only when asked for."""
        is_named = self._filter.conditions.keys() & {"recording", "collection"}
        return self._filter.recordings(self.within if is_named else self.within.in_archive())

    @cached_property
    def _calls(self) -> CallQuerySet:
        """The calls to export. Twins come once, unless a channel is asked for."""
        calls = Call.objects.filter(recording__in=self.places)
        return calls if "channel" in self._filter.conditions else calls.without_twins()

    @cached_property
    def picked(self) -> BoxQuerySet | CallQuerySet:
        """What each row is of. Rejected ones are no calls, so they too come only when asked for."""
        if self.boxes:
            boxes = Box.objects.visible_to(self.visitor).annotations().present().filter(recording__in=self.places)
            picked = self._filter.pick(boxes)
            rejected = Q(status=Status.REJECTED) | Q(call__status=CallStatus.REJECTED)
            return picked if self._filter.conditions.get("status") == Status.REJECTED else picked.exclude(rejected)
        return self._filter.pick(self._calls if "status" in self._filter.conditions else self._calls.annotated())

    @cached_property
    def all(self) -> BoxQuerySet:
        """The box of each row."""
        if isinstance(self.picked, BoxQuerySet):
            return self.picked
        return Box.objects.annotations().filter(Exists(self.picked.filter(pk=OuterRef("call"), lead=OuterRef("uuid"))))

    @cached_property
    def proposed(self) -> CallQuerySet:
        """The likely proposals that the filter picks. They have no author, pod or status, so those leave none."""
        if not self._asks_only_for("channel", "station", "start", "end", "label", "species"):
            return Call.objects.none()
        proposed = self._filter.pick(self._calls.proposed(), without=["label", *OF_RECORDINGS])
        if label := self._filter.conditions.get("label"):
            named = proposed.alias(machine_label=Coalesce("label", "prediction__call_type"))
            return named.filter(machine_label__in=label.with_subtypes())
        return proposed

    @cached_property
    def stretches(self) -> RemarkQuerySet[Stretch]:
        marked = Stretch.objects.visible_to(self.visitor).filter(deleted=False, recording__in=self.places)
        return (
            marked.filter(channel=self._filter.conditions["channel"])
            if "channel" in self._filter.conditions
            else marked
        )

    @cached_property
    def file_labels(self) -> QuerySet[FileLabel]:
        """The file labels that the filter picks. They have no bounds, pod or status, so those leave none."""
        if not self._asks_only_for("label", "species", "author"):
            return FileLabel.objects.none()
        labels = FileLabel.objects.visible_to(self.visitor).filter(recording__in=self.places)
        if author := self._filter.conditions.get("author"):
            labels = labels.filter(annotator__iexact=author)
        return self._filter.pick(labels, without=["author", "year", *OF_RECORDINGS])

    @cached_property
    def _distinct_names(self) -> dict[int, str]:
        return distinct_names(self.within.in_archive())

    def file_name(self, recording: Recording) -> str:
        """A recording's name, with the folders that tell it from a namesake on the site, exported or not."""
        return self._distinct_names.get(recording.pk, recording.name)

    def unmeasured(self) -> CallQuerySet:
        picked = self.picked
        calls = Call.objects.filter(pk__in=picked.values("call")) if isinstance(picked, BoxQuerySet) else picked
        return unmeasured(calls)

    def recordings(self) -> Iterator[Recording]:
        """The recordings with something to export, in the order of their series."""
        holding = Q(pk__in=self.all.values("recording"))
        if self.proposals:
            holding |= Q(pk__in=self.proposed.values("recording"))
        ids = iter(list(self.places.filter(holding).order_by("collection", "place", "pk").values_list("pk", flat=True)))
        while batch := list(islice(ids, ROWS_AT_ONCE)):
            loaded = Recording.objects.select_related("collection").with_segments().in_bulk(batch)
            yield from (loaded[pk] for pk in batch if pk in loaded)

    @cached_property
    def own_fields(self) -> list[LabField]:
        return list(LabField.objects.all())

    def field_cells(self, call: CallRow) -> dict[str, Any]:
        return {each.name: each.shown(call.get("field_values", {})) for each in self.own_fields}

    @cached_property
    def other_columns(self) -> dict[str, str]:
        return imported_headings(self.all.values("origin__batch"))

    def calls(self, recording: Recording) -> Iterator[CallRow]:
        """The rows of one recording's calls, in order of time, and then of its proposals if they were asked for."""
        return (call for _, calls in self._by_recording([recording]) for call in calls)

    def rows(self, *, traced_only: bool = False) -> Iterator[RecordingRows]:
        """Each recording with its `calls`, which must be read before the next one's. `traced_only` adds `contour`."""
        for batch in in_batches(self.recordings()):
            yield from self._by_recording(batch, contours=traced_only, traced_only=traced_only)

    def full_rows(self) -> Iterator[RecordingRows]:
        """Like `rows`, with `contour` and the columns of OF_SEQUENCES."""
        for batch in in_batches(self.recordings()):
            turns = sequenced_calls_in(batch)
            for recording, calls in self._by_recording(batch, contours=True):
                yield recording, (call | self._sequence_cells(turns.get(call["call"])) for call in calls)

    def _by_recording(
        self, batch: list[Recording], *, contours: bool = False, traced_only: bool = False
    ) -> Iterator[RecordingRows]:
        """Read some recordings together, since an archive of short files has only a call or two in each."""
        recordings, order = {each.pk: each for each in batch}, {each.pk: place for place, each in enumerate(batch)}
        proposed = self._proposal_rows(recordings, order) if self.proposals else ()
        rows = merge(self._rows(recordings, order, contours), proposed, key=lambda row: order[row["recording"]])
        for pk, calls in groupby(filter(_is_traced, rows) if traced_only else rows, itemgetter("recording")):
            yield recordings[pk], (self._counted(call) for call in calls)

    def _counted(self, call: CallRow) -> CallRow:
        self.written[f"{call['source']}s"] += 1
        return call

    @cached_property
    def _label_names(self) -> dict[int | None, str]:
        return dict(Label.objects.values_list("pk", "name"))

    def _sequence_cells(self, turn: SequencedCall | None) -> CallRow:
        """A call's place in its encounter. A machine's label is given only in an export with proposals."""
        if turn is None:
            return {}
        name = None
        if (before := turn.previous) and before.peoples_label:
            name = self._label_names.get(before.peoples_label, "") + ("" if before.sure else "?")
        elif before and self.proposals and before.machines_label:
            name = f"proposal: {self._label_names.get(before.machines_label, '')}"
        return {"encounter": turn.call.encounter, "previous_label": name, "gap_s": turn.gap_s}

    def _rows(self, recordings: dict[int, Recording], order: dict[int, int], contours: bool) -> Iterator[CallRow]:
        named: dict[str, Any] = {
            "name": F("label__name"),
            "catalog": F("label__catalog__name"),
            "label_species": F("label__species"),
            "label_ecotype": F("label__ecotype"),
            "has_pods": Exists(Box.pods.through.objects.filter(box__call=OuterRef("call"), box__deleted=False)),
            "by": F("author__username"),
            "label_as_typed": F("origin__label_as_typed"),
            "first_author": F("origin__author"),
            "other": F("origin__other"),
            "awaits_mapping": Q(origin__unclear=True) & ~Exists(Opinion.objects.filter(box=OuterRef("pk"))),
        }
        attributions = defaultdict(list)
        for each in Attribution.objects.visible_to(self.visitor).filter(recording__in=order).select_related("pod"):
            attributions[each.recording_id].append(each)
        places = self.all.filter(recording__in=order).values_list("recording", "start_s", "pk")
        ids = (pk for *_, pk in sorted((order[recording], start_s, pk) for recording, start_s, pk in places))
        fields = ("pk", "recording", "call", "uuid", *BOUNDS, "unsure", "note", "status", "field_values")
        while batch := list(islice(ids, ROWS_AT_ONCE)):
            stored = Box.objects.filter(pk__in=batch)
            by_id: dict[int, Any] = {row["pk"]: row for row in stored.values(*fields, **named)}
            rows = [by_id[pk] for pk in batch if pk in by_id]
            call_ids, owner = [row["call"] for row in rows], "pk" if self.boxes else "call"
            pods, authors = defaultdict(set), defaultdict(set)
            fellows = stored if self.boxes else Box.objects.annotations().present().filter(call__in=call_ids)
            for pk, pod, author, first in fellows.values_list(
                owner, "pods__name", "author__username", "origin__author"
            ):
                pods[pk].add(pod)
                authors[pk].add(first or author)
            traced = _contours(recordings, call_ids) if contours else {}
            scores, grouped = _scores(call_ids), _group_labels(call_ids)
            orcas = _orca_calls(call_ids)
            for row in rows:
                is_orca = not row["name"] and row["call"] in orcas
                row["call_species"], row["call_ecotype"] = (
                    ORCA if is_orca else row["label_species"],
                    row["label_ecotype"],
                )
                row["detector_scores"], row["machine_label"] = scores.get(row["call"]), grouped.get(row["call"])
                if row["call_species"] == ORCA:
                    of_encounter, ecotype = inherited(attributions[row["recording"]], row["channel"], row["start_s"])
                    pods[row[owner]] |= set() if row["has_pods"] else of_encounter
                    row["call_ecotype"] = ecotype or row["call_ecotype"]
                row |= {"label": row["name"], "author": row["first_author"] or row["by"], "source": "annotation"}
                row |= {"pods": " ".join(sorted(filter(None, pods[row[owner]]))), "contour": traced.get(row["call"])}
                row["boxed_by"] = "; ".join(sorted(filter(None, authors[row[owner]])))
                yield self._placed(recordings[row["recording"]], row)

    def _proposal_rows(self, recordings: dict[int, Recording], order: dict[int, int]) -> Iterator[CallRow]:
        suggested = Case(When(prediction__key=F("key"), then="prediction__call_type__name"))
        likely = self.proposed.filter(recording__in=order).order_by("start_s", "pk")
        named = {"uuid": F("lead"), "name": Coalesce("label__name", suggested), "species": F("label__species")}
        found = likely.values("pk", "recording", "score", *BOUNDS, **named)
        rows = iter(sorted(found, key=lambda row: order[row["recording"]]))
        while batch := list(islice(rows, ROWS_AT_ONCE)):
            ids = [row["pk"] for row in batch]
            scores, orcas = _scores(ids), _orca_calls(ids)
            for row in batch:
                proposed = {"label": row["name"], "source": "proposal", "status": "proposal", "unsure": True}
                proposed["call"] = row["pk"]
                proposed["call_species"] = ORCA if row["pk"] in orcas else row["species"]
                proposed["label_species"] = ORCA if row["species"] is None else row["species"]
                proposed["detector_scores"] = scores.get(row["pk"])
                yield self._placed(recordings[row["recording"]], dict(row)) | proposed

    def _placed(self, recording: Recording, row: CallRow) -> CallRow:
        segment = recording.segment_at(row["start_s"])
        start = segment.start_at(row["start_s"], row["channel"])
        return row | {
            "id": row["uuid"],
            "file": self.file_name(recording),
            "recording_sha256": recording.sha256,
            "collection": recording.collection.name,
            "station": segment.station_names[row["channel"] - 1],
            "starts_at_utc": start.iso_utc or None,
            "date": start.iso_date,
            "simulated": recording.collection.simulated,
        }


def imported_headings(batch_ids: QuerySet[Any, Any]) -> dict[str, str]:
    """Each column that these imports kept, and its heading here, which is never one of Orchive's own."""
    batches = Batch.objects.filter(pk__in=batch_ids).order_by("pk")
    names = [name for batch in batches.only("other_columns") for name in batch.other_columns]
    taken = {*WHERE, *WHAT, *COMPUTED, "whole_file", *lab_fields.by_name()}
    return {name: f"{name} (imported)" if name_key(name) in taken else name for name in names}


def _orca_calls(call_ids: list[int]) -> set[int]:
    return set(Call.objects.filter(pk__in=call_ids).of_orcas().values_list("pk", flat=True))


def _scores(call_ids: list[int]) -> dict[int, str]:
    """The detectors' scores as one text, such as "Orchive 0.93; BirdNET 0.81"."""
    said = defaultdict(list)
    detected = Box.objects.proposals().present().filter(call__in=call_ids).order_by("source")
    for call, source, score in detected.values_list("call", "source", "score"):
        said[call].append(f"{run_name(source) or 'Orchive'} {score:.4g}")
    return {call: "; ".join(each) for call, each in said.items()}


def _group_labels(call_ids: list[int]) -> dict[int, str]:
    grouped = labelled_by_groups(Call.objects.filter(pk__in=call_ids))
    return dict(grouped.values_list("pk", "member__label__name"))


def _contours(recordings: dict[int, Recording], call_ids: list[int]) -> dict[int, CallContour]:
    traced = Q(trace__isnull=False) | Q(boxes__corrections__isnull=False)
    calls = list(Call.objects.filter(traced, pk__in=call_ids).distinct())
    for call in calls:
        call.recording = recordings[call.recording_id]
    return contours_of(calls)


def _is_traced(call: CallRow) -> bool:
    return bool(call.get("contour") and (call["contour"].low or call["contour"].high))
