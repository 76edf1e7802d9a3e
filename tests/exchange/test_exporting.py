import csv
import io
import zipfile

import numpy as np
import pytest
import soundfile
from django.db import connection, transaction
from django.test.utils import CaptureQueriesContext
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from annotations.calls.models import Box, Call, Stretch
from annotations.exchange.exporting.formats import FORMATS
from annotations.exchange.importing.plan import Choices, Plan
from annotations.exchange.importing.storage import import_rows
from annotations.exchange.models import Batch
from annotations.jobs.models import Job, stand_in
from annotations.matching.requests import MEASURE, request_check
from annotations.people.models import Level
from annotations.recordings.changes import UPDATE_DERIVED
from annotations.vocabulary.models import Catalog
from tests.simulated import box_round, scene

TEXT = st.text("ab =+-@'\",;\t\né🐋", max_size=8).map(str.strip)
CALL = st.fixed_dictionaries(
    {
        "tape": st.integers(0, 1),
        "band": st.none() | st.tuples(st.integers(1, 2000), st.integers(2000, 3999)),
        "length_ms": st.integers(0, 900),
        "label": st.sampled_from([None, ("N4", ""), ("N7", "ii")]),
        "unsure": st.booleans(),
        "pods": st.lists(st.sampled_from(["J", "A30"]), unique=True),
        "note": TEXT,
        "status": st.sampled_from(["unverified", "verified", "uncertain"]),
    }
)


def fetch(world, form, **filters):
    reply = world.client(Level.ACCOUNT).get(f"/api/exports/{form}/", filters)
    assert reply.streaming
    return reply.getvalue()


def rows(data):
    return list(csv.DictReader(io.StringIO(data.decode("utf-8-sig"))))


def load(path, data):
    path.write_bytes(data)
    return import_rows(Batch(name=path.name), Plan(path, path.name, Choices(), None), stand_in(), good_rows_only=False)


def held(form):
    """What each format can hold of the site's calls."""
    fields = ["recording", "start_s", "end_s", "low_hz", "high_hz", "label__name", "unsure"]
    fields += {"csv": ["uuid", "status", "note", "label__parent__name"], "raven": ["uuid", "status"], "audacity": []}[
        form
    ]
    calls = Box.objects.annotations().order_by("start_s")
    pods = [[pod.name for pod in call.pods.all()] for call in calls]
    return list(calls.values(*fields)), pods


@pytest.mark.parametrize("form", ["csv", "raven", "audacity"])
def test_export_then_import_into_an_empty_site_loses_nothing(world, tmp_path, form):
    tapes, expert = [world.add_recording(), world.add_recording()], world.user(Level.EXPERT)
    assert world.catalog

    @settings(max_examples=12, suppress_health_check=list(HealthCheck))
    @given(st.lists(CALL, min_size=1, max_size=3))
    def round_trip(calls):
        with transaction.atomic():
            for start_ms, call in zip((123, 1500, 3001), map(dict, calls), strict=False):
                tape, (low_hz, high_hz) = (
                    tapes[call.pop("tape") * (form != "audacity")],
                    call.pop("band") or (None, None),
                )
                call["label"] = call["label"] and world.catalog.label_named(*call["label"])
                call["status"] = call["status"] if call["label"] else "unverified"
                times = {"start_s": start_ms / 1000, "end_s": (start_ms + call.pop("length_ms")) / 1000}
                world.draw(tape, expert, low_hz=low_hz, high_hz=high_hz, **times, **call)
            before, data = held(form), fetch(world, form)
            path = tmp_path / tapes[0].name.replace(".wav", ".txt")
            assert load(path, data).counts["new"] == 0, "the site has them already"
            Call.objects.all().delete()
            if form != "audacity":
                Catalog.objects.all().delete()
            load(path, data)
            assert held(form) == before
            transaction.set_rollback(True)

    round_trip()


def test_crowsetta_reads_raven_and_audacity_files_and_ravens_two_clocks_are_right(world, tmp_path):
    import crowsetta

    second = world.add_recording(name="zz-later.wav")
    world.draw(second, label=world.label("N9"), low_hz=500, high_hz=900, note='say "hi\tthere')
    first = world.add_recording(name="aa-earlier.wav")
    world.draw(first, label=world.label("N4"))
    (tmp_path / "raven.txt").write_bytes(fetch(world, "raven"))
    raven = crowsetta.formats.bbox.Raven.from_file(tmp_path / "raven.txt")
    assert [(box.onset, box.high_freq, box.label) for box in raven.to_bbox()] == [(1, 4000, "N4"), (5, 900, "N9")]
    assert list(raven.df["File Offset (s)"]) == [1, 1]
    for tape, label in ((first, "N4"), (second, "N9")):
        (tmp_path / "labels.txt").write_bytes(fetch(world, "audacity", recording=tape.pk))
        [box] = crowsetta.formats.bbox.AudBBox.from_file(tmp_path / "labels.txt").to_bbox()
        assert (box.onset, box.offset, box.label) == (1, 2, label)


@pytest.mark.parametrize("form", FORMATS)
def test_no_export_holds_a_server_path_an_address_or_a_formula(world, tmp_path, form):
    tape = world.add_recording(name="=cmd.wav")
    load(tmp_path / "in.csv", b"file,start,end,label,note,=Who\n=cmd.wav,1,2,=1+1,@SUM(1),ann@example.org")
    Stretch.objects.create(recording=tape, author=world.user(Level.EXPERT), start_s=0, end_s=4)
    data = fetch(world, form)
    text = (zipfile.ZipFile(io.BytesIO(data)).read("manifest.csv") if form == "clips" else data).decode("utf-8-sig")
    assert str(tmp_path) not in text
    assert "example.org" not in text
    cells = [cell for row in csv.reader(io.StringIO(text), delimiter="\t" if "\t" in text else ",") for cell in row]
    assert not [cell for cell in cells if cell.startswith(("=", "@"))]
    assert form in ("contours", "audacity", "textgrid", "stretches", "file-labels") or "'=Who" in cells


def test_the_command_measures_calls_and_clips_hold_the_original_samples(world, command, tmp_path):
    heard = scene(1)
    world.collection.credit = "Recorded by the station"
    world.collection.save()
    tape = world.add_recording(heard.clip)
    call = world.draw(tape, label=world.label("N4"), **box_round(heard.calls[0]))
    world.draw(tape, start_s=9, end_s=9)
    assert command("export_annotations", tmp_path / "clips.zip", "--format", "clips")[0] == 0
    archive = zipfile.ZipFile(tmp_path / "clips.zip")
    row, instant = rows(archive.read("manifest.csv"))
    assert (row["clip"], row["credit"], instant["clip"]) == (f"clips/N4/{call.uuid}.wav", "Recorded by the station", "")
    assert heard.calls[0].low_hz <= float(row["peak_hz"]) <= heard.calls[0].high_hz
    assert call.start_s < float(row["time_5_s"]) < float(row["time_95_s"]) < call.end_s
    samples, rate = soundfile.read(io.BytesIO(archive.read(row["clip"])))
    assert np.array_equal(samples, soundfile.read(tape.file, start=round(call.start_s * rate), frames=len(samples))[0])
    assert {(point["call"], point["label"]) for point in rows(fetch(world, "contours"))} == {(str(call.uuid), "N4")}
    assert "never replaces" in command("export_annotations", tmp_path / "clips.zip")[2][0]


def test_what_was_typed_stands_for_the_label_only_until_somebody_has_decided(world, tmp_path):
    world.label("N4")
    load(
        tmp_path / "in.csv", f"file,start,end,label\n{world.recording},1,2,N4\n{world.recording},2,3,N4 twice".encode()
    )
    world.change(Box.objects.annotations().get(start_s=1), label=None)
    assert [line.split("\t")[2] for line in fetch(world, "audacity").decode().splitlines()[::2]] == ["", "N4 twice"]


def test_rejected_calls_and_proposals_come_only_when_asked_for(world, tmp_path):
    world.change(world.draw(), status="rejected")
    world.propose(world.recording, start_s=2, end_s=3, score=0.9)
    assert rows(fetch(world, "csv")) == []
    assert len(rows(fetch(world, "csv", status="rejected"))) == 1
    assert [row["source"] for row in rows(fetch(world, "csv", proposals="true"))] == ["proposal"]
    assert rows(fetch(world, "csv", proposals="true", channel=2)) == []
    assert world.client(Level.ACCOUNT).get("/api/exports/csv/?year=soon").status_code == 400


def test_every_export_tells_two_years_tapes_apart(world, tmp_path):
    for year in (2005, 2007):
        (world.folder / str(year)).mkdir()
        tape = world.add_recording(name=f"{year}/449A.wav")
        world.draw(tape)
    Stretch.objects.create(recording=tape, author=world.user(Level.EXPERT), start_s=0, end_s=4)
    for form in ("csv", "stretches"):
        assert [row["file"] for row in rows(fetch(world, form, year=2007))] == ["2007/449A.wav"]
    assert b"\t2005/449A.wav\t" in fetch(world, "raven")
    labels = zipfile.ZipFile(io.BytesIO(fetch(world, "audacity")))
    assert labels.namelist() == ["449A.2005.txt", "449A.2007.txt"]
    Call.objects.all().delete()
    load(tmp_path / "449A.2007.txt", labels.read("449A.2007.txt"))
    assert Box.objects.annotations().get().recording == tape


def test_messages_count_what_the_file_holds(world, command, tmp_path):
    world.draw()
    world.draw(start_s=3, end_s=3)
    world.propose(world.recording, start_s=0, end_s=0.8, score=0.9)
    Stretch.objects.create(recording=world.recording, author=world.user(Level.EXPERT), start_s=0, end_s=4)
    for form, held in {
        "csv": "2 annotations, 1 proposal",
        "stretches": "1 stretch",
        "contours": "no rows",
        "clips": "2 annotations, 1 proposal, 2 clips",
    }.items():
        text = command("export_annotations", tmp_path / form, "--format", form, "--proposals", "--no-measure")[1]
        assert text.endswith(f"with {held}.\n")
    page = world.client(Level.ACCOUNT).get("/export/?proposals=on").context
    assert (page["calls"], page["proposals"], page["stretches"]) == (2, 1, 1)


def test_measuring_goes_on_past_a_recording_whose_audio_is_away(world, work):
    away, here = world.add_recording(), world.add_recording()
    calls = [world.draw(recording).call for recording in (away, here)]
    away.file.unlink()
    assert world.client(Level.EXPERT).post("/export/measure/").status_code == 302
    work(task="matching.trace")
    assert [hasattr(call, "trace") for call in calls] == [False, True]


@pytest.mark.parametrize("verified_long_ago", [False, True])
def test_workers_measure_every_verified_call(world, work, verified_long_ago):
    heard = scene(1)
    tape = world.add_recording(heard.clip)
    call = world.change(world.draw(tape, label=world.label("N4"), **box_round(heard.calls[0])), status="verified")
    if verified_long_ago:
        Job.objects.all().delete()
        request_check()
    work(task__in=[UPDATE_DERIVED, "matching.check_predictions", MEASURE])
    assert heard.calls[0].low_hz <= float(rows(fetch(world, "csv"))[0]["peak_hz"]) <= heard.calls[0].high_hz
    assert {point["call"] for point in rows(fetch(world, "contours"))} == {str(call.uuid)}


@pytest.mark.parametrize("form", ["csv", "raven", "audacity"])
def test_more_files_take_no_more_queries_and_keep_their_order(world, form, monkeypatch):
    def queries_after_adding(*names):
        for name in names:
            tape = world.add_recording(name=name)
            world.propose(recording=tape, start_s=0, end_s=0.5)
            for start_s in (2, 1):
                world.draw(recording=tape, start_s=start_s, end_s=start_s + 0.5)
        fetch(world, form)
        with CaptureQueriesContext(connection) as captured:
            fetch(world, form, proposals=True)
        return len(captured)

    assert queries_after_adding("4A.wav", "3A.wav") == queries_after_adding("2A.wav", "1A.wav")
    monkeypatch.setattr("annotations.exchange.exporting.export.ROWS_AT_ONCE", 3)
    found = [(row["file"], float(row["start_s"])) for row in rows(fetch(world, "csv", proposals=True))]
    assert found == [(f"{tape}A.wav", start_s) for tape in "1234" for start_s in (1, 2, 0)]
