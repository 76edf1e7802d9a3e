"""What each row of a file would become on this site. The preview and the import follow the same plan."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cache, lru_cache
from hashlib import blake2b
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np

from annotations.calls.bounded import BOUNDS
from annotations.calls.choices import LONGEST_RUN_NAME, Action, Kind, Status
from annotations.calls.models import LONGEST_NOTE, Box, Revision, blinded_recordings
from annotations.calls.saving.limits import check_band, check_unbroken, checked_times
from annotations.core.digests import digest
from annotations.core.errors import Refused
from annotations.detection.models import Run, run_name, run_named
from annotations.exchange.importing.clocks import ClockFinder
from annotations.exchange.importing.field_columns import FieldColumns
from annotations.exchange.importing.headings import PROBLEM
from annotations.exchange.importing.labels import LabelCells, Labeller
from annotations.exchange.importing.layout import recognise
from annotations.exchange.importing.recordings import RecordingFinder
from annotations.exchange.importing.selections import BAND, Selection, Selections
from annotations.exchange.models import Origin
from annotations.people.models import Level, User
from annotations.presence.models import FileLabel
from annotations.recordings.deployments.timeline import reach_s
from annotations.recordings.media.unbroken import unbroken_at
from annotations.recordings.models import Recording
from annotations.vocabulary.meanings import Meaning
from annotations.vocabulary.models import Label, Pod
from annotations.vocabulary.pods import LONGEST_POD_NAME, read_pods

ROWS_AT_ONCE = 2000
MOST_HELD = 200_000
"""The most of the site's boxes that are held in memory to compare rows with."""
NO_MEANING = Meaning()
YES = {"1", "true", "yes", "y", "x", "?"}
NOT_SURE = {"0", "false", "no", "not sure", "unsure"}
NYQUIST_SLACK = 1.02
"""How far a band may pass the Nyquist frequency. A box dragged to the top of a picture can end a pixel above it."""


@dataclass
class Choices:
    """What a person has set over what is recognised."""

    sheet: str = ""
    columns: dict[str, str] = field(default_factory=dict)
    collection: int | None = None
    recording: int | None = None
    """The recording for every row."""
    recordings: dict[str, int] = field(default_factory=dict)
    """The chosen recordings by `Selection.place`, which is "" for rows that name no file."""
    labels: dict[str, str] = field(default_factory=dict)
    """By the label as typed: a label's id, "none", "skip", or "new:" and the name of a catalog to add it to."""
    verified: bool = False
    station: str = ""
    """The station for rows with clock times that name none."""
    detector: str | None = None
    """The run that the rows belong to, "" for people's work, or None to tell by the table."""
    holds: int | None = None
    """The label for rows that do not say what made the sound."""
    by_id: bool = False
    """Whether the column of sound files holds recordings' ids, as when a script posts boxes."""


class RowStatus(StrEnum):
    NEW = "new"
    KNOWN = "known"
    NO_CALL = "no_call"
    PROBLEM = "problem"


@dataclass
class Planned:
    selection: Selection
    recording: Recording | None = None
    meaning: Meaning = NO_MEANING
    bounds: dict[str, Any] = field(default_factory=dict)
    fate: RowStatus = RowStatus.NEW
    problem: str = ""
    rounded: tuple[Any, ...] = ()
    fingerprint: str = ""
    by_clock: bool = False
    field_values: dict[str, Any] = field(default_factory=dict)
    repeats: list[int] = field(default_factory=list)
    """The boxes, or the whole file's label, that the site already has for it."""


class Plan:
    """What each row of a file would become. A new call type is an unsaved label until the import.

    `person` is None for a command, which may do anything.
    """

    def __init__(self, path: Path, name: str, choices: Choices, person: User | None) -> None:
        self.name, self.choices, self.person = name, choices, person
        self.is_expert = person is None or person.level >= Level.EXPERT
        if person and person.level < (Level.EXPERT if choices.verified else Level.ANNOTATOR):
            raise Refused(f"{person} lacks the rights: annotators import, and only experts import as verified")
        self.layout = recognise(path, choices.sheet, choices.columns)
        self._recordings = (Recording.objects.visible_to(person)).in_archive()
        self.progress = 0.0
        suggested = Path(name).stem[:LONGEST_RUN_NAME] * self.layout.is_machine_made
        self.detector = run_name(suggested if choices.detector is None else choices.detector)
        """The name of the run that the rows belong to. It is empty for people's work."""

    def run(self) -> Run | None:
        """The run that the rows belong to, or None for people's work. It is unsaved if it is new."""
        if not self.detector:
            return None
        if len(self.detector) > LONGEST_RUN_NAME:
            raise Refused(f"a detector's name has at most {LONGEST_RUN_NAME} characters")
        if self.choices.verified:
            raise Refused("a detector's boxes are proposals, so they cannot be imported as verified")
        run = run_named(self.detector, self.person)
        if run.pk and run.is_of_a_model:
            raise Refused(f"only its own model adds to the run {run}; choose another name")
        if not self.is_expert and run.author != self.person:
            raise Refused(f"only an expert can add to somebody else's run; choose another name than {self.detector}")
        return run

    def __iter__(self) -> Iterator[Planned]:
        return chain.from_iterable(self.chunks())

    def chunks(self, place: dict[str, Any] | None = None) -> Iterator[list[Planned]]:
        """The rows, some at a time, planned against the site as it is now. They start at an earlier run's `place`."""
        within = (
            self._recordings.filter(collection=self.choices.collection) if self.choices.collection else self._recordings
        )
        self.selections, self._run = Selections(self.layout), self.run()
        self._clocks = cache(lambda: ClockFinder(within))
        self.field_columns = FieldColumns(self.layout.headings, self.selections.other_headings)
        self._blinded = set(blinded_recordings().values_list("recording", flat=True))
        self._finder = RecordingFinder(within, self.selections.paths, by_id=self.choices.by_id)
        self._recording = lru_cache(10_000)(self._find_recording)
        self.labeller = Labeller(
            self.choices.labels, self.choices.holds, may_add=self.is_expert, by_machine=bool(self._run)
        )
        self._known_pods = set(Pod.objects.values_list("name", flat=True))
        self._held: dict[int, dict[tuple[Any, ...], list[tuple[tuple[Any, ...], int]]]] = {}
        if self.choices.recording and len(self.selections.files) > 1:
            raise Refused(f"it is about {len(self.selections.files)} sound files, so one recording cannot stand for it")
        self._done: int = place["rows"] if place else 0
        self._seen: set[int] = set(place["seen"].tolist() if place else ())
        rows, seen = map(self._plan, self.selections.after(self._done)), self._seen
        while chunk := list(islice(rows, ROWS_AT_ONCE)):
            new = [row for row in chunk if row.fate == RowStatus.NEW]
            # A detector repeats a row nearby if at all, and may give a million.
            if self._run and len(seen) > 10 * ROWS_AT_ONCE:
                seen.clear()
            self._mark_known([row for row in new if not row.selection.whole_file], seen)
            _mark_known_labels([row for row in new if row.selection.whole_file], seen)
            self.progress = min(chunk[-1].selection.line / self.selections.last_line, 1)
            self._done += len(chunk)
            yield chunk

    def place(self) -> dict[str, Any]:
        """How far `chunks` has come."""
        return {"rows": self._done, "seen": np.fromiter(self._seen, np.int64)}

    def problem_rows(self) -> Iterator[list[Any]]:
        """A table of the rows that cannot be imported, each after its problem. Imported, they mean what they meant."""
        first = int(PROBLEM in self.layout.columns)
        yield [PROBLEM, *self.layout.headings[first:], *(BAND if self.layout.is_audacity else ())]
        for row in self:
            if row.problem:
                said = row.selection
                band = (said.low_hz, said.high_hz) if self.layout.is_audacity else ()
                yield [f"line {said.line}: {row.problem}", *self.selections.standalone_cells(said)[first:], *band]

    def _plan(self, selection: Selection) -> Planned:
        row = Planned(selection)
        if selection.left_out:
            return Planned(selection, meaning=Meaning(skip=True), fate=RowStatus.NO_CALL)
        sha256 = selection.text.get("recording_sha256", "")
        row.recording, row.problem = self._recording(selection.place, selection.path, sha256)
        if selection.at and not selection.problem:
            self._place_by_clock(row)
        elif selection.clock_problem and not (row.recording or selection.path):
            row.problem = f"{selection.clock_problem}; or, if its times count from a recording's start, choose that"
        collection = row.recording.collection if row.recording else None
        row.meaning = self.labeller.meaning(LabelCells.of(selection), collection)
        row.problem = selection.problem or row.problem or self._why_not_taken(selection)
        if row.recording and row.recording.pk in self._blinded:
            row.problem = f"a blind campaign is under way on {row.recording}; import this once it is opened"
        try:
            if row.recording and not row.problem and not row.meaning.skip and selection.whole_file:
                if self._run:
                    raise Refused("it is about a whole file, and a detector's run holds only boxes")
                said = (selection.label_as_typed.casefold(), selection.text.get("author", ""))
                row.meaning = self._with_columns(row.meaning, selection)
                row.fingerprint = digest(row.recording.pk, *said)
            elif row.recording and not row.problem and not row.meaning.skip:
                if self._run and "score" in self.layout.columns and selection.score is None:
                    raise Refused(selection.bad_score or f"it has no {self.layout.columns['score']}")
                row.bounds = _bounds(
                    selection, row.recording, is_window=bool(self._run) or bool(selection.text.get("score"))
                )
                row.meaning = self._with_columns(row.meaning, selection)
                row.field_values = self.field_columns.values(selection.cells)
                row.rounded = _rounded(**row.bounds)
                run = [self._run.source] if self._run else []
                row.fingerprint = digest(row.recording.pk, *row.rounded, selection.label.casefold(), *run)
        except Refused as error:
            row.problem = str(error)
        row.fate = RowStatus.PROBLEM if row.problem else RowStatus.NO_CALL if row.meaning.skip else RowStatus.NEW
        return row

    def _why_not_taken(self, selection: Selection) -> str:
        """Why a row of one of Orchive's exports would change its meaning in this import, or nothing."""
        status = selection.text.get("status", "")
        if status == "proposal" and "score" not in self.layout.columns:
            return "it is a detector's proposal, without its score; export proposals as csv"
        if status == "proposal" and not self._run:
            return "it is a detector's proposal, not a person's call; import such rows apart, and name a run for them"
        if status not in ("", "proposal") and self._run:
            return "it is a person's call, not a detector's proposal; import such rows apart, with no run"
        if status == Status.REJECTED and not self.is_expert:
            return "an expert rejected this call, and only an expert can import a verdict"
        return ""

    def _with_columns(self, meaning: Meaning, selection: Selection) -> Meaning:
        """Add a row's pods and doubts. Pods that are in doubt, or that only an expert could add, go into the note."""
        text = selection.text
        named = read_pods(typed := text.get("pods", ""))
        pods = tuple(dict.fromkeys((*meaning.pods, *(named or ()))))
        if any(len(pod) > LONGEST_POD_NAME for pod in pods):
            raise Refused(f"a pod's name has at most {LONGEST_POD_NAME} characters")
        lacking = [] if self.is_expert else [pod for pod in pods if pod not in self._known_pods]
        if noted := [typed] * (named is None) + lacking:
            text["note"] = f"Pods: “{', '.join(noted)}”. {text.get('note', '')}".strip()
            pods = tuple(pod for pod in pods if pod not in lacking)
        if len(text.get("note", "")) > LONGEST_NOTE:
            raise Refused(f"a note has at most {LONGEST_NOTE:,} characters")
        unsure = meaning.unsure or text.get("unsure", "").lower() in YES or text.get("sure", "").lower() in NOT_SURE
        return (
            meaning if (pods, unsure) == (meaning.pods, meaning.unsure) else replace(meaning, pods=pods, unsure=unsure)
        )

    def _place_by_clock(self, row: Planned) -> None:
        """Give a row its recording and offset by its clock time.

        An offset into a recording that is named or chosen goes first. PAMGuard's may count from an earlier file.
        """
        said, known = row.selection, row.recording
        assert said.at, "only such rows come here"
        fits = known and (said.start_s <= known.duration_s and not self.selections.counts_samples)
        is_missing = said.path and not known and not self.selections.names_segment(said)
        if is_missing or (known and (said.whole_file or (said.has_offset and (fits or not known.starts_at)))):
            return
        row.by_clock, row.recording = True, None
        channel = said.channel if said.text.get("channel") or said.text.get("channel_bits") else None
        try:
            heard = self._clocks().find(
                said.at, said.text.get("station") or self.choices.station, known.pk if known else None, channel
            )
        except Refused as error:
            row.problem = str(error)
            return
        row.recording, row.problem = self._finder.with_id(heard.recording), ""
        # PAMGuard numbers the channels of its array, which a file need not have.
        if not said.text.get("channel") and (not channel or channel > row.recording.channels):
            said.channel = heard.channel
        said.start_s, said.end_s = heard.start_s, round(heard.start_s + (said.end_s - said.start_s) / heard.speed, 6)
        # A label for all of a piece is a box over that piece, and says nothing of the rest of its recording.
        said.place, said.whole_file = said.place or row.recording.name, False

    def _find_recording(self, place: str, path: str, sha256: str) -> tuple[Recording | None, str]:
        """The recording, or why there is none."""
        try:
            if chosen := self.choices.recording or self.choices.recordings.get(place):
                return self._finder.with_id(chosen), ""
            if self.choices.by_id:
                return self._finder.with_id(int(path)), ""
            if path:
                return self._finder.named(path, sha256), ""
            if "file" in self.layout.columns:
                return None, "it names no sound file"
            return self._finder.for_table(self.name), ""
        except Refused as error:
            return None, str(error)

    def _mark_known(self, rows: list[Planned], seen: set[int]) -> None:
        """Mark as known the rows that were imported before, repeat an earlier row, or are on their recording."""
        former = [() if self._run else _former_fingerprints(row) for row in rows]
        fingerprints = [*(row.fingerprint for row in rows), *chain.from_iterable(former)]
        earlier = Origin.objects.filter(fingerprint__in=fingerprints).values_list(
            "fingerprint", "box", "undone", "box__kind"
        )
        imported = defaultdict[str, list[int]](list)
        for fingerprint, box, undone, kind in earlier:
            imported[fingerprint] += [box] if kind != Kind.STAGED and not undone else []
        self._hold({row.recording.pk for row in rows if row.recording and not self._run})
        for row, others in zip(rows, former, strict=True):
            assert row.recording, "a row without one is a problem"
            rounded, label = row.rounded, row.meaning.label
            bands = self._held.get(row.recording.pk, {}).get((*rounded[:3], label and (label.pk or 0)), [])
            row.repeats = [box for each in (row.fingerprint, *others) for box in imported.get(each, ())]
            row.repeats += [box for band, box in bands if band == rounded[3:] or None in (*band, *rounded)]
        if not (self._run or self.layout.is_own):
            self._unmark_those_that_say_more(rows)
        for row in rows:
            said = row.selection
            whole = _hash(
                (row.fingerprint, row.meaning.pods, *map(said.text.get, ("note", "author")), *said.other.values())
            )
            if row.repeats or whole in seen:
                row.fate = RowStatus.KNOWN
            seen.add(whole)

    def _unmark_those_that_say_more(self, rows: list[Planned]) -> None:
        """Take a row for new where only colleagues have imported its box, and it brings other pods or another note."""
        telling = [row for row in rows if row.repeats and (row.meaning.pods or row.selection.text.get("note"))]
        first = Revision.objects.filter(box__in={pk for row in telling for pk in row.repeats}, action=Action.IMPORTED)
        theirs = dict(first.exclude(editor=self.person).values_list("box", "state")) if telling else {}
        for row in telling:
            pods, note = set(row.meaning.pods), row.selection.text.get("note", "")
            states = [theirs.get(pk) for pk in row.repeats]
            if all(state and not (pods <= set(state["pods"]) and note in state["note"]) for state in states):
                row.repeats = []

    def _hold(self, recordings: set[int]) -> None:
        """Read the bands of these recordings' boxes, by their times and label."""
        if sum(map(len, self._held.values())) > MOST_HELD:
            self._held = {pk: held for pk, held in self._held.items() if pk in recordings}
        missing = recordings - self._held.keys()
        self._held |= {pk: defaultdict(list) for pk in missing}
        boxes = Box.objects.annotations().present().filter(recording__in=missing)
        for pk, recording, label, *bounds in boxes.values_list("pk", "recording", "label", *BOUNDS):
            rounded = _rounded(*bounds)
            self._held[recording][*rounded[:3], label].append((rounded[3:], pk))


def _hash(value: object) -> int:
    """64 bits that stand for a value. Unlike those of `hash`, they are the same in every process."""
    return int.from_bytes(blake2b(repr(value).encode(), digest_size=8).digest(), signed=True)


def _former_fingerprints(row: Planned) -> tuple[str, ...]:
    """The fingerprints that release 0.1.0 may have given a row.

    It took one column for the label, where a row now has its call type and else its species.
    """
    said = row.selection
    if not row.recording or not (species := said.text.get("species")) or (row.meaning.label or Label()).catalog_id:
        return ()
    labels = {species, said.text.get("label", "")} - {said.label}
    return tuple(digest(row.recording.pk, *row.rounded, label.casefold()) for label in labels)


def _mark_known_labels(rows: list[Planned], seen: set[int]) -> None:
    earlier = FileLabel.objects.filter(fingerprint__in=[row.fingerprint for row in rows])
    stored = dict(earlier.values_list("fingerprint", "pk"))
    for row in rows:
        row.repeats = [stored[row.fingerprint]] if row.fingerprint in stored else []
        row.fate = RowStatus.KNOWN if row.repeats or _hash(row.fingerprint) in seen else RowStatus.NEW
        seen.add(_hash(row.fingerprint))


def _bounds(selection: Selection, recording: Recording, *, is_window: bool) -> dict[str, Any]:
    """A row's checked channel, times and band.

    A detector's last window is padded past the end of its file, and its band is the same at any rate. A window
    across a cut is kept on the side that has its middle.
    """
    start_s, end_s = selection.start_s, selection.end_s
    if is_window and start_s < recording.duration_s < end_s:
        end_s = min(end_s, reach_s(recording, selection.channel))
    if is_window:
        start_s, end_s = unbroken_at(recording, (start_s + end_s) / 2).confine((start_s, end_s))
    start_s, end_s = checked_times(recording, selection.channel, start_s, end_s)
    check_unbroken(recording, selection.channel, start_s, end_s)
    top_hz, low_hz, high_hz = recording.rate / 2, selection.low_hz, selection.high_hz
    if high_hz is None or (top_hz < high_hz and (is_window or high_hz <= top_hz * NYQUIST_SLACK)):
        high_hz = top_hz
    # Raven gives the whole band, or none of it, to a selection that was made in time alone.
    low_hz, high_hz = (None, None) if not low_hz and high_hz in (0, top_hz) else (low_hz or 0, high_hz)
    check_band(recording, low_hz, high_hz)
    return {"channel": selection.channel, "start_s": start_s, "end_s": end_s, "low_hz": low_hz, "high_hz": high_hz}


def _rounded(
    channel: int, start_s: float, end_s: float, low_hz: float | None, high_hz: float | None
) -> tuple[Any, ...]:
    band = (None, None) if low_hz is None or high_hz is None else (round(low_hz), round(high_hz))
    return channel, round(start_s * 1000), round(end_s * 1000), *band
