"""Rows that are in several people's tables."""

import pytest

from annotations.calls.models import Call
from annotations.people.models import Level
from annotations.presence.models import FileLabel
from tests.exchange.other_tools.tables import boxes


@pytest.mark.parametrize("first_undone", [0, 1])
def test_undoing_an_import_leaves_the_rows_that_a_colleagues_holds(load, command, world, first_undone):
    head, shared = "file,start,end,label,is_box\n", "tape.wav,1,2,N4,1\ntape.wav,0,4,orca,0\n"
    batches = [
        load(f"{head}{shared}tape.wav,0,0.5,N4,1", "--author", world.user(Level.EXPERT), "--verified")["batch"],
        load(head + shared.replace("N4", "n04"), "--author", world.user(Level.ANNOTATOR))["batch"],
    ]
    command("import_annotations", "--undo", batches.pop(first_undone))
    left = [(0, 0.5, "N4", "verified"), (1, 2, "N4", "verified")] if first_undone else [(1, 2, "N4", "unverified")]
    assert (boxes("status"), FileLabel.objects.count()) == (left, 1)
    command("import_annotations", "--undo", batches.pop())
    assert (boxes(), FileLabel.objects.count()) == ([], 0)


def test_undoing_an_import_leaves_the_rows_of_a_longer_version_of_its_file(load, command):
    table = "file,start,end,label\ntape.wav,0,1,N4\n"
    first, _ = load(table), load(f"{table}tape.wav,2,3,N4\n")
    command("import_annotations", "--undo", first["batch"])
    assert len(boxes()) == 2


def test_a_colleagues_row_with_other_pods_and_note_is_a_box_of_its_own(load, world):
    ada, ben = (world.user(Level.EXPERT, name) for name in ("ada", "ben"))
    for author, said in ((ada, "K,wrong"), (ben, "K,"), (ben, "J,right"), (ben, "J,right")):
        load(f"file,start,end,label,pods,note\ntape.wav,1,2,N4,{said}", "--author", author)
    assert [(box.pod_names, box.note) for box in Call.objects.annotated().get().boxes.order_by("pk")] == [
        (["K"], "wrong"),
        (["J"], "right"),
    ]
