"""Preparing a player's first rounds takes seconds, and an annotator's suggestions must not wait that long."""

from annotations.game.stock import TASK
from annotations.jobs.models import Job, Queue, State
from annotations.jobs.running import run_job, worker_name


def give_way() -> None:
    """On the interactive worker, run the other people's jobs that have arrived. Call it outside any transaction."""
    interactive = Job.objects.filter(queue=Queue.INTERACTIVE)
    arrived = interactive.filter(state=State.QUEUED).exclude(task=TASK).order_by("pk").values_list("pk", flat=True)
    if arrived and interactive.filter(state=State.RUNNING, task=TASK, worker=worker_name()).exists():
        for job_id in arrived:
            run_job(job_id)
