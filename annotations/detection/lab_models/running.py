"""Running a model over recordings. Boxes are stored with the progress, so none is lost or stored twice."""

import math
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from types import SimpleNamespace

import numpy as np
from django.conf import settings
from django.db import InterfaceError, OperationalError, transaction
from django.db.models import F
from filelock import FileLock
from numpy.typing import NDArray

from analysis.clip import Span
from analysis.onnx_models.runner import NEEDS_EXTRA, ModelFault, ModelRunner, Signature, is_runtime_installed
from annotations.calls.assignment.nearby_calls import NearbyCalls
from annotations.calls.choices import SHORTEST_CALL_S, Kind
from annotations.calls.models import Box
from annotations.calls.saving.bulk import change_all
from annotations.calls.saving.edits import Edit
from annotations.calls.saving.lock import lock_recording
from annotations.core.errors import Conflict, Unavailable
from annotations.detection import runs
from annotations.detection.lab_models.labels import meanings_of
from annotations.detection.lab_models.requests import stop, waiting_for
from annotations.detection.models import Coverage, LabModel, ModelPass, ModelState, Threshold
from annotations.jobs.models import Job, Priority
from annotations.jobs.running import cause_of
from annotations.recordings.changes import record_change
from annotations.recordings.media.sound import Reader
from annotations.recordings.models import Change, Recording, RecordingQuerySet
from annotations.vocabulary.models import Label
from annotations.vocabulary.species import ORCA

LEAST_SCORE = 0.1
"""The least that makes a box. It is the lowest threshold that a validation offers."""
MOST_WINDOWS, MOST_SAMPLES, MOST_SOUND_S = 32, 2_000_000, 25
"""What the model is given at once."""
STORE_EVERY_S = 2.0
MOST_FAULTS_IN_A_ROW = 3
RECORDINGS_AT_ONCE = 100


@dataclass(frozen=True)
class ScoredWindow:
    span: Span
    label: Label
    score: float


def model_path(model: LabModel) -> Path:
    """Where the model is kept as a file, to be loaded. It is written again from the database when it is missing."""
    return Path(settings.ORCHIVE_HOME, "models", f"{model.pk}-{model.sha256}.onnx")


def run_model(model: LabModel, recordings: RecordingQuerySet, job: Job) -> None:
    """Take a model through those of some recordings that wait for it, until it is stopped."""
    waiting = waiting_for(model, recordings).select_related("collection", "storage").order_by("pk")
    if not (total := waiting.count()):
        return
    if not is_runtime_installed():
        return stop(model, NEEDS_EXTRA)
    labels = cache(lambda collection: meanings_of(model.labels, collection.applicable_catalogs()))
    after, done = 0, 0
    with ModelRunner(_written(model), Signature(model.rate, model.window_s, len(model.labels))) as runner:
        while batch := list(waiting.filter(pk__gt=after)[:RECORDINGS_AT_ONCE]):
            for recording in batch:
                if not LabModel.objects.filter(pk=model.pk, state=ModelState.RUNNING).exists():
                    return None
                _Pass(model, runner, recording, labels(recording.collection)).run(job)
                after, done = recording.pk, done + 1
                job.checkpoint(min(done / total, 1))
    return None


def _written(model: LabModel) -> Path:
    path = model_path(model)
    path.parent.mkdir(exist_ok=True)
    with FileLock(path.parent / "writing.lock"):
        if not path.exists():
            path.with_suffix(".part").write_bytes(model.file.content)
            path.with_suffix(".part").replace(path)
    return path


class _Pass:
    """One model's way through one recording, channel by channel, in windows that end at each cut."""

    def __init__(self, model: LabModel, runner: ModelRunner, recording: Recording, labels: list[Label | None]) -> None:
        self._model, self._runner, self._recording, self._labels = model, runner, recording, labels
        self._sound = {"frames": recording.frames, "segments_version": recording.segments_version}
        self._stored = ModelPass.objects.filter(model=model, recording=recording)
        self._place = self._stored.filter(**self._sound).values_list("channel", "done_s").first() or (1, 0.0)

    def run(self, job: Job) -> None:
        """Go on from the checkpoint. A failure is stored, and costs only this recording."""
        try:
            while self._place[0] <= self._recording.channels:
                self._run_channel(job)
        except Conflict:
            return
        except (OperationalError, InterfaceError):
            raise
        except Exception as error:
            with suppress(Conflict):
                self._fail(error, str(error) if isinstance(error, ModelFault) else cause_of(job, error))

    def _run_channel(self, job: Job) -> None:
        found, stored_at = list[ScoredWindow](), time.monotonic()
        for until_s, windows in self._steps(*self._place):
            found += windows
            is_due = time.monotonic() - stored_at >= STORE_EVERY_S or job.should_pause()
            if is_due and until_s < self._recording.duration_s:
                self._store(found, until_s)
                found, stored_at = [], time.monotonic()
                job.checkpoint()
        self._store(found, math.inf)

    def _steps(self, channel: int, from_s: float) -> Iterator[tuple[float, list[ScoredWindow]]]:
        """Score some windows at a time, and yield the time up to which that is done with those that make a box."""
        recording, rate, samples = self._recording, self._model.rate, round(self._model.rate * self._model.window_s)
        at_once = max(min(MOST_WINDOWS, MOST_SAMPLES // samples, MOST_SOUND_S * rate // samples), 1)
        for start_s in [0.0, *recording.cuts_s]:
            end_s, step_s = recording.bounds_at(start_s)[1], samples / rate / recording.speed_at(start_s)
            count = max(math.ceil((end_s - start_s - SHORTEST_CALL_S) / step_s), 1)
            edges_s = np.minimum(np.round(start_s + step_s * np.arange(count + 1), 6), end_s)
            with Reader(recording, channel, within_s=start_s) as reader:
                for first in range(int(np.searchsorted(edges_s, from_s)), count, at_once):
                    edges = edges_s[first : first + at_once + 1].tolist()
                    sound = reader.clip((edges[0], edges[-1])).resampled(rate).samples[: samples * (len(edges) - 1)]
                    windows = np.zeros((len(edges) - 1, samples), np.float32)
                    windows.flat[: len(sound)] = np.clip(np.nan_to_num(sound), -1, 1)
                    yield edges[-1], self._boxed(edges, self._runner.scores(windows))

    def _boxed(self, edges_s: Sequence[float], scores: NDArray[np.float64]) -> list[ScoredWindow]:
        """For each window and species, the label with the best score, if that is worth a box."""
        best = {}
        for window, output in sorted(np.argwhere(scores >= LEAST_SCORE).tolist(), key=lambda at: scores[*at]):
            if label := self._labels[output]:
                span, score = (edges_s[window], edges_s[window + 1]), round(float(scores[window, output]), 4)
                best[window, label.species] = ScoredWindow(span, label, score)
        return [best[key] for key in sorted(best)]

    def _claim(self, **progress: object) -> None:
        """Store progress, or raise `Conflict` if the model has been stopped or another job has come further."""
        if not LabModel.objects.select_for_update(no_key=True).filter(pk=self._model.pk, state=ModelState.RUNNING):
            raise Conflict("The model has been stopped.")
        if not Recording.objects.filter(pk=self._recording.pk, **self._sound).exists():
            raise Conflict("The recording has changed.")
        if (self._stored.filter(**self._sound).values_list("channel", "done_s").first() or (1, 0)) != self._place:
            raise Conflict("Another job is going through this recording.")
        fields = {"channel": self._place[0], "done_s": self._place[1], "finished": False, "error": ""}
        fields |= {"audio_away": False, **self._sound, **progress}
        ModelPass.objects.update_or_create(model=self._model, recording=self._recording, defaults=fields)

    @transaction.atomic
    def _store(self, found: list[ScoredWindow], until_s: float) -> None:
        channel, from_s = self._place
        place = (channel, until_s) if until_s < math.inf else (channel + 1, 0.0)
        is_finished = place[0] > self._recording.channels
        self._claim(channel=place[0], done_s=place[1], finished=is_finished)
        self._reconcile(channel, (from_s, until_s), found)
        # A model that does not listen for orcas cannot show that there were none.
        self._cover(whole=is_finished and any(label and label.species == ORCA for label in self._labels))
        if is_finished:
            LabModel.objects.filter(pk=self._model.pk, faults_in_a_row__gt=0).update(faults_in_a_row=0)
        self._place = place

    def _reconcile(self, channel: int, span: Span, found: list[ScoredWindow]) -> None:
        """Make the boxes that start in a span those that were found. One that an earlier pass made alike stays."""
        recording, source = self._recording, self._model.run.source
        own = recording.boxes.present().filter(source=source, channel=channel, start_s__gte=span[0])
        earlier = own.filter(start_s__lt=min(span[1], recording.duration_s))
        alike = {(box.start_s, box.end_s, box.score): box.uuid for box in earlier}
        kept = {alike.get((*each.span, each.score)) for each in found}
        new = [each for each in found if (*each.span, each.score) not in alike]
        if not new and kept >= set(alike.values()):
            return
        step = SimpleNamespace(start_s=span[0], end_s=min(span[1], recording.duration_s))
        near = NearbyCalls(recording, lock_recording(recording.pk), [step])
        for uuid in set(alike.values()) - kept:
            near.boxes[uuid].deleted = True
            near.place(near.boxes[uuid])
        for each in new:
            box = Box(recording=recording, channel=channel, kind=Kind.DETECTED, source=source, label=each.label)
            (box.start_s, box.end_s), box.score = each.span, each.score
            near.place(box)
        near.save()

    def _cover(self, *, whole: bool) -> None:
        """Record whether the run's silence shows anything here. Presence reads that only where it uses this run."""
        run, recording = self._model.run, self._recording
        covered = {"run": run, "recording": recording, "batch": runs.BY_MODEL}
        row, is_new = Coverage.objects.get_or_create(**covered, defaults={"whole": whole})
        is_changed = Coverage.objects.filter(pk=row.pk).update(whole=whole) if row.whole != whole else is_new and whole
        if is_changed and Threshold.objects.filter(collection=recording.collection_id, run=run).exists():
            record_change(Change.CLOCK, [recording.pk])

    @transaction.atomic
    def _fail(self, error: Exception, cause: str) -> None:
        self._claim(error=cause, audio_away=isinstance(error, Unavailable))
        if self._model.run.coverage.filter(recording=self._recording).exists():
            self._cover(whole=False)
        if isinstance(error, ModelFault):
            model = LabModel.objects.filter(pk=self._model.pk)
            model.update(faults_in_a_row=F("faults_in_a_row") + 1)
            if model.filter(faults_in_a_row__gte=MOST_FAULTS_IN_A_ROW).exists():
                stop(self._model, f"it failed on {MOST_FAULTS_IN_A_ROW} recordings in a row: {error}")


def remove_model(model: LabModel, job: Job) -> None:
    """Delete a model with its boxes and validations. What people have made of its boxes stays."""
    boxes = Box.objects.proposals().present().filter(source=model.run.source)
    edit = Edit(None, comment=f"The model {model} was removed.")
    for batch in job.batches(Recording.objects.filter(pk__in=boxes.values("recording"))):
        change_all(batch[0], boxes.filter(recording=batch[0]), {"deleted": True}, edit, Priority.LONG, job.checkpoint)
    model_path(model).unlink(missing_ok=True)
    with transaction.atomic():
        runs.remove_table(model.run, runs.BY_MODEL)
        model.delete()
