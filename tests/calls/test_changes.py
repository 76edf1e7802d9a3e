import sqlite3
from contextlib import closing
from uuid import uuid4

import pytest
from django.db import connection

from annotations.calls.assignment import nearby_calls
from annotations.calls.models import Box, FieldKind, LabField
from annotations.calls.saving.bulk import add_imported
from annotations.calls.saving.lock import mark_changed
from annotations.detection.models import Scan, Stage
from annotations.pages.annotating import feed as changes
from annotations.people.models import Level


def poll(world, client, **query):
    return client.get(f"/api/recordings/{world.recording.pk}/changes/", query).json()


def test_each_change_arrives_once_deletions_included(world):
    client, kept, dropped = world.client(), world.draw(), world.draw()
    first = poll(world, client)
    assert len(first["annotations"]) == 2
    world.change(dropped, deleted=True)
    second = poll(world, client, since=first["cursor"])
    assert [(call["id"], call["deleted"]) for call in second["annotations"]] == [(str(dropped.uuid), True)]
    assert poll(world, client, since=second["cursor"])["annotations"] == []
    assert [call["id"] for call in poll(world, client)["annotations"]] == [str(kept.uuid)]


def test_a_crowded_tape_arrives_in_parts(world, monkeypatch):
    monkeypatch.setattr(changes, "MOST_AT_ONCE", 2)
    drawn = [str(world.draw().uuid) for _ in range(5)]
    answer, received = {"cursor": 0, "more": True}, []
    while answer["more"]:
        answer = poll(world, world.client(), since=answer["cursor"])
        received += [call["id"] for call in answer["annotations"]]
    assert received == drawn


def test_a_call_that_a_worker_touches_during_the_last_part_is_in_it(world, monkeypatch):
    box, rows = world.draw(), changes._annotation_rows

    def touched_first(changed):
        mark_changed(world.recording.pk, [box.call_id])
        return rows(changed)

    monkeypatch.setattr(changes, "_annotation_rows", touched_first)
    answer = poll(world, world.client())
    assert ([call["id"] for call in answer["annotations"]], answer["more"]) == ([str(box.uuid)], False)


def test_annotators_see_where_each_other_look_and_the_public_does_not(world):
    poll(world, world.client(Level.EXPERT), start=1, end=2)
    assert poll(world, world.client(Level.ANNOTATOR))["people"] == [{"username": "expert", "start_s": 1, "end_s": 2}]
    assert poll(world, world.client())["people"] == []


def test_a_note_sent_again_is_stored_once_and_stays_deleted(world):
    client, note = world.client(Level.ANNOTATOR), {"id": str(uuid4()), "recording": world.recording.pk, "text": "Rain"}
    for _ in range(2):
        client.post("/api/notes/", note)
    assert [note["text"] for note in poll(world, client)["notes"]] == ["Rain"]
    assert world.client(Level.ANNOTATOR, "colleague").delete(f"/api/notes/{note['id']}/").status_code == 403
    client.delete(f"/api/notes/{note['id']}/")
    client.post("/api/notes/", note)
    assert poll(world, client)["notes"] == []


def test_a_stretch_stays_inside_the_recording(world):
    client, stretch = world.client(Level.ANNOTATOR), {"recording": world.recording.pk, "start_s": 0}
    assert client.post("/api/stretches/", {**stretch, "end_s": 9}).status_code == 400
    client.post("/api/stretches/", {**stretch, "end_s": 4})
    assert [stretch["end_s"] for stretch in poll(world, client)["stretches"]] == [4]


@pytest.mark.django_db(transaction=True)
def test_a_poll_is_answered_while_somebody_holds_sqlites_lock(world):
    if connection.vendor != "sqlite":
        pytest.skip("PostgreSQL has no such lock")
    client, call = world.client(Level.ANNOTATOR), world.annotation
    with closing(sqlite3.connect(connection.settings_dict["NAME"])) as importer:
        importer.execute("BEGIN IMMEDIATE")
        assert poll(world, client, start=1, end=2)["annotations"][0]["id"] == str(call.uuid)


def test_a_polled_box_is_as_the_api_gives_it_with_the_labs_own_fields(world):
    field = LabField.objects.create(name="Overlapped", kind=FieldKind.choices[0][0])
    box, client = world.draw(label=world.label(), pods=["A1"]), world.client(Level.ANNOTATOR)
    Box.objects.update(field_values={field.key: True})
    assert poll(world, client)["annotations"] == [client.get(f"/api/annotations/{box.uuid}/").json()]


def test_one_change_of_many_calls_arrives_in_parts_too(world, monkeypatch):
    monkeypatch.setattr(changes, "MOST_AT_ONCE", 2)
    monkeypatch.setattr(nearby_calls, "BATCH", 2)
    add_imported(world.recording, [(Box(start_s=n / 2, end_s=n / 2 + 0.1), []) for n in range(5)], None)
    answer, sizes = {"cursor": 0, "more": True}, []
    while answer["more"]:
        answer = poll(world, world.client(), since=answer["cursor"])
        sizes.append(len(answer["annotations"]))
    assert sum(sizes) == 5
    assert max(sizes) <= 3


def test_a_scan_that_ends_during_a_poll_is_not_called_done_without_its_proposals(world, monkeypatch):
    Scan.objects.update_or_create(recording=world.recording, defaults={"stage": Stage.FINDING})
    read_cursors = changes._cursors

    def ending_the_scan(*args):
        cursors = read_cursors(*args)
        monkeypatch.undo()
        world.propose()
        Scan.objects.update(stage=Stage.DONE)
        return cursors

    monkeypatch.setattr(changes, "_cursors", ending_the_scan)
    polls = [world.client().get(f"/api/recordings/{world.recording.pk}/changes/?proposals=true").json() for _ in "12"]
    assert [(each["scan"]["stage"], len(each["proposals"])) for each in polls] == [("finding", 0), ("done", 1)]
