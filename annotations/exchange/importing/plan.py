"""What each row of a file would become on this site. The preview and the import follow the same plan."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cache, lru_cache
from itertools import chain, islice
from pathlib import Path
from typing import Any

from annotations.calls import sight
from annotations.calls.bounded import BOUNDS
from annotations.calls.choices import LONGEST_RUN_NAME
from annotations.calls.limits import check_band, checked_times
from annotations.calls.models import LONGEST_NOTE, Box
from annotations.core.cells import NO_VALUE
from annotations.core.digests import digest
from annotations.core.errors import Refused
from annotations.detection.models import Run
from annotations.exchange.importing.clocks import ClockFinder
from annotations.exchange.importing.field_columns import FieldColumns
from annotations.exchange.importing.layout import PROBLEM, recognise
from annotations.exchange.importing.meanings import Meaning, Vocabulary
from annotations.exchange.importing.recordings import RecordingFinder
from annotations.exchange.importing.selections import BAND, Selection, Selections
from annotations.exchange.models import Origin
from annotations.people.models import Level, User
from annotations.presence.models import FileLabel
from annotations.recordings.models import Collection, Recording
from annotations.recordings.timeline import reach_s
from annotations.vocabulary.folders import split_subtype
from annotations.vocabulary.models import LONGEST_LABEL_NAME, Catalog, Label
from annotations.vocabulary.pods import LONGEST_POD_NAME, read_pods
from annotations.vocabulary.spelling import label_key

ROWS_AT_ONCE = 2000
MOST_HELD = 200_000
"""Of the site's boxes, in memory to compare rows with."""
NO_MEANING = Meaning()
YES = {"1", "true", "yes", "y", "x", "?"}
NOT_SURE = {"0", "false", "no", "not sure", "unsure"}
NYQUIST_SLACK = 1.02
"""A box that was dragged to the top of a picture can end a pixel above it."""


@dataclass
class Choices:
    """What a person has set over what is recognised."""

    sheet: str = ""
    columns: dict[str, str] = field(default_factory=dict)
    collection: int | None = None
    recording: int | None = None
    """For every row."""
    recordings: dict[str, int] = field(default_factory=dict)
    """By `Selection.place`, which is "" for rows that name no file."""
    labels: dict[str, str] = field(default_factory=dict)
    """By the label as typed: a label's id, "none", "skip", or "new:" and the name of a catalog to add it to."""
    verified: bool = False
    station: str = ""
    """For rows with clock times that name none."""
    detector: str | None = None
    """The run that the rows belong to, "" for people's work, or None to tell by the table."""


class Fate(StrEnum):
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
    fate: Fate = Fate.NEW
    problem: str = ""
    rounded: tuple[Any, ...] = ()
    fingerprint: str = ""
    by_clock: bool = False
    field_values: dict[str, Any] = field(default_factory=dict)


class Plan:
    """`person` is None for a command, which may do anything. A new call type is an unsaved label until the import."""

    def __init__(self, path: Path, name: str, choices: Choices, person: User | None) -> None:
        self.name, self.choices, self.person = name, choices, person
        self.is_expert = person is None or person.level >= Level.EXPERT
        if person and person.level < (Level.EXPERT if choices.verified else Level.ANNOTATOR):
            raise Refused(f"{person} lacks the rights: annotators import, and only experts import as verified")
        self.layout = recognise(path, choices.sheet, choices.columns)
        self._recordings = (
            Recording.objects.visible_to(person) if person else Recording.objects.filter(deleted=False)
        ).in_archive()
        self.progress = 0.0
        suggested = Path(name).stem[:LONGEST_RUN_NAME] * self.layout.is_machine_made
        self.detector = " ".join((suggested if choices.detector is None else choices.detector).split())
        """Empty for people's work."""

    def run(self) -> Run | None:
        """It is unsaved if it is new."""
        if not self.detector:
            return None
        if len(self.detector) > LONGEST_RUN_NAME:
            raise Refused(f"a detector's name has at most {LONGEST_RUN_NAME} characters")
        if self.choices.verified:
            raise Refused("a detector's boxes are proposals, so they cannot be imported as verified")
        run = Run.objects.filter(name__iexact=self.detector).first() or Run(name=self.detector, author=self.person)
        if not self.is_expert and run.author != self.person:
            raise Refused(f"only an expert can add to somebody else's run; choose another name than {self.detector}")
        return run

    def __iter__(self) -> Iterator[Planned]:
        """Against the site as it is now."""
        within = (
            self._recordings.filter(collection=self.choices.collection) if self.choices.collection else self._recordings
        )
        self.selections, self._run = Selections(self.layout), self.run()
        self._clocks = cache(lambda: ClockFinder(within))
        self.field_columns = FieldColumns(self.layout.headings, self.selections.other_headings)
        self._sealed = set(sight.sealed_recordings().values_list("recording", flat=True))
        self._finder = RecordingFinder(within, self.selections.paths)
        self._recording = lru_cache(10_000)(self._find_recording)
        self._meaning = lru_cache(10_000)(self._find_meaning)
        self._vocabulary = lru_cache(None)(self._load_vocabulary)
        self._held: dict[int, dict[tuple[Any, ...], list[tuple[Any, ...]]]] = {}
        if self.choices.recording and len(self.selections.files) > 1:
            raise Refused(f"it is about {len(self.selections.files)} sound files, so one recording cannot stand for it")
        rows, seen = map(self._plan, self.selections), set[int]()
        while chunk := list(islice(rows, ROWS_AT_ONCE)):
            new = [row for row in chunk if row.fate == Fate.NEW]
            # A detector repeats a row nearby if at all, and may give a million.
            if self._run and len(seen) > 10 * ROWS_AT_ONCE:
                seen.clear()
            self._mark_known([row for row in new if not row.selection.whole_file], seen)
            _mark_known_labels([row for row in new if row.selection.whole_file], seen)
            self.progress = min(chunk[-1].selection.line / self.selections.last_line, 1)
            yield from chunk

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
        sha256 = selection.text.get("recording_sha256", "")
        row.recording, row.problem = self._recording(selection.place, selection.path, sha256)
        if selection.at and not selection.problem:
            self._place_by_clock(row)
        elif selection.clock_problem and not (row.recording or selection.path):
            row.problem = f"{selection.clock_problem}; or, if its times count from a recording's start, choose that"
        collection = row.recording.collection if row.recording else None
        species = "" if (species := selection.text.get("species", "")).lower() in NO_VALUE else species
        row.meaning = self._meaning(selection.label, species, selection.text.get("catalog", ""), collection)
        if selection.text.get("status") == "proposal" or selection.label.startswith("proposal: "):
            row.meaning = Meaning(skip=True)
        row.problem = selection.problem or row.problem
        if row.recording and row.recording.pk in self._sealed:
            row.problem = f"a blind campaign is under way on {row.recording}; import this once it is opened"
        try:
            if row.recording and not row.problem and not row.meaning.skip and selection.whole_file:
                if self._run:
                    raise Refused("it is about a whole file, and a detector's run holds only boxes")
                said = (selection.label_as_typed.casefold(), selection.text.get("author", ""))
                row.meaning, row.fingerprint = _with_columns(row.meaning, selection), digest(row.recording.pk, *said)
            elif row.recording and not row.problem and not row.meaning.skip:
                if self._run and "score" in self.layout.columns and selection.score is None:
                    raise Refused(selection.bad_score or f"it has no {self.layout.columns['score']}")
                row.bounds = _bounds(selection, row.recording, is_window=bool(self._run) or "score" in selection.text)
                row.meaning = _with_columns(row.meaning, selection)
                row.field_values = self.field_columns.values(selection.cells)
                row.rounded = _rounded(**row.bounds)
                run = [self._run.source] if self._run else []
                row.fingerprint = digest(row.recording.pk, *row.rounded, selection.label.casefold(), *run)
        except Refused as error:
            row.problem = str(error)
        row.fate = Fate.PROBLEM if row.problem else Fate.NO_CALL if row.meaning.skip else Fate.NEW
        return row

    def _place_by_clock(self, row: Planned) -> None:
        """An offset into a recording that is named or chosen goes first. PAMGuard's may count from an earlier file."""
        said, known = row.selection, row.recording
        assert said.at, "only such rows come here"
        fits = known and (said.start_s <= known.duration_s and not self.selections.counts_samples)
        if (said.path and not known) or (said.has_offset and known and (fits or not known.starts_at)):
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
        said.start_s, said.end_s = heard.start_s, round(heard.start_s + said.end_s - said.start_s, 6)
        said.place = said.place or row.recording.name

    def _find_recording(self, place: str, path: str, sha256: str) -> tuple[Recording | None, str]:
        """The recording, or why there is none."""
        try:
            if chosen := self.choices.recording or self.choices.recordings.get(place):
                return self._finder.with_id(chosen), ""
            if path:
                return self._finder.named(path, sha256), ""
            if "file" in self.layout.columns:
                return None, "it names no sound file"
            return self._finder.for_table(self.name), ""
        except Refused as error:
            return None, str(error)

    def _load_vocabulary(self, collection: Collection | None, catalog: str) -> Vocabulary:
        catalogs = (
            collection.applicable_catalogs() if collection else Catalog.objects.filter(simulated=False, private=False)
        )
        catalogs = catalogs.filter(pk__in=Catalog.objects.named(catalog)) or catalogs
        return Vocabulary(Label.objects.usable_with(catalogs).prefetch_related("aliases"))

    def _find_meaning(self, typed: str, species: str, catalog: str, collection: Collection | None) -> Meaning:
        meaning = self._vocabulary(collection, catalog).of_row(typed, species, by_machine=bool(self._run))
        choice, for_species = (self.choices.labels.get(text, "") for text in (typed, species))
        if species and not choice and (meaning.unclear or for_species == "skip"):
            typed, choice = (species, for_species) if for_species else (typed, "")
        # Orchive's own exports name each type's catalog, so an empty site can be given the types that it lacks.
        if not choice and meaning.unclear and catalog:
            choice = f"new:{catalog}"
        if choice in ("none", "skip"):
            return Meaning(unsure=meaning.unsure, skip=choice == "skip")
        name = typed.replace("?", "").strip()
        if choice.startswith("new:") and self.is_expert and label_key(name) and len(name) <= LONGEST_LABEL_NAME:
            known = Catalog.objects.named(choice[4:]).first()
            if _is_kept_from(known, collection):
                return meaning
            return Meaning(Label(catalog=known or Catalog(name=choice[4:104]), name=name), meaning.unsure)
        if choice.isdecimal() and (label := Label.objects.filter(pk=int(choice)).first()):
            return meaning if _is_kept_from(label.catalog, collection) else Meaning(label, meaning.unsure, meaning.pods)
        return meaning

    def _mark_known(self, rows: list[Planned], seen: set[int]) -> None:
        """Known are rows that were imported before, that repeat an earlier row, or that the recording already has."""
        former = [() if self._run else _former_fingerprints(row) for row in rows]
        fingerprints = [*(row.fingerprint for row in rows), *chain.from_iterable(former)]
        earlier = Origin.objects.filter(fingerprint__in=fingerprints).values_list(
            "fingerprint", "undone", "box__version"
        )
        imported = {fingerprint for fingerprint, undone, version in earlier if version and not undone}
        self._hold({row.recording.pk for row in rows if row.recording and not self._run})
        for row, others in zip(rows, former, strict=True):
            assert row.recording, "a row without one is a problem"
            rounded, label = row.rounded, row.meaning.label
            bands = self._held.get(row.recording.pk, {}).get((*rounded[:3], label and (label.pk or 0)), ())
            is_held = any(band == rounded[3:] or None in (*band, *rounded) for band in bands)
            said = row.selection
            whole = hash((row.fingerprint, row.meaning.pods, said.text.get("note"), *said.other.values()))
            if is_held or imported.intersection([row.fingerprint, *others]) or whole in seen:
                row.fate = Fate.KNOWN
            seen.add(whole)

    def _hold(self, recordings: set[int]) -> None:
        """Read the bands of these recordings' boxes, by their times and label."""
        if sum(map(len, self._held.values())) > MOST_HELD:
            self._held = {pk: held for pk, held in self._held.items() if pk in recordings}
        missing = recordings - self._held.keys()
        self._held |= {pk: defaultdict(list) for pk in missing}
        boxes = Box.objects.annotations().present().filter(recording__in=missing)
        for recording, label, *bounds in boxes.values_list("recording", "label", *BOUNDS):
            rounded = _rounded(*bounds)
            self._held[recording][*rounded[:3], label].append(rounded[3:])


def _former_fingerprints(row: Planned) -> tuple[str, ...]:
    """Release 0.1.0 took one column for the label, where a row now has its call type and else its species."""
    said = row.selection
    if not row.recording or not (species := said.text.get("species")) or (row.meaning.label or Label()).catalog_id:
        return ()
    labels = {species, said.text.get("label", "")} - {said.label}
    return tuple(digest(row.recording.pk, *row.rounded, label.casefold()) for label in labels)


def _is_kept_from(catalog: Catalog | None, collection: Collection | None) -> bool:
    return bool(catalog and catalog.private and not (collection and catalog in collection.applicable_catalogs()))


def _mark_known_labels(rows: list[Planned], seen: set[int]) -> None:
    earlier = FileLabel.objects.filter(fingerprint__in=[row.fingerprint for row in rows])
    seen |= set(map(hash, earlier.values_list("fingerprint", flat=True)))
    for row in rows:
        row.fate = Fate.KNOWN if hash(row.fingerprint) in seen else Fate.NEW
        seen.add(hash(row.fingerprint))


def stored_label(label: Label) -> Label:
    """The label itself or, for a new call type, the one that is now added for it."""
    if label.pk or not label.catalog:
        return label
    catalog, _ = Catalog.objects.named(label.catalog.name).get_or_create(defaults={"name": label.catalog.name})
    return catalog.label_named(*split_subtype(label.name))


def _bounds(selection: Selection, recording: Recording, *, is_window: bool) -> dict[str, Any]:
    """A detector's last window is padded past the end of its file, and its band is the same at any rate."""
    start_s, end_s = selection.start_s, selection.end_s
    if is_window and start_s < recording.duration_s < end_s:
        end_s = min(end_s, reach_s(recording, selection.channel))
    start_s, end_s = checked_times(recording, selection.channel, start_s, end_s)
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


def _with_columns(meaning: Meaning, selection: Selection) -> Meaning:
    """Pods that are in doubt are not named, and their text goes into the note."""
    named = read_pods(typed) if (typed := selection.text.get("pods")) else ()
    if named is None:
        selection.text["note"] = f"Pods: “{typed}”. {selection.text.get('note', '')}".strip()
    pods = (*meaning.pods, *(named or ()))
    if any(len(pod) > LONGEST_POD_NAME for pod in pods):
        raise Refused(f"a pod's name has at most {LONGEST_POD_NAME} characters")
    if len(selection.text.get("note", "")) > LONGEST_NOTE:
        raise Refused(f"a note has at most {LONGEST_NOTE:,} characters")
    unsure = meaning.unsure or selection.text.get("unsure", "").lower() in YES
    unsure |= selection.text.get("sure", "").lower() in NOT_SURE
    return meaning if (pods, unsure) == (meaning.pods, meaning.unsure) else replace(meaning, pods=pods, unsure=unsure)
