from dataclasses import replace

import numpy as np
import pytest
import soundfile
from django.core.files.uploadedfile import SimpleUploadedFile

from analysis.detection import scanner
from annotations.calls.models import Call
from annotations.detection.requests import scan_collection
from annotations.people.models import Level
from annotations.recordings.curation.corrections import name_stations
from annotations.recordings.ingest.files import ingest_file
from annotations.recordings.models import Collection, Recording
from annotations.recordings.segments.edits import SegmentEdit, set_segments
from annotations.recordings.segments.parts import Part
from annotations.recordings.segments.starts import Start
from tests.simulated import TYPES, box_round, scene, write_call
from tests.world import run_pipeline


@pytest.fixture
def tapes(world, work):
    """Two tapes, each with a call of each of three types. The first is boxed, and the second only scanned."""
    heard = [scene(seed, TYPES[:3], 9.5) for seed in (1, 2)]
    recordings = [world.add_recording(each.clip) for each in heard]
    calls = {call.type_name: world.draw(recordings[0], **box_round(call)) for call in heard[0].calls[:3]}
    work()
    return recordings, calls, heard[1].calls


@pytest.fixture
def search(world, work):
    def search(level=Level.PUBLIC, **asked):
        client = world.client(level)
        run_pipeline()
        started = client.post("/api/searches/", asked, format="multipart")
        assert started.status_code == 202, started.text
        work(allow_failure=True)
        return client.get(f"/api/searches/{started.json()['id']}/").json()

    return search


def ids(found):
    return [(each["call"] or each["proposal"])["id"] for each in found["results"]]


def test_the_nearest_call_is_of_the_same_type_though_nobody_has_boxed_it(tapes, search):
    (_, scanned), calls, truth = tapes
    for name, call in calls.items():
        found = search(call=call.uuid)
        best = found["results"][0]["proposal"]
        middle_s = (best["start_s"] + best["end_s"]) / 2
        assert (best["recording"], [t.type_name for t in truth if t.start_s < middle_s < t.end_s]) == (
            scanned.pk,
            [name],
        )
        assert str(call.uuid) not in ids(found)


def test_filters_and_later_changes_decide_what_is_found(world, tapes, search):
    (boxed, _), calls, _ = tapes
    source, verified, deleted = calls.values()
    assert search(call=source.uuid, status="labelled")["results"] == []
    world.change(verified, label=world.label(), status="verified")
    world.change(deleted, deleted=True)
    Recording.objects.filter(pk=boxed.pk).update(year=2005)
    name_stations(boxed, ["Cracroft Point"])
    assert ids(search(call=source.uuid, status="verified")) == [str(verified.uuid)]
    for asked in ({"year": 2005}, {"station": "Cracroft Point"}):
        found = search(call=source.uuid, **asked)
        assert {(each["call"] or each["proposal"])["recording"] for each in found["results"]} == {boxed.pk}
        assert str(deleted.uuid) not in ids(found)
    apart = Collection.objects.create(name="Apart")
    Recording.objects.filter(pk=boxed.pk).update(collection=apart)
    found = search(call=source.uuid, collection=apart.pk)["results"]
    assert {(each["collection"], each["station"]) for each in found} == {("Apart", "Cracroft Point")}
    proposed = {str(call.lead_id) for call in Call.objects.proposed()}
    assert set(ids(search(call=source.uuid, status="proposed"))) == proposed


def test_private_and_simulated_calls_are_not_found_from_outside(world, tapes, search):
    (_, scanned), calls, _ = tapes
    source, apart = calls[TYPES[0].name], Collection.objects.create(name="Apart", private=True)
    Recording.objects.filter(pk=scanned.pk).update(collection=apart)
    assert [len(search(level, call=source.uuid)["results"]) > 2 for level in (Level.EXPERT, Level.ADMIN)] == [
        False,
        True,
    ]
    Collection.objects.filter(pk=apart.pk).update(private=False, simulated=True)
    assert len(search(call=source.uuid)["results"]) == 2


def test_an_account_searches_with_a_clip_which_is_not_kept(world, home, tapes, search, tmp_path):
    data = write_call(tmp_path / "mine.wav", TYPES[1], 9).read_bytes()
    found = search(Level.ACCOUNT, clip=SimpleUploadedFile("mine.wav", data), status="unlabelled")
    assert str(tapes[1][TYPES[1].name].uuid) in ids(found)[:2]
    assert "cannot be used" in search(Level.ACCOUNT, clip=SimpleUploadedFile("mine.wav", b"text"))["message"]
    assert not list((home / "incoming").iterdir())
    assert [world.client(level).get(f"/api/searches/{found['id']}/").status_code for level in Level] == [
        404,
        200,
        404,
        404,
        404,
    ]
    public = world.client().post("/api/searches/", {"clip": SimpleUploadedFile("a.wav", data)}, format="multipart")
    assert public.status_code == 401


def test_a_call_that_two_channels_heard_is_found_once_and_never_by_itself(world, work, search):
    heard = scene(1, TYPES[:2], 7)
    soundfile.write(world.folder / "two.wav", np.column_stack([heard.clip.samples] * 2), heard.clip.rate)
    recording = ingest_file(world.folder / "two.wav", world.collection).recording
    source = world.draw(recording, channel=2, **box_round(heard.calls[0]))
    work()
    found = [each["proposal"]["start_s"] for each in search(call=source.uuid)["results"]]
    assert sorted(found) == pytest.approx([call.start_s for call in heard.calls[1:]], abs=0.3)


def test_search_follows_a_rescans_new_scores(world, tapes, search, work, monkeypatch):
    source = next(iter(tapes[1].values()))
    assert search(call=source.uuid, status="proposed")["results"]
    judged = scanner.judged
    faint = [lambda *given: [replace(each, score=0.3) for each in judged(*given)], judged]
    for judge, is_found in zip(faint, (False, True), strict=True):
        monkeypatch.setattr(scanner, "judged", judge)
        scan_collection(world.collection, again=True)
        work()
        assert bool(search(call=source.uuid, status="proposed")["results"]) == is_found


def test_the_public_is_limited(world):
    asked = {"call": str(world.annotation.uuid)}
    assert 429 in {world.client().post("/api/searches/", asked).status_code for _ in range(26)}


def test_a_call_does_not_find_its_own_twin_which_misses_its_middle(world, search):
    soundfile.write(world.folder / "stereo.wav", np.random.default_rng(0).normal(0, 0.05, (32_000, 2)), 8000)
    recording = ingest_file(world.folder / "stereo.wav", world.collection).recording
    twin = world.draw(recording, start_s=2.1, end_s=3, label=world.label())
    source, other = (
        world.draw(recording, channel=2, start_s=start_s, end_s=end_s) for start_s, end_s in [(1, 3), (0, 1)]
    )
    search(call=twin.uuid)
    found = ids(search(call=source.uuid))
    assert str(other.uuid) in found
    assert str(twin.uuid) not in found


def test_a_year_finds_only_its_own_part_of_a_tape(tapes, search, work):
    (boxed, _), calls, _ = tapes
    source, early, late = sorted(calls.values(), key=lambda call: call.start_s)
    parts = [Part(0, Start.parse("1987")), Part((early.end_s + late.start_s) / 2, Start.parse("1988"))]
    set_segments(boxed, parts, SegmentEdit(None))
    work()
    for year, wanted in ((1987, early), (1988, late)):
        assert {str(early.uuid), str(late.uuid)} & set(ids(search(call=source.uuid, year=year))) == {str(wanted.uuid)}
