"""For migrations: have the workers make all derived rows again. Like a released migration, it must not change."""

from typing import Any

BACKLOG = 7
UPDATE_DERIVED = "calls.catch_up"


def queue_rebuild(apps: Any, schema_editor: Any) -> None:
    recordings = apps.get_model("recordings.Recording").objects.order_by("pk").values_list("pk", flat=True)
    pending = apps.get_model("recordings.PendingChange")
    pending.objects.filter(change="rebuild").delete()
    rows = [pending(recording_id=pk, change="rebuild", priority=BACKLOG) for pk in recordings]
    if pending.objects.bulk_create(rows, 500):
        jobs = apps.get_model("jobs.Job").objects
        jobs.create(task=UPDATE_DERIVED, priority=BACKLOG, key=f"changes of priority {BACKLOG}")
