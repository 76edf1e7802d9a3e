import unicodedata
import uuid
from typing import Self

from django.db import models
from django.urls import reverse
from django.utils import timezone

from annotations.calls.bounded import Bounded
from annotations.calls.choices import LONGEST_RUN_NAME, OWN_DETECTOR, RUN_PREFIX
from annotations.calls.models import Cutoff, OnRecordingQuerySet
from annotations.core.errors import Refused
from annotations.jobs.models import Job
from annotations.people.models import User, Visitor
from annotations.recordings.models import Collection, Recording
from annotations.recordings.storage.derived_files import MOST_CHANNELS_SCANNED

CHANNELS_AT_ONCE = MOST_CHANNELS_SCANNED
"""How many channels a scan reads in one pass, from its `channel` on."""


class TrainedModel(models.Model):
    """The record of a classifier that was trained under release 0.1.0 or 0.2.0. A box's `scored_by` may name it."""

    collections = models.ManyToManyField(Collection, related_name="+")
    job = models.ForeignKey(Job, models.SET_NULL, null=True, blank=True, related_name="+")
    arrays = models.BinaryField(help_text="An .npz file of plain arrays; empty until the training has finished.")
    learned_from = models.JSONField(default=list, help_text="The ids of the recordings that were not held out.")
    report = models.JSONField(null=True, blank=True)
    chosen = models.BooleanField(default=False)
    trained_by = models.ForeignKey(User, models.SET_NULL, null=True, blank=True, related_name="+")
    trained_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["chosen"], condition=models.Q(chosen=True), name="one_in_use")]

    def __str__(self) -> str:
        return f"Model {self.pk}"


class RescoringQuerySet(models.QuerySet["Rescoring"]):
    def due(self) -> Self:
        return self.filter(done__lt=models.F("asked"))


class Rescoring(models.Model):
    """What the learned scores rest on in a recording, and whether its own are still to be worked out."""

    derived = True

    recording = models.OneToOneField(Recording, models.CASCADE, primary_key=True, related_name="+")
    collection_number = models.BigIntegerField(default=0, db_index=True)
    answers = models.JSONField(default=dict, help_text="Their digests, by the ids of a collection and a station or 0.")
    turns_down = models.BooleanField(default=False, help_text="Some answer says that a sound is no orca's call.")
    proposals = models.CharField(max_length=64, blank=True, help_text="The digest of the open ones, if there are any.")
    changed_at = models.DateTimeField(default=timezone.now)
    asked = models.BigIntegerField(default=0, help_text="Rises with each change that may alter its scores.")
    done = models.BigIntegerField(default=0, help_text="What `asked` was when they were last worked out.")

    objects = RescoringQuerySet.as_manager()

    def __str__(self) -> str:
        return f"rescoring of recording {self.pk}"

    @property
    def inputs(self) -> tuple[int, dict[str, str], str]:
        return self.collection_number, self.answers, self.proposals


class Stage(models.TextChoices):
    FINDING = "finding"
    TYPING = "typing"
    DONE = "done"
    FAILED = "failed"


class Scan(models.Model):
    """How far the detector has come with a recording, which is its job's checkpoint, and what it found there."""

    recording = models.OneToOneField(Recording, models.CASCADE, primary_key=True, related_name="scan")
    stage = models.CharField(max_length=10, choices=Stage.choices, default=Stage.FINDING, db_index=True)
    job = models.ForeignKey(Job, models.SET_NULL, null=True, blank=True, related_name="+")
    detector = models.CharField(max_length=40, blank=True, help_text="Its name and version.")
    obsolete = models.BooleanField(
        default=False, db_default=False, help_text="Its boxes are from a detector that took any tone for an orca."
    )
    frames = models.BigIntegerField(default=0, db_default=0, help_text="The recording's length when it was begun.")
    channel = models.PositiveSmallIntegerField(default=1)
    done_s = models.FloatField(default=0, help_text="In that channel.")
    error = models.TextField(blank=True)
    audio_away = models.BooleanField(default=False, help_text="It failed for want of audio, which may come back.")

    calls = models.PositiveIntegerField(default=0, help_text="Likely calls that nobody has turned down.")
    activity = models.BinaryField(default=b"", help_text="The share of each equal part that they fill, from 0 to 255.")

    def __str__(self) -> str:
        return f"scan of {self.recording}"

    @property
    def channels(self) -> range:
        """The channels of the present pass, which are all done up to `done_s`."""
        return range(self.channel, min(self.channel + CHANNELS_AT_ONCE, self.recording.channels + 1))

    @property
    def progress(self) -> float:
        """The share of the recording that has been searched for calls, from 0 to 1."""
        recording = self.recording
        return min((self.channel - 1 + len(self.channels) * self.done_s / recording.duration_s) / recording.channels, 1)


class RunQuerySet(models.QuerySet["Run"]):
    def on(self, recordings: models.QuerySet[Recording]) -> Self:
        return self.filter(models.Exists(Coverage.objects.filter(run=models.OuterRef("pk"), recording__in=recordings)))

    def visible_to(self, user: Visitor) -> Self:
        return self.on(Recording.objects.visible_to(user)).order_by("name")


class Run(models.Model):
    """Another tool's detections, from one table or many. Wherever a run may be null, that is Orchive's own detector."""

    name = models.CharField(max_length=LONGEST_RUN_NAME, unique=True)
    author = models.ForeignKey(User, models.PROTECT, null=True, blank=True, related_name="+")

    objects = RunQuerySet.as_manager()

    def __str__(self) -> str:
        return self.name

    @property
    def source(self) -> str:
        return RUN_PREFIX + self.name

    @property
    def is_of_a_model(self) -> bool:
        """Whether it is the work of a model that the site runs itself."""
        return hasattr(self, "lab_model")


class Coverage(models.Model):
    """The record that a run has been through a recording."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="coverage", db_index=False)
    recording = models.ForeignKey(Recording, models.CASCADE, related_name="+")
    batch = models.BigIntegerField(db_index=True, help_text="The import that said so.")
    whole = models.BooleanField(default=True, help_text="Otherwise rows are missing, so its silence shows nothing.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["run", "recording", "batch"], name="covered_once_by_a_table")]

    def __str__(self) -> str:
        return f"{self.run} on recording {self.recording_id}"


class ModelState(models.TextChoices):
    RUNNING = "running", "running"
    STOPPED = "stopped", "stopped"
    REMOVING = "removing", "being removed"


class LabModelQuerySet(models.QuerySet["LabModel"]):
    def kept(self) -> Self:
        return self.exclude(state=ModelState.REMOVING)


class LabModel(models.Model):
    """An ONNX detector that an admin has added. Nothing else puts boxes in its run."""

    run = models.OneToOneField(Run, models.PROTECT, related_name="lab_model")
    sha256 = models.CharField(max_length=64)
    rate = models.PositiveIntegerField()
    window_s = models.FloatField()
    labels = models.JSONField(help_text="The names of its outputs, as they were typed.")
    state = models.CharField(max_length=10, choices=ModelState.choices, default=ModelState.RUNNING)
    error = models.TextField(blank=True, help_text="Why it stopped by itself.")
    faults_in_a_row = models.PositiveSmallIntegerField(default=0)
    added_at = models.DateTimeField(default=timezone.now)

    objects = LabModelQuerySet.as_manager()

    def __str__(self) -> str:
        return self.run.name


class ModelFile(models.Model):
    """A model's bytes. They are in the database so that backups keep them, and apart so that no list reads them."""

    model = models.OneToOneField(LabModel, models.CASCADE, primary_key=True, related_name="file")
    content = models.BinaryField()

    def __str__(self) -> str:
        return f"file of model {self.pk}"


class ModelPassQuerySet(models.QuerySet["ModelPass"]):
    def ended(self) -> Self:
        """Those that are finished or have failed."""
        return self.exclude(finished=False, error="")


class ModelPass(models.Model):
    """How far a model has come with a recording, as that was when the pass began."""

    model = models.ForeignKey(LabModel, models.CASCADE, related_name="passes", db_index=False)
    recording = models.ForeignKey(Recording, models.CASCADE, related_name="+")
    frames = models.BigIntegerField()
    segments_version = models.PositiveIntegerField()
    channel = models.PositiveSmallIntegerField(default=1)
    done_s = models.FloatField(default=0, help_text="In that channel.")
    finished = models.BooleanField(default=False)
    error = models.TextField(blank=True)
    audio_away = models.BooleanField(default=False, help_text="It failed for want of audio, which may come back.")

    objects = ModelPassQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["model", "recording"], name="one_pass_per_recording")]

    def __str__(self) -> str:
        return f"pass of model {self.model_id} through recording {self.recording_id}"


class Validation(models.Model):
    """A random sample from each band of a run's scores in one collection, to be judged with the scores hidden."""

    collection = models.ForeignKey(Collection, models.CASCADE, related_name="+")
    run = models.ForeignKey(Run, models.CASCADE, null=True, blank=True, related_name="+")
    sizes = models.JSONField(help_text="How many boxes each band held when the sample was drawn.")
    author = models.ForeignKey(User, models.PROTECT, related_name="+")
    drawn_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"{name_of(self.run)} in {self.collection}"

    def get_absolute_url(self) -> str:
        return reverse("validation", args=[self.pk])


class JudgementQuerySet(OnRecordingQuerySet["Judgement"]):
    """Judgements, which nobody sees on a blinded recording."""


class Judgement(Bounded):
    """One box of a sample. It keeps its own bounds, since a new scan may move the box."""

    uuid = models.UUIDField(default=uuid.uuid4, unique=True)
    validation = models.ForeignKey(Validation, models.CASCADE, related_name="judgements")
    recording = models.ForeignKey(Recording, models.CASCADE, related_name="+")
    score_band = models.PositiveSmallIntegerField()
    answer = models.BooleanField(null=True, blank=True, help_text="Whether an orca calls in it.")
    judge = models.ForeignKey(User, models.PROTECT, null=True, blank=True, related_name="+")

    objects = JudgementQuerySet.as_manager()

    def __str__(self) -> str:
        return f"box {self.pk} of {self.validation}"


class Threshold(models.Model):
    """The run and the least score that presence counts in a collection, in place of all detectors' orcas."""

    collection = models.OneToOneField(Collection, models.CASCADE, primary_key=True, related_name="+")
    run = models.ForeignKey(Run, models.CASCADE, null=True, blank=True, related_name="+")
    score = models.FloatField()

    def __str__(self) -> str:
        return f"{name_of(self.run)} at {self.score:g} or more"

    @property
    def cutoff(self) -> Cutoff:
        return Cutoff(self.run.source if self.run else OWN_DETECTOR, self.score)


def name_of(run: Run | None) -> str:
    return run.name if run else "Orchive's detector"


def run_name(typed: str) -> str:
    """A run's name as it is stored, so that names which look alike are alike."""
    return " ".join(unicodedata.normalize("NFC", typed).split())


def run_named(name: str, author: User | None) -> Run:
    """The run of this name, or else a new one that is not yet saved. Our own detector's name is refused."""
    if name.casefold().replace("’", "'") == name_of(None).casefold():
        raise Refused(f"{name} is the name of the site's own; choose another")
    return Run.objects.filter(name__iexact=name).first() or Run(name=name, author=author)
