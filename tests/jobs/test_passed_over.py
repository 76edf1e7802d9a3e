from annotations.jobs.models import Job, Priority
from annotations.jobs.running import run_job
from annotations.jobs.sending import enqueue
from annotations.pipeline import steps
from annotations.recordings.changes import UPDATE_DERIVED, record_change
from annotations.recordings.models import Change, PendingChange
from tests.presence.conftest import Lab


def test_a_save_that_was_passed_over_does_not_wait_for_the_paused_rebuild(world, monkeypatch):
    lab = Lab(world)
    file = lab.file(0)
    lab.settle()
    Job.objects.all().delete()

    def meanwhile(recordings):
        record_change(Change.CALLS, [file.pk], Priority.FOLLOW_UP)
        run_job(Job.objects.waiting().get().pk)
        assert PendingChange.objects.filter(change=Change.CALLS).exists()
        enqueue("recordings.rebuild", Priority.LONG, recording_id=0)

    monkeypatch.setitem(steps.STEPS, Change.REBUILD, steps.Steps(on_recordings=[meanwhile]))
    record_change(Change.REBUILD, [file.pk], Priority.BACKLOG)
    run_job(Job.objects.get().pk)
    assert list(Job.objects.in_turn().values_list("task", "priority")) == [
        (UPDATE_DERIVED, Priority.FOLLOW_UP),
        ("recordings.rebuild", Priority.LONG),
        (UPDATE_DERIVED, Priority.BACKLOG),
    ]
