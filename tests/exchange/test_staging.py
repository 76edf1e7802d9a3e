"""An import takes many transactions, and is still all or nothing."""

from importlib import import_module
from unittest.mock import patch

import pytest
from django.apps import apps
from django.core.files.uploadedfile import SimpleUploadedFile

from annotations.calls.models import Box, Call, ChangeCounter, Opinion, Revision
from annotations.calls.saving import staging
from annotations.exchange import import_views
from annotations.exchange.importing import storage
from annotations.exchange.importing.plan import Choices, Plan
from annotations.exchange.models import Batch
from annotations.jobs import running
from annotations.jobs.models import Job, Priority, State, stand_in
from annotations.jobs.sending import enqueue
from annotations.people.models import Level
from annotations.pipeline import tasks
from annotations.recordings.changes import UPDATE_DERIVED
from annotations.review.catalogs.merges import merge
from annotations.vocabulary.models import Label
from tests.world import run_pipeline, run_waiting_jobs

ID = "11111111-1111-4111-8111-111111111111"
TABLE = f"file,start,end,label,pod,id,recording_sha256\ntape,0,1,N4,Q7,{ID}\ntape,1,2,N4\ntape,2,3,N9\ntape,3,4,N4"


class Killed(BaseException):
    pass


@pytest.fixture
def tape(world, monkeypatch):
    monkeypatch.setattr("annotations.exchange.importing.plan.ROWS_AT_ONCE", 2)
    world.label("N4")
    return world.add_recording(name="tape.wav")


@pytest.fixture
def load(tape, tmp_path):
    """Import a table, which adds the type N9, and call `meanwhile` once after its first rows are staged."""

    def load(table=TABLE, meanwhile=lambda: None):
        (path := tmp_path / "labels.csv").write_text(table)
        plan, steps = Plan(path, path.name, Choices(labels={"N9": "new:Northern residents"}), None), [meanwhile]
        return storage.import_rows(
            Batch(name=path.name), plan, stand_in(lambda _: steps and steps.pop()()), good_rows_only=False
        )

    return load


def kill():
    raise Killed


def labels():
    return [call.label.name for call in Call.objects.annotated().order_by("start_s")]


def test_staged_rows_are_in_no_reader_and_then_all_come_at_once(world, tape, load):
    admin, feed = world.client(Level.ADMIN), f"/api/recordings/{tape.pk}/changes/?since=1"
    world.change(world.draw(tape, start_s=3.5, end_s=3.6), deleted=True)
    urls = [feed, "/api/annotations/", "/api/labels/", "/api/review/queue/", f"/api/review/queue/?call={ID}"]
    urls += ["/api/exports/csv/", "/api/exports/csv/?boxes=true"]
    urls += [f"/api/annotations/{ID}/{part}" for part in ("", "history/", "analysis/", "contour/")]

    def seen():
        run_pipeline()
        pages = {url: admin.get(url).text for url in ("/imports/", "/calls/", "/statistics/")}
        names = {url: [name for name in ("labels.csv", ">Q7<") if name in page] for url, page in pages.items()}
        return names | {url: admin.get(url).getvalue() for url in urls}

    def look():
        assert Box.objects.filter(uuid=ID).exists()
        assert seen() == before
        assert admin.post("/api/searches/", {"call": ID}).status_code == 404
        assert admin.patch(f"/api/annotations/{ID}/", {"version": 1, "deleted": False}).status_code == 404

    before, cursor = seen(), admin.get(feed).json()["cursor"]
    load(meanwhile=look)
    new = admin.get(f"{feed[:-1]}{cursor}").json()["annotations"]
    assert [(box["label_name"], box["version"], box["pods"]) for box in new] == [
        ("N4", 1, ["Q7"]),
        ("N4", 1, []),
        ("N9", 1, []),
        ("N4", 1, []),
    ]
    added = Box.objects.get(label__name="N9")
    assert added.revisions.get().state["label"] == added.opinions.get().label_id == added.call.label_id


def test_a_late_problem_leaves_no_row_and_no_new_type(load):
    with pytest.raises(storage.HasProblems):
        load(f"{TABLE}\ntape,3,99,N4")
    assert [model.objects.count() for model in (Box, Call, Revision, Opinion, Batch)] == [0] * 5
    assert not Label.objects.filter(name="N9").exists()


@pytest.mark.parametrize("then", ["again", "tidying"])
def test_a_killed_import_shows_nothing_and_is_cleared_away(load, then):
    with patch.object(storage, "tidy_up"), pytest.raises(Killed):
        load(meanwhile=kill)
    assert (Box.objects.count(), labels()) == (2, [])
    load() if then == "again" else storage.finish_interrupted()
    left = (Box.objects.count(), Call.objects.count(), Batch.objects.count(), Box.objects.filter(uuid=ID).count())
    assert left == ((4, 4, 1, 1) if then == "again" else (0, 0, 0, 0))


def test_rows_that_an_earlier_release_had_staged_stay_unseen_and_are_cleared_away(world, tape, load):
    kept = world.change(world.draw(tape), deleted=True)
    with patch.object(storage, "tidy_up"), pytest.raises(Killed):
        load(meanwhile=kill)
    Box.objects.filter(kind="staged").update(kind="imported", version=0)
    Call.objects.filter(status="staged").update(status="gone", cursor=-1)
    import_module("annotations.calls.migrations.0013_staged").name_staged_rows(apps, None)
    assert (list(Box.objects.visible_to(None)), list(Call.objects.visible_to(None))) == ([kept], [kept.call])
    storage.finish_interrupted()
    assert (list(Box.objects.all()), list(Call.objects.all()), Batch.objects.count()) == ([kept], [kept.call], 0)


def test_a_crowded_recording_is_shown_in_several_changes(tape, load, monkeypatch):
    monkeypatch.setattr(staging, "BATCH", 2)
    load()
    cursors = list(Call.objects.order_by("pk").values_list("cursor", flat=True))
    assert cursors == [3, 3, 2, 2]


def test_an_import_that_is_killed_once_it_shows_is_grouped_later(world, tape, load):
    drawn = world.draw(tape, start_s=1.1, label=world.label())
    with patch.object(storage, "tidy_up"):
        load()
    storage.finish_interrupted()
    assert (labels(), drawn.call.boxes.count()) == (["N4", "N4", "N9", "N4"], 2)


def test_two_imports_at_once_add_each_row_once(load):
    counts = load(meanwhile=load).counts
    assert (counts["new"], counts["known"], Box.objects.count(), len(labels())) == (0, 4, 4, 4)


@pytest.mark.django_db(transaction=True)
def test_a_merge_during_an_import_is_followed(world, load):
    load(meanwhile=lambda: merge(world.label("N4"), world.label("N5"), None))
    assert labels() == ["N5", "N5", "N9", "N5"]
    assert {revision.state["label"] for revision in Revision.objects.all()} == {world.label(n).pk for n in ("N5", "N9")}


@pytest.mark.parametrize("at_once", [1, 500])
def test_imported_boxes_join_each_other_and_the_calls_that_are_there(world, tape, load, monkeypatch, at_once):
    monkeypatch.setattr("annotations.calls.saving.bulk.BATCH", at_once)
    drawn, covered = world.draw(tape, start_s=0.2, end_s=1.2), world.propose(tape, start_s=2.2, end_s=2.4)
    load(
        "file,start,end,label,author,recording_sha256\ntape,0,1,N4,ann\ntape,0,1.01,N4,bo\ntape,2,4,N4,ann\ntape,2.1,4,N4,ann"
    )
    assert [call.boxes.count() for call in Call.objects.annotated().order_by("start_s")] == [3, 1, 1]
    assert (Call.objects.get(boxes=drawn).label.name, Call.objects.get(boxes=covered).status) == ("N4", "covered")


def test_an_open_page_gets_a_large_import_in_parts(world, tape, load, monkeypatch):
    monkeypatch.setattr(staging, "BATCH", 2)
    monkeypatch.setattr("annotations.pages.annotating.feed.MOST_AT_ONCE", 2)
    load()
    first = world.client().get(f"/api/recordings/{tape.pk}/changes/").json()
    rest = world.client().get(f"/api/recordings/{tape.pk}/changes/?since={first['cursor']}").json()
    assert [len(part["annotations"]) for part in (first, rest)] == [2, 2]
    assert world.draw(tape).call.cursor > rest["cursor"]


def test_the_queries_do_not_grow_with_the_recordings(world, load, django_assert_max_num_queries, monkeypatch):
    monkeypatch.setattr("annotations.exchange.importing.plan.ROWS_AT_ONCE", 100)
    names = [world.add_recording().name for _ in range(12)]
    with django_assert_max_num_queries(1000) as few:
        load("file,start,end\n" + "".join(f"{name},1,2\n" for name in names[:2]))
    # One more for each recording's lock.
    with django_assert_max_num_queries(len(few) + 8):
        load("file,start,end\n" + "".join(f"{name},1,2\n" for name in names[2:]))


def test_a_long_preview_import_and_undo_let_an_upload_go_first(world, tape, monkeypatch):
    """An upload has always just come when the job looks up. The hourly tidying leaves a paused import alone."""
    monkeypatch.setattr(import_views, "QUICK_BYTES", 0)
    monkeypatch.setattr("annotations.calls.saving.bulk.BATCH", 2)
    monkeypatch.setattr(Job, "should_pause", lambda _: True)
    client = world.client(Level.ANNOTATOR)
    run_pipeline()

    def seen_at_pauses(task, url, fields):
        reply, seen = client.post(url, fields, format="multipart"), set()
        while job := Job.objects.of(f"exchange.{task}").waiting().first():
            running.run_job(job.pk)
            storage.finish_interrupted()
            seen.add((Box.objects.count(), Call.objects.annotated().count()))
        return reply["Location"], seen

    url, seen = seen_at_pauses("preview", "/imports/", {"file": SimpleUploadedFile("mine.csv", TABLE.encode())})
    assert seen == {(0, 0)}
    assert seen_at_pauses("import", url, {"import": "all"})[1] == {(2, 0), (4, 0), (4, 4)}
    assert seen_at_pauses("undo", f"{url}undo/", {})[1] == {(4, 2), (4, 0)}


def test_a_merge_while_an_import_is_paused_is_followed(world, tape):
    batch = Batch.objects.create(name="labels.csv")
    batch.file.parent.mkdir()
    batch.file.write_text("file,start,end,label\ntape,0,1,N4\ntape,1,2,N4\ntape,2,3,N4")
    run_pipeline()
    job = enqueue("exchange.import", Priority.LONG, batch=batch.pk, good_rows_only=False)
    with patch.object(Job, "should_pause", lambda _: True):
        running.run_job(job.pk)
    merge(world.label("N4"), world.label("N5"), None)
    run_waiting_jobs(task="exchange.import")
    assert labels() == ["N5"] * 3


def test_catching_up_with_a_large_import_is_long_work(tape, load, monkeypatch):
    monkeypatch.setattr(tasks, "CALLS_AT_ONCE", 3)
    run_pipeline()
    load()
    run_waiting_jobs(task=UPDATE_DERIVED, priority__lt=Priority.SHORT)
    assert Job.objects.get(task=UPDATE_DERIVED, state=State.QUEUED).priority == Priority.LONG
    run_pipeline()
    tape.refresh_from_db()
    assert tape.tally.total == 4


def test_an_import_that_is_refused_after_a_clean_preview_gives_the_cause(world, tape):
    client, table = world.client(Level.EXPERT), b"file,start,end,label\ntape,0,1,N4\ntape,1,2,N4"
    url = client.post("/imports/", {"file": SimpleUploadedFile("mine.csv", table)}, format="multipart")["Location"]
    run_waiting_jobs(task="exchange.preview")
    ChangeCounter.objects.update_or_create(recording=tape, defaults={"blinded": True})
    client.post(url, {"import": "all"}, format="multipart")
    run_waiting_jobs(allow_failure=True, task="exchange.import")
    assert "since 2 rows have a problem (line 2: a blind campaign is under way on tape.wav" in client.get(url).text
