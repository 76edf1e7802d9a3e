"""What each lasting bulk worker does at intervals, beside its jobs. This is the whole list."""

import logging
from collections.abc import Callable

from annotations.campaigns.blinding import resume_settling
from annotations.detection.lab_models.requests import resume_model_runs
from annotations.detection.learning.changes import resume_rescoring
from annotations.detection.requests import renew_scans, resume_scans
from annotations.exchange.importing.storage import finish_interrupted
from annotations.exchange.tasks import remove_killed_releases, remove_old_uploads
from annotations.jobs import broker
from annotations.jobs.watch import remove_old_jobs
from annotations.logbooks.storage import remove_unused_images
from annotations.matching.tasks import renew_analyses
from annotations.pipeline.batches import retry_failed_steps
from annotations.presence.encounters.subscriptions import request_due_announcement
from annotations.presence.tasks import request_encounter_check
from annotations.recordings.ingest.watched_folders import list_everything_again
from annotations.recordings.storage.derived_cap import trim_derived_files
from annotations.recordings.tasks import look_at_watched_folders, remove_abandoned_files, request_missing_measurements
from annotations.threads.outages import check_hydrophones

log = logging.getLogger(__name__)


def every_2_seconds() -> None:
    """Take a quick look at what lies outside the site."""
    look_at_watched_folders()


def every_30_seconds() -> None:
    """See whether there is anything that people should be told."""
    _do_each(check_hydrophones, request_due_announcement)


def hourly() -> None:
    """Remove what is left over and queue what is missing. It also runs as a worker starts, and so after an upgrade."""
    _do_each(
        remove_old_jobs,
        broker.prune,
        remove_abandoned_files,
        trim_derived_files,
        remove_killed_releases,
        remove_old_uploads,
        remove_unused_images,
        finish_interrupted,
        list_everything_again,
        retry_failed_steps,
        request_missing_measurements,
        resume_scans,
        renew_scans,
        resume_model_runs,
        resume_rescoring,
        resume_settling,
        renew_analyses,
        request_encounter_check,
    )


def _do_each(*chores: Callable[[], object]) -> None:
    for chore in chores:
        try:
            chore()
        except Exception:
            log.exception("%s failed, and will be tried again", chore.__name__)
