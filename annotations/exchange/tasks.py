import shutil
from collections.abc import Iterator

from annotations.errors import Refused
from annotations.exchange.catalogs import import_catalog
from annotations.exchange.uploads import holding_folder
from annotations.jobs.models import Job
from annotations.jobs.running import job_task
from annotations.matching.tasks import describe_catalog
from annotations.vocabulary.folders import LabelledFile


@job_task("exchange.import_catalog")
def import_uploaded_catalog(job: Job, held: str, name: str, credit: str, licence: str) -> dict[str, object]:
    def track(files: list[LabelledFile]) -> Iterator[LabelledFile]:
        for done, file in enumerate(files):
            job.report(0.7 * done / len(files))
            yield file

    folder = holding_folder(held)
    try:
        imported = import_catalog(folder, name, credit=credit, licence=licence, editor=job.owner, track=track)
    except Refused as error:
        shutil.rmtree(folder, ignore_errors=True)
        raise Refused(f"The upload was refused: {error}") from error
    describe_catalog(imported.catalog)
    shutil.rmtree(folder)
    return imported.summary()
