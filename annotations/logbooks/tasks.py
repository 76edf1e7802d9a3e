from annotations.core.errors import Refused
from annotations.jobs.models import Job
from annotations.jobs.running import job_task
from annotations.logbooks.storage import ADD_PAGES, add_pages, held_file
from annotations.recordings.models import Collection


@job_task(ADD_PAGES)
def add_uploaded_pages(job: Job, held: str, name: str, collection: int, count: int) -> int:
    """Make an upload's pages, and say how many are new."""
    file, target = held_file(held), Collection.objects.filter(pk=collection).first()
    try:
        if not (target and file.exists()):
            raise Refused("the site no longer has this upload or its collection; upload it again")
        added = add_pages(file, name, count, target, job)
    except Refused as error:
        file.unlink(missing_ok=True)
        raise Refused(f"{name}: {error}") from error
    file.unlink()
    return added
