"""What follows a new recording, a changed call and a changed clock, in order. This is the whole list.

A change stores a `PendingChange` and queues one job, which takes such rows in batches and runs these steps on them.
A step is a plain function that works its rows out from what is stored, so it is safe to run twice. It skips the
recordings that give it nothing to do, and queues a job of its own for anything that reads sound. One that fails is
tried again later, and holds up no other.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from annotations.calls.models import CallQuerySet
from annotations.calls.saving.regrouping import recheck_overlaps
from annotations.calls.saving.seams import rekey_calls
from annotations.campaigns.tasks import list_campaign_calls
from annotations.detection.lab_models.requests import request_model_runs
from annotations.detection.learning.changes import request_rescoring
from annotations.detection.requests import request_first_scans, resume_scans
from annotations.detection.scanning.activity import count_activity
from annotations.detection.scanning.cuts import part_proposals_at_cuts
from annotations.game.votes import drop_moved_puzzles
from annotations.matching.groups.machine_labels import restore_group_labels
from annotations.matching.groups.tasks import request_group_offers
from annotations.matching.predictions import request_analyses
from annotations.matching.references.index_entries import update_index_entries
from annotations.matching.tasks import request_missing_traces
from annotations.pages.tallying import count_tallies, count_tallies_by_year
from annotations.presence.noise.hours import pool_noise
from annotations.presence.placements import count_presence
from annotations.recordings.deployments.coverage import count_coverage
from annotations.recordings.media.long_term import request_collections_spectrograms, request_long_term_spectrograms
from annotations.recordings.models import Change, RecordingQuerySet
from annotations.review.desk.derived_rows import update_review_queue
from annotations.text_search.indexing import index_texts
from annotations.threads.encounter_comments import move_comments


@dataclass(frozen=True)
class Steps:
    on_calls: Sequence[Callable[[CallQuerySet], None]] = ()
    """These come first, and get the calls that changed, a thousand at most at a time."""
    on_recordings: Sequence[Callable[[RecordingQuerySet], None]] = ()
    """These get the batch's recordings, deleted ones too, once all their changed calls are done."""


AFTER_A_NEW_RECORDING = Steps(
    on_recordings=[
        request_first_scans,  # The scan stores proposals, which are changed calls, and then queues their typing.
        request_model_runs,
        count_activity,  # Of any calls that were imported before it had a scan to keep this on.
        rekey_calls,  # A call at the end of the file before may now have the rest of its sound.
        request_long_term_spectrograms,
        count_coverage,
        count_presence,  # Its hours are now recorded, and not yet examined.
        pool_noise,
        move_comments,  # Its sound may have filled a pause, and so parted an encounter.
    ]
)

AFTER_A_CHANGED_CALL = Steps(
    on_calls=[
        restore_group_labels,
        update_index_entries,  # In the workers' indexes of references and of calls to search.
        request_analyses,  # A suggested type comes back here as a changed call.
        request_missing_traces,
        drop_moved_puzzles,
        update_review_queue,
    ],
    on_recordings=[
        request_rescoring,  # Lowered and restored scores come back here as changed calls.
        request_group_offers,
        list_campaign_calls,
        count_activity,
        count_tallies,
        count_presence,
        move_comments,  # After presence, which has made the encounters that they go to.
        index_texts,
    ],
)

# Also after whatever else changes which sound counts, and where: see `Change.CLOCK`.
AFTER_A_CHANGED_CLOCK = Steps(
    on_recordings=[
        resume_scans,  # Of a recording that was deleted before its scan ended, and is back.
        part_proposals_at_cuts,
        request_model_runs,  # Their windows end at cuts, and follow the tape speed.
        rekey_calls,  # Also after a change of a cut or a tape speed.
        request_rescoring,  # Answers and proposals may be at another station now.
        request_collections_spectrograms,
        count_coverage,
        count_tallies_by_year,
        count_presence,
        pool_noise,
        move_comments,
        index_texts,
    ]
)

AFTER_A_COMMENT = Steps(on_recordings=[move_comments, index_texts])

# After a restore, an upgrade, a move or a change of a label's species, every call counts as changed.
FOR_A_REBUILD = Steps(
    [recheck_overlaps, *AFTER_A_CHANGED_CALL.on_calls],
    [*AFTER_A_CHANGED_CALL.on_recordings, count_coverage, pool_noise],
)

STEPS = {
    Change.NEW: AFTER_A_NEW_RECORDING,
    Change.CALLS: AFTER_A_CHANGED_CALL,
    Change.CLOCK: AFTER_A_CHANGED_CLOCK,
    Change.TEXT: AFTER_A_COMMENT,
    Change.REBUILD: FOR_A_REBUILD,
}
