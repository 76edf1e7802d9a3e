from pathlib import Path
from typing import Any

from django.conf import settings

from annotations.core.errors import Refused
from annotations.detection.lab_models import running
from annotations.detection.lab_models.adding import add_model
from annotations.detection.lab_models.requests import ADD, REMOVE, RUN
from annotations.detection.models import LabModel, ModelState
from annotations.jobs.models import Job
from annotations.jobs.running import job_task
from annotations.people.models import Level
from annotations.recordings.models import Recording


@job_task(ADD)
def add_uploaded_model(job: Job, held: str, description: dict[str, Any]) -> dict[str, Any]:
    path = Path(settings.ORCHIVE_HOME, "incoming", held)
    try:
        if not job.owner or job.owner.level < Level.ADMIN:
            raise Refused("only an admin can add a model")
        if not path.exists():
            raise Refused("the site no longer has its file; upload it again")
        return add_model(path, job.owner, **description)
    finally:
        path.unlink(missing_ok=True)


@job_task(RUN)
def run_model(job: Job, model: int, first: int, last: int) -> None:
    for found in LabModel.objects.filter(pk=model, state=ModelState.RUNNING).select_related("run"):
        running.run_model(found, Recording.objects.filter(pk__range=(first, last)), job)


@job_task(REMOVE)
def remove_model(job: Job, model: int) -> None:
    for found in LabModel.objects.filter(pk=model, state=ModelState.REMOVING).select_related("run"):
        running.remove_model(found, job)
