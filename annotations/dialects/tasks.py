from typing import Any

from annotations.dialects.answers import ANSWER, work_out
from annotations.dialects.findings import Findings
from annotations.dialects.questions import Question
from annotations.jobs.models import Job
from annotations.jobs.running import job_task


@job_task(ANSWER)
def answer_question(job: Job, question: dict[str, Any], stamp: str) -> Findings:
    return work_out(Question(**question), job)
