"""Asking the workers to run the models. Safe in the web process."""

from django.db import transaction
from django.db.models import Exists, F, OuterRef

from annotations.detection.models import Coverage, LabModel, ModelPassQuerySet, ModelState
from annotations.jobs.models import Job, Priority
from annotations.jobs.sending import enqueue
from annotations.recordings.changes import FEW_RECORDINGS
from annotations.recordings.models import Recording, RecordingQuerySet

ADD, RUN, REMOVE = "detection.add_model", "detection.run_model", "detection.remove_model"
RECORDINGS_PER_JOB = 500
SOUND_PER_JOB_S = 6 * 3600


def current_passes(model: LabModel) -> ModelPassQuerySet:
    """A model's passes through the recordings that have not grown, been cut or changed their speed since."""
    return model.passes.filter(frames=F("recording__frames"), segments_version=F("recording__segments_version"))


def waiting_for(model: LabModel, recordings: RecordingQuerySet | None = None) -> RecordingQuerySet:
    """Those of the recordings, or of all, that a model has still to go through."""
    ended = current_passes(model).filter(recording=OuterRef("pk")).ended()
    among = Recording.objects.all() if recordings is None else recordings
    return among.in_archive().filter(~Exists(ended), deleted=False)


def request_model_runs(recordings: RecordingQuerySet) -> None:
    """Have every running model go through those of these recordings that it has not.

    A file that has grown is no longer one that any model has heard all of.
    """
    for model in LabModel.objects.kept():
        grown = model.passes.filter(recording__in=recordings).exclude(frames=F("recording__frames"))
        Coverage.objects.filter(run=model.run_id, recording__in=grown.values("recording")).update(whole=False)
        if model.state == ModelState.RUNNING:
            request_runs(model, recordings)


def request_runs(model: LabModel, recordings: RecordingQuerySet | None = None) -> int:
    """Queue a job for each range of the recordings that wait for a model, and return how many recordings do.

    A few, such as a live hydrophone's latest, go before the archive.
    """
    waiting = list(waiting_for(model, recordings).order_by("pk").values_list("pk", "duration_s"))
    priority = Priority.BACKLOG if len(waiting) <= FEW_RECORDINGS else Priority.LAST
    ids, sound_s = [], 0.0
    for pk, duration_s in waiting:
        ids.append(pk)
        sound_s += duration_s
        if len(ids) == RECORDINGS_PER_JOB or sound_s >= SOUND_PER_JOB_S or pk == waiting[-1][0]:
            key = f"model {model.pk} on {ids[0]} to {pk}"
            enqueue(RUN, priority, key=key, model=model.pk, first=ids[0], last=pk)
            ids, sound_s = [], 0.0
    return len(waiting)


def resume_model_runs() -> None:
    """Queue what the running models lack: the recordings whose audio was away, and those whose job was lost."""
    for model in LabModel.objects.filter(state=ModelState.RUNNING):
        model.passes.filter(audio_away=True).update(error="", audio_away=False)
        if not Job.objects.of(RUN).unfinished().filter(key__startswith=f"model {model.pk} ").exists():
            request_runs(model)


@transaction.atomic
def start(model: LabModel) -> int:
    """Let a model run, also on the recordings where it failed. Returns how many are waiting for it."""
    if not LabModel.objects.filter(pk=model.pk).kept().update(state=ModelState.RUNNING, error="", faults_in_a_row=0):
        return 0
    model.passes.exclude(error="").update(error="", audio_away=False)
    return request_runs(model)


def stop(model: LabModel, error: str = "") -> None:
    """Have a model's jobs end at their next step. Its boxes stay."""
    LabModel.objects.filter(pk=model.pk).kept().update(state=ModelState.STOPPED, error=error)


@transaction.atomic
def request_removal(model: LabModel) -> None:
    LabModel.objects.filter(pk=model.pk).update(state=ModelState.REMOVING)
    enqueue(REMOVE, Priority.NEW, key=f"model {model.pk}", model=model.pk)
