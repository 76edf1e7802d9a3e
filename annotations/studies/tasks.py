from annotations.jobs.models import Job
from annotations.jobs.running import job_task
from annotations.studies.evaluations.job import evaluate_site
from annotations.studies.models import Evaluation, Study
from annotations.studies.subunits.job import run_site_study


@job_task("studies.evaluate")
def evaluate(job: Job, evaluation: int) -> None:
    for stored in Evaluation.objects.filter(pk=evaluation):
        Evaluation.objects.filter(pk=evaluation).update(result=evaluate_site(stored, job))


@job_task("studies.study")
def study(job: Job, study: int) -> None:
    for stored in Study.objects.filter(pk=study):
        run_site_study(stored, job)
