"""The recordings that wait to be scanned or typed, and how long that will take."""

from dataclasses import dataclass
from functools import cached_property

from django.db.models import Count, F, Q, QuerySet, Sum
from django.db.models.expressions import Combinable
from django.db.models.functions import Least

from annotations.detection.models import CHANNELS_AT_ONCE, Scan, Stage
from annotations.detection.requests import SCAN
from annotations.jobs.models import Job, Queue, Worker
from annotations.matching.requests import PREDICT
from annotations.recordings.models import Collection

MEASURED_JOBS = 50
SOUND_FOR_A_WORKER_S = 600
"""One channel of this much sound takes about as long as starting a worker."""


def scanned_s(scan: str = "", recording: str = "recording__") -> Combinable:
    """`Scan.progress` in seconds of a recording, for a query that reaches the two by these paths."""
    channel, channels = F(f"{scan}channel"), F(f"{recording}channels")
    together = Least(channels - channel + 1, CHANNELS_AT_ONCE)
    return ((channel - 1) * F(f"{recording}duration_s") + together * F(f"{scan}done_s")) / channels


def waiting_scans() -> QuerySet[Scan]:
    return Scan.objects.filter(stage__in=[Stage.FINDING, Stage.TYPING], recording__deleted=False)


@dataclass(frozen=True)
class Backlog:
    """How many recordings wait to be scanned or typed, and how much sound they hold."""

    recordings: int
    jobs: int
    """How many jobs share their scans out."""
    duration_s: float
    to_scan_s: float
    """The seconds of sound that are still to scan. Like `to_type_s`, it counts every channel."""
    to_type_s: float

    @property
    def useful_workers(self) -> int:
        """How many workers the backlog can keep busy. No two share a job."""
        return min(self.jobs, 1 + int(self.to_type_s // SOUND_FOR_A_WORKER_S))

    @cached_property
    def workers(self) -> int:
        return Worker.objects.alive().filter(queue=Queue.BULK).count()

    @cached_property
    def left_s(self) -> float | None:
        """The seconds left, at the pace of the latest jobs.

        None while no worker runs, and until one has finished a scan.
        """
        scanning, typing = _work_per_sound_s(SCAN), _work_per_sound_s(PREDICT)
        if scanning is None or not self.workers or not self.recordings:
            return None
        # All is scanned before any is typed, so the first guess at typing is the share that it usually takes.
        work_s = self.to_scan_s * scanning + self.to_type_s * (scanning / 3 if typing is None else typing)
        return work_s / min(self.workers, self.jobs or 1)

    @property
    def time_left(self) -> str:
        if not self.workers:
            return "no bulk worker is running"
        return "the time left is being measured" if self.left_s is None else f"{roughly(self.left_s)} left"


def backlog(collections: QuerySet[Collection] | None = None) -> Backlog:
    scans = waiting_scans() if collections is None else waiting_scans().filter(recording__collection__in=collections)
    duration_s, channels = F("recording__duration_s"), F("recording__channels")
    totals = scans.aggregate(
        recordings=Count("pk"),
        jobs=Count("job", distinct=True) + Count("pk", filter=Q(job=None)),
        duration_s=Sum(duration_s, default=0),
        to_scan_s=Sum((duration_s - scanned_s()) * channels, filter=Q(stage=Stage.FINDING), default=0),
        to_type_s=Sum(duration_s * channels, default=0),
    )
    return Backlog(**totals)


def _work_per_sound_s(task: str) -> float | None:
    """A worker's seconds for each second of a channel, which these jobs leave as their result."""
    done = Job.objects.of(task).done().filter(result__has_key="sound_s").order_by("-pk")
    results = list(filter(None, done.values_list("result", flat=True)[:MEASURED_JOBS]))
    sound_s = sum(result["sound_s"] for result in results)
    return sum(result["spent_s"] for result in results) / sound_s if sound_s else None


def roughly(seconds: float) -> str:
    """A length of time in round words.

    >>> [roughly(seconds) for seconds in (20, 70, 3000, 30_000, 300_000)]
    ['under a minute', 'about a minute', 'about 50 minutes', 'about 8 hours', 'about 3 days']
    """
    if seconds < 90:
        return "under a minute" if seconds < 60 else "about a minute"
    size, unit = (60, "minutes") if seconds < 7200 else (3600, "hours") if seconds < 172_800 else (86_400, "days")
    return f"about {round(seconds / size):,} {unit}"
