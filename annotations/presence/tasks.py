from annotations.jobs.models import Job
from annotations.jobs.running import job_task
from annotations.presence.encounters.assembly import usual_gap_s
from annotations.presence.encounters.subscriptions import ANNOUNCE, announce
from annotations.presence.models import Bout, Encounter
from annotations.presence.refresh import guess_again
from annotations.recordings.changes import CHECK_ENCOUNTERS, record_change, record_changed_repertoires
from annotations.recordings.models import Change

AT_ONCE = 200


@job_task(ANNOUNCE)
def announce_encounters(job: Job) -> None:
    announce()


@job_task(CHECK_ENCOUNTERS)
def check_encounters(job: Job) -> None:
    """Bring the encounters into line with a new setting for the gap, and with the catalogs' pods."""
    if not job.saved:
        outdated = Bout.objects.exclude(gap_s=usual_gap_s()).filter(anchor__pending_changes=None, anchor__isnull=False)
        record_change(Change.CLOCK, outdated.order_by("start").values_list("anchor", flat=True))
        apart = Encounter.objects.filter(first_s__isnull=False, calls__gt=0, anchor__pending_changes=None)
        record_change(
            Change.CLOCK, apart.exclude(gap_s=usual_gap_s()).exclude(anchor=None).values_list("anchor", flat=True)
        )
    for some in job.batches(Encounter.objects.filter(calls__gt=0), AT_ONCE):
        guess_again(some)
    announce()


def request_encounter_check() -> None:
    if Encounter.objects.exists():
        record_changed_repertoires()
