import math
import os
import socket
import time
from collections.abc import Callable, Iterator
from datetime import timedelta
from pathlib import Path
from typing import Any, NoReturn, Protocol, Self, TypeVar

from django.db import models
from django.utils import timezone

from annotations.jobs.scratch import Part, kept_in, read_part, scratch_folder, write_part

MOST_ATTEMPTS = 3
LONGEST_SILENCE = timedelta(seconds=30)
"""How long a worker may go without reporting before it is taken for dead."""
LOOK_UP_EVERY_S = 0.05
QUICK_RESUME_S = 1
"""How long a job may take to get back to its place. One that takes more works that much longer before it pauses."""

Row = TypeVar("Row", bound=models.Model)


class Paused(BaseException):
    """Ends a job's run at a checkpoint. It is no failure, so `except Exception` lets it pass."""


class Checkpoint(Protocol):
    """`Job.checkpoint`, for long work that commands do too."""

    def __call__(self, progress: float | None = None, **saved: Any) -> None: ...


def no_checkpoint(progress: float | None = None, **saved: Any) -> None:
    """Stands in for `Job.checkpoint` where the work is no job's, or must not be broken off."""


def part_of(checkpoint: Checkpoint, start: float, end: float = 1) -> Checkpoint:
    """A checkpoint for one part of some work, whose progress from 0 to 1 is the whole's from `start` to `end`."""

    def scaled(progress: float | None = None, **saved: Any) -> None:
        checkpoint(None if progress is None else start + progress * (end - start), **saved)

    return scaled


class Priority(models.IntegerChoices):
    """How urgent a job is. The lowest goes first, and then the oldest."""

    WAITING = 0, "a moment's work that an annotator is waiting for"
    PLAYER = 1, "the first rounds for a player who has none"
    VISITOR = 2, "a moment's work that anybody else is waiting for"
    FOLLOW_UP = 3, "what follows from a change, and mail"
    SHORT = 4, "work of seconds that a person asked for, such as an upload"
    NEW = 5, "the first look at a recording that came alone, or at new references"
    LONG = 6, "work of minutes that a person asked for, such as a study"
    BACKLOG = 7, "what nobody is waiting for"
    LAST = 8, "what can wait for the backlog"


class Queue(models.TextChoices):
    """The kinds of worker. An interactive one takes nothing long, so it is always soon free."""

    INTERACTIVE = "interactive", "somebody is waiting"
    BULK = "bulk", "everything else"

    @classmethod
    def of(cls, priority: int) -> "Queue":
        return cls.INTERACTIVE if priority <= Priority.VISITOR else cls.BULK


class State(models.TextChoices):
    QUEUED = "queued"
    RUNNING = "running"
    DONE = "done"
    FAILED = "failed"


class JobQuerySet(models.QuerySet["Job"]):
    def of(self, *tasks: str, key: str | None = None) -> Self:
        """The jobs of these tasks and, with `key`, only those about that thing."""
        jobs = self.filter(task__in=tasks)
        return jobs if key is None else jobs.filter(key=key)

    def under_way(self, *tasks: str, key: str | None = None) -> bool:
        """Whether such a job is waiting, paused or running."""
        return self.of(*tasks, key=key).unfinished().exists()

    def waiting(self) -> Self:
        return self.filter(state=State.QUEUED)

    def running(self) -> Self:
        return self.filter(state=State.RUNNING)

    def unfinished(self) -> Self:
        return self.filter(state__in=[State.QUEUED, State.RUNNING])

    def done(self) -> Self:
        return self.filter(state=State.DONE)

    def failed(self) -> Self:
        return self.filter(state=State.FAILED)

    def not_done(self) -> Self:
        """The unfinished jobs, and the failed ones, which can be tried again."""
        return self.exclude(state=State.DONE)

    def on(self, queue: Queue) -> Self:
        return self.filter(priority__in=[priority for priority in Priority if Queue.of(priority) == queue])

    def in_turn(self) -> Self:
        return self.waiting().order_by("priority", "pk")

    def release(self) -> None:
        """Take back running jobs from workers that died. One that keeps killing its worker ends as failed."""
        running = self.running()
        if running.exists():
            running.filter(attempts__gte=MOST_ATTEMPTS).update(
                state=State.FAILED,
                error=f"The worker stopped during each of {MOST_ATTEMPTS} attempts.",
                finished_at=timezone.now(),
            )
            running.update(state=State.QUEUED)

    def abandoned(self) -> Self:
        return self.exclude(worker__in=Worker.objects.alive().values("name"))

    def retry(self) -> int:
        return self.failed().update(state=State.QUEUED, attempts=0, progress=0, error="", finished_at=None)


class Job(models.Model):
    """One run of a task. The broker's message only wakes a worker; this row says what is to be done."""

    task = models.CharField(max_length=100)
    arguments = models.JSONField(default=dict)
    key = models.CharField(max_length=200, blank=True, db_index=True, help_text="What the job is about.")
    priority = models.PositiveSmallIntegerField(choices=Priority.choices, default=Priority.BACKLOG)
    state = models.CharField(max_length=10, choices=State.choices, default=State.QUEUED)
    attempts = models.PositiveSmallIntegerField(default=0)
    worker = models.CharField(max_length=300, blank=True)
    progress = models.FloatField(default=0, help_text="From 0 to 1.")
    saved = models.JSONField(default=dict, db_default={}, help_text="What it has stored at checkpoints, to go on from.")
    result = models.JSONField(null=True, blank=True)
    error = models.TextField(blank=True)
    owner = models.ForeignKey("people.User", models.SET_NULL, null=True, blank=True, related_name="jobs")
    created_at = models.DateTimeField(auto_now_add=True)
    finished_at = models.DateTimeField(null=True, blank=True)

    objects = JobQuerySet.as_manager()

    ahead: JobQuerySet | None = None
    """The waiting jobs for which it would pause. Its worker sets this."""
    resumed_at: float | None = None
    """When this run began, on the monotonic clock, if it goes on from an earlier one. Its worker sets this too."""
    _overtaken, _next_look = False, 0.0

    class Meta:
        indexes = [models.Index(fields=["state", "priority", "id"])]

    def __str__(self) -> str:
        return f"{self.task} {self.pk}"

    @property
    def queue(self) -> Queue:
        return Queue.of(self.priority)

    @property
    def is_waiting(self) -> bool:
        return self.state == State.QUEUED

    @property
    def is_running(self) -> bool:
        return self.state == State.RUNNING

    @property
    def is_unfinished(self) -> bool:
        return self.is_waiting or self.is_running

    @property
    def is_done(self) -> bool:
        return self.state == State.DONE

    @property
    def has_failed(self) -> bool:
        return self.state == State.FAILED

    @property
    def this_run(self) -> JobQuerySet:
        """The job's row, unless it has been taken back from this run."""
        return Job.objects.running().filter(pk=self.pk, worker=self.worker, attempts=self.attempts)

    def forget_earlier_attempts(self) -> None:
        """Count this run as the first. Call it after storing work that no later run will do again.

        A job that gets further each time is not what kills its workers, however many it outlives.
        """
        if self.attempts > 1 and self.this_run.update(attempts=1):
            self.attempts = 1

    def report(self, progress: float) -> None:
        """Store how far the job has come, from 0 to 1."""
        if abs(progress - self.progress) >= 0.01:
            self.progress = progress
            Job.objects.filter(pk=self.pk).update(progress=progress)

    def checkpoint(self, progress: float | None = None, **saved: Any) -> None:
        """Store `saved` for the job's next run and, if more urgent work waits, queue its rest and end this run.

        Call it every second or so, just after some work is stored, and outside any transaction or lock.
        """
        if progress is not None:
            self.report(progress)
        if saved:
            self.saved |= saved
        if saved and self.pk:
            Job.objects.filter(pk=self.pk).update(saved=self.saved)
        if self.should_pause():
            raise Paused

    def should_pause(self) -> bool:
        """Whether a more urgent job waits for this one's worker. It asks the database twenty times a second at most."""
        now = time.monotonic()
        if self.resumed_at is not None:
            # So a stream of urgent jobs cannot make it spend all its time on resuming.
            self._next_look, self.resumed_at = now + (now - self.resumed_at) - QUICK_RESUME_S, None
        if self.ahead is not None and not self._overtaken and now >= self._next_look:
            self._overtaken, self._next_look = self.ahead.exists(), time.monotonic() + LOOK_UP_EVERY_S
        return self._overtaken

    def carry_on_for(self, seconds: float) -> None:
        """Pause at no checkpoint for a while."""
        self._next_look, self.resumed_at = time.monotonic() + seconds, None

    def batches(self, rows: models.QuerySet[Row], size: int = 1) -> Iterator[list[Row]]:
        """Yield the rows in order of id, from where the job had come, with a checkpoint after each batch."""

        def rest() -> models.QuerySet[Row]:
            return rows.filter(pk__gt=self.saved.get("after", 0)).order_by("pk")

        total = self.saved["total"] = self.saved.get("total") or rest().count()
        while batch := list(rest()[:size]):
            yield batch
            self.forget_earlier_attempts()
            done = self.saved.get("done", 0) + len(batch)
            self.checkpoint(done / max(total, done), after=batch[-1].pk, done=done)

    @property
    def scratch(self) -> Path:
        """The job's own folder, which lasts until it ends. The time tells it from a restored job of the same id."""
        return scratch_folder() / f"{self.pk}-{math.floor(self.created_at.timestamp())}"

    def once(self, name: str, work: Callable[[], Part], progress: float | None = None) -> Part:
        """The result of `work`, which is kept for the job's later runs, with a checkpoint if it was worked out now.

        The result is JSON, which may hold numpy arrays. If its file is gone, it is worked out again.
        """
        result, is_new = kept_in(self.scratch / name, work)
        if is_new:
            self.checkpoint(progress)
        return result

    def pause(self, place: dict[str, Any]) -> NoReturn:
        """End this run, once `should_pause` has said so, with a place that is too large to store at each checkpoint."""
        write_part(self.scratch / "place", place)
        raise Paused

    def put_back(self, priority: Priority) -> NoReturn:
        """End this run, and queue the rest as less urgent work."""
        Job.objects.filter(pk=self.pk).update(priority=priority, saved=self.saved)
        raise Paused

    def take_place(self) -> dict[str, Any] | None:
        """What `pause` kept. A run that is killed, or restored from a backup, leaves none: the job starts again."""
        if self.pk is None:
            return None
        place: dict[str, Any] | None = read_part(self.scratch / "place")
        (self.scratch / "place").unlink(missing_ok=True)
        return place


def stand_in(report: Callable[[float], object] = lambda _: None) -> Job:
    """An unsaved job, for long work that a command or a request does itself. It never pauses, and tells `report`."""
    job = Job()
    job.report = report  # type: ignore[assignment,method-assign]
    return job


def worker_name(pid: int | None = None) -> str:
    return f"{socket.gethostname()}:{pid or os.getpid()}"


class WorkerQuerySet(models.QuerySet["Worker"]):
    def alive(self) -> Self:
        return self.filter(seen_at__gte=timezone.now() - LONGEST_SILENCE)


class Worker(models.Model):
    """A worker process, and when it last showed a sign of life."""

    name = models.CharField(max_length=300, unique=True)
    queue = models.CharField(max_length=20, choices=Queue.choices)
    seen_at = models.DateTimeField()

    derived = True
    objects = WorkerQuerySet.as_manager()

    def __str__(self) -> str:
        return self.name
