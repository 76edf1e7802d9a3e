import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from annotations.calls.models import LabField, Note
from annotations.calls.saving.blinding import set_blinded
from annotations.calls.saving.lock import mark_changed
from annotations.people.models import Level
from annotations.recordings.curation.moves import move_recording
from annotations.recordings.segments.edits import SegmentEdit, cut, fill_in
from annotations.text_search import search
from annotations.text_search.models import IndexedText
from tests.pages.archive import collection, tape, visit, words
from tests.world import run_pipeline


def note(world, recording, text, by=Level.ANNOTATOR):
    made = Note.objects.create(recording=recording, author=world.user(by), text=text)
    mark_changed(recording.pk)
    return made


def hits_now(world, q, level=Level.PUBLIC, **query):
    """Without waiting for the pipeline."""
    return world.client(level).get(reverse("recordings"), {"q": q, **query}).context["filters"].texts.hits


def texts(world, q, level=Level.PUBLIC, **query):
    run_pipeline()
    return [hit.source.text(hit.row) for hit in hits_now(world, q, level, **query)]


def test_a_transcript_a_field_and_a_comment_open_at_their_box(world):
    boat = LabField.objects.create(name="Boat", kind="text")
    box = world.draw(note="This is Paul at Parson Island", **{boat.key: "Gikumi"})
    world.client(Level.ANNOTATOR).post(reverse("comments"), {"call": box.uuid, "text": "Surely <b>Helena</b>"})
    run_pipeline()
    for q in ("parson paul", "gikumi", "helena"):
        assert [(hit.url, hit.at_s) for hit in hits_now(world, q)] == [(box.get_absolute_url(), 1)]
    page = visit(world, "recordings", q="helena")
    assert "Surely &lt;b&gt;<mark>Helena</mark>&lt;/b&gt;" in page.text
    assert list(page.context["recordings"]) == [world.recording]


def test_a_logs_note_opens_at_its_segment(world):
    cut(world.recording, 2.5, SegmentEdit(None))
    fill_in(world.recording, 3, SegmentEdit(None), log_notes="Rubbing", log_pods="A4 and A5")
    assert texts(world, "a5 rubbing") == ["Rubbing · A4 and A5"]
    assert hits_now(world, "rubbing")[0].url == f"/recordings/{world.recording.pk}/?start=2.5&end=22.5"


def test_words_match_as_people_expect_on_either_database(world):
    side = tape(world, "12A.wav", tape="12", side="A")
    for text in ("Boats near the Bé's A30", "A3 alone", "シャチの声", "ПОД рядом"):
        note(world, side, text)
    note(world, tape(world, "13A.wav"), "A boat")
    assert texts(world, "BOAT") == ["Boats near the Bé's A30", "A boat"]
    assert texts(world, "12a boat") == texts(world, "be") == texts(world, '"a30" (near*') == ["Boats near the Bé's A30"]
    assert (texts(world, "a3"), texts(world, "シャチ"), texts(world, "под")) == (
        ["A3 alone"],
        ["シャチの声"],
        ["ПОД рядом"],
    )
    for q in ("12a", "boat OR alone", "'", "\\ & !", f"__{world.collection.pk} _12a"):
        assert texts(world, q) == []


@pytest.mark.parametrize("how", ["deleted", "reworded", "recording deleted", "private", "moved", "blinded"])
def test_what_is_hidden_is_gone_before_the_pipeline_runs(world, how):
    box = world.draw(note="a ferry")
    assert texts(world, "ferry") == ["a ferry"]
    {
        "deleted": lambda: world.change(box, deleted=True),
        "reworded": lambda: world.change(box, note="a tug"),
        "recording deleted": lambda: world.set_deleted(world.recording),
        "private": lambda: type(world.collection).objects.update(private=True),
        "moved": lambda: move_recording(world.recording.pk, world.collection, collection("Vault", private=True)),
        "blinded": lambda: set_blinded(world.recording, lambda: True),
    }[how]()
    assert hits_now(world, "ferry") == []
    assert texts(world, "ferry") == []
    assert texts(world, "ferry", Level.ADMIN) == ["a ferry"] * (how in ("private", "moved"))


def test_in_a_blind_campaign_each_finds_their_own_until_it_is_opened(world):
    note(world, world.recording, "my ferry")
    note(world, world.recording, "their ferry", Level.EXPERT)
    set_blinded(world.recording, lambda: True)
    assert texts(world, "ferry", Level.ANNOTATOR) == ["my ferry"]
    set_blinded(world.recording, lambda: False)
    assert texts(world, "ferry") == ["my ferry", "their ferry"]


def test_a_removed_comment_leaves_no_word_in_the_index(world):
    client = world.client(Level.ANNOTATOR)
    made = client.post(reverse("comments"), {"call": world.draw().uuid, "text": "regrettable"}).data
    assert texts(world, "regrettable")
    client.delete(reverse("comment", args=[made["id"]]))
    run_pipeline()
    assert not IndexedText.objects.exists()


def test_hidden_hits_crowd_out_no_others_and_filters_reach_past_the_limit(world, monkeypatch):
    monkeypatch.setattr(search, "MOST_HITS", 2)
    monkeypatch.setattr(search, "MOST_CANDIDATES", 3)
    hidden, blinded = tape(world, collection=collection("Vault", private=True)), tape(world)
    set_blinded(blinded, lambda: True)
    for recording in [hidden, blinded] * 4:
        note(world, recording, "hidden boat")
    note(world, tape(world, year=1987), "first boat")
    assert texts(world, "boat") == ["first boat"]
    for year in (1988, 1988, 1988, 1989):
        note(world, tape(world, year=year), f"boat of {year}")
    assert "Over 2 notes" in words(visit(world, "recordings", q="boat"))
    assert texts(world, "boat", year=1989) == ["boat of 1989"]


def test_more_hits_take_no_more_queries(world):
    counts = []
    for _ in range(2):
        for _ in range(3):
            note(world, side := tape(world), "boat")
            world.draw(side, note="boat")
        run_pipeline()
        with CaptureQueriesContext(connection) as queries:
            hits_now(world, "boat")
        counts.append(len(queries))
    assert counts[0] == counts[1]
