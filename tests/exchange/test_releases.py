import csv
import hashlib
import io
import re
import runpy
import time
import zipfile
from datetime import UTC, datetime

import numpy as np
import pytest
import soundfile
import yaml

from analysis.clip import Clip
from annotations.campaigns.blinding import settle
from annotations.exchange.models import Release
from annotations.people.models import Level
from annotations.presence.models import Encounter
from annotations.recordings.curation.corrections import name_stations
from annotations.recordings.curation.moves import move_recording
from tests.pages.archive import collection, mark, words
from tests.sites import ROOT
from tests.world import run_pipeline

LICENCE = ("--licence", "CC BY 4.0")


def tape(world, start, seconds=20, **options):
    noise = np.random.default_rng(list(start.encode())).normal(0, 0.05, seconds * 2000).astype(np.float32)
    made = world.add_recording(Clip(noise, 2000), **options)
    made.set_start(datetime.fromisoformat(start).replace(tzinfo=UTC))
    made.save_start()
    name_stations(made, ["Lime Kiln"])
    return made


def verify(world, recording, start_s=1, label="N4", length_s=1):
    fields = {"start_s": start_s, "end_s": start_s + length_s, "label": world.label(label), "status": "verified"}
    return world.draw(recording, world.user(Level.EXPERT), **fields)


def rows(path, name="manifest.csv"):
    with zipfile.ZipFile(path) as archive:
        return list(csv.DictReader(io.StringIO(archive.read(name).decode())))


@pytest.fixture
def season(world):
    """Five days. An encounter runs through a midnight, by way of calls that nobody has verified."""
    starts = ["01T10:00", "01T23:40", "01T23:52", "02T00:04", "02T00:16", "04T10:00", "05T10:00", "06T10:00"]
    tapes = [tape(world, f"2021-07-{start}") for start in starts]
    for each in (tapes[2], tapes[3]):
        world.propose(each)
    return tapes, [verify(world, each) for each in (*tapes[:2], *tapes[4:])]


def test_a_release_is_whole_and_never_changes(world, season, command, tmp_path, monkeypatch, capsys):
    tapes, calls = season
    world.draw(tapes[0], start_s=1.1, end_s=2, label=world.label("N5"))
    world.draw(tapes[0], start_s=9, end_s=10)
    verify(world, tapes[0], 19.9, "N5", length_s=0)
    mark(world, tapes[0], 0, 15)
    first, again = tmp_path / "haro.zip", tmp_path / "again.zip"
    assert "needs a licence" in command("release", "Haro", first)[2][0]
    code, made, _ = command("release", "Haro", first, *LICENCE, "--json")
    assert (code, made["calls"], made["sha256"]) == (0, 7, hashlib.sha256(first.read_bytes()).hexdigest())

    manifest = rows(first)
    assert [row["start_s"] for row in manifest if row["kind"] == "negative"] == ["4.0", "6.0", "12.0"]
    splits = {row["start_utc"][8:10]: set() for row in manifest}
    for row in manifest:
        splits[row["start_utc"][8:10]].add(row["split"])
    assert (splits["01"], splits["02"], len(set.union(*splits.values()))) == ({"train"}, {"train"}, 3)
    assert rows(first, "dclde.csv")[0].items() >= {"KW": "1", "Ecotype": "NRKW", "UTC": "2021-07-01T10:00:01Z"}.items()
    with zipfile.ZipFile(first) as archive:
        sums = dict(line.split("  ")[::-1] for line in archive.read("SHA256SUMS").decode().splitlines())
        assert sums == {x: hashlib.sha256(archive.read(x)).hexdigest() for x in archive.namelist() if x != "SHA256SUMS"}
        assert {row["clip"] for row in manifest} == {name for name in sums if name.endswith(".wav")}
        heard = soundfile.read(io.BytesIO(archive.read(manifest[0]["clip"])))[0]
        assert np.array_equal(heard, soundfile.read(tapes[0].file)[0][2000:4000])
        assert b"Boxed by: annotator, expert" in archive.read("CREDITS.txt")

    world.change(calls[0], label=world.label("N9"))
    assert command("release", "haro", again, "--json")[1] == made | {"file": str(again), "new": False}
    assert world.client().get("/releases/haro/release.zip").getvalue() == again.read_bytes() == first.read_bytes()

    (tmp_path / "example.py").write_text(
        re.search(r"```python\n(.*?)```", (ROOT / "docs/reference/exchange.md").read_text(), re.S)[1]
    )
    monkeypatch.chdir(tmp_path)
    example = runpy.run_path("example.py")
    assert (example["rate"], len(example["samples"]), example["clips"].start_utc.dt.year[0]) == (2000, 2000, 2021)


def test_a_later_release_keeps_the_splits_and_says_what_has_changed(world, season, command, work, tmp_path):
    tapes, calls = season
    command("release", "One", tmp_path / "one.zip", *LICENCE)
    world.change(calls[0], label=world.label("N9"))
    world.change(calls[1], status="rejected")
    for start_s in range(3, 19, 2):
        verify(world, tapes[-1], start_s)
    expert = world.client(Level.EXPERT)
    sent = [expert.post("/releases/new/", {"name": "Two", "licence": "CC0"}, format="multipart") for _ in range(2)]
    assert [reply["Location"] for reply in sent] == ["/releases/two/"] * 2
    assert world.client().get("/releases/two/").status_code == 404
    work(task="exchange.freeze")
    assert "13 verified calls" in words(world.client().get("/releases/two/"))
    assert "8 added, 1 removed, 1 relabelled, 0 moved, 0 in another split" in words(
        expert.get("/releases/two/since/one/")
    )
    assert "Another release has" in words(
        expert.post("/releases/new/", {"name": "two!", "licence": "x"}, format="multipart")
    )

    expert.post("/releases/one/withdraw/", {"why": "A wrong clock"}, format="multipart")
    assert "A wrong clock" in words(world.client().get("/releases/one/"))
    assert (
        world.client().get("/releases/one/release.zip").status_code,
        command("release", "One", tmp_path / "x.zip")[0],
    ) == (410, 1)
    expert.post("/releases/one/withdraw/", {"reinstate": ""}, format="multipart")
    assert command("release", "One", tmp_path / "x.zip")[0] == 0


def test_private_sound_is_only_in_a_private_release(world, command, tmp_path):
    hidden, public = collection("Navy", private=True), tape(world, "2021-07-01")
    verify(world, public)
    verify(world, tape(world, "2021-07-02", collection=hidden))
    assert (
        "only a private release" in command("release", "A", tmp_path / "a.zip", *LICENCE, "--collection", "Navy")[2][0]
    )
    assert command("release", "A", tmp_path / "a.zip", *LICENCE, "--json")[1]["calls"] == 1
    assert command("release", "B", tmp_path / "b.zip", *LICENCE, "--private", "--json")[1]["calls"] == 2
    hidden.members.add(world.user(Level.EXPERT, "member"))

    def seen(level, name=None):
        return "".join(
            x for x in "ab" if world.client(level, name).get(f"/releases/{x}/release.zip").status_code == 200
        )

    assert (seen(Level.PUBLIC), seen(Level.EXPERT), seen(Level.EXPERT, "member")) == ("a", "a", "ab")
    move_recording(public.pk, world.collection, hidden)
    assert (seen(Level.PUBLIC), seen(Level.EXPERT, "member")) == ("", "ab")


def test_nothing_is_frozen_without_all_its_audio_or_the_right(world, command, work, home, tmp_path):
    verify(world, only := tape(world, "2021-07-01"))
    world.client(Level.EXPERT).post("/releases/new/", {"name": "A", "licence": "CC0"}, format="multipart")
    world.user(Level.EXPERT).set_level(Level.ANNOTATOR)
    work(allow_failure=True, task="exchange.freeze")
    assert "Only an expert" in Release.objects.get().job.error
    only.file.rename(away := tmp_path / "away.wav")
    assert command("release", "A", tmp_path / "a.zip", *LICENCE)[0] == 1
    assert (Release.objects.count(), list(home.glob("releases/*"))) == (0, [])
    away.rename(only.file)
    assert command("release", "A", tmp_path / "a.zip", *LICENCE)[0] == 0


def test_an_address_that_no_name_can_have_is_not_found(world):
    assert world.client().get("/releases/a%00b/").status_code == 404


def test_an_exports_clips_carry_no_time_stamp(world):
    verify(world, tape(world, "2021-07-01"))
    exported = world.client(Level.ACCOUNT).get("/api/exports/clips/").getvalue()
    time.sleep(1.01 - time.time() % 1)
    assert world.client(Level.ACCOUNT).get("/api/exports/clips/").getvalue() == exported


def test_presence_effort_and_encounters_are_the_same_with_or_without_workers(world, command, tmp_path, settings):
    settings.ORCHIVE_URL = "https://orchive.example.org"
    tapes = [tape(world, f"2021-07-01T{hour}:00") for hour in (10, 12)]
    verify(world, tapes[0])
    world.propose(tapes[1])
    navy = collection("Navy", private=True)
    verify(world, tape(world, "2021-07-01T10:01", collection=navy))
    verify(world, moved := tape(world, "2021-07-01T10:02"))
    run_pipeline()
    move_recording(moved.pk, world.collection, navy)
    made = []
    for name in ("Before: the workers", "After"):
        path = tmp_path / f"{len(made)}.zip"
        assert command("release", name, path, *LICENCE, "--authors", "A; B")[0] == 0
        made.append([rows(path, f"{table}.csv") for table in ("presence", "effort", "encounters")])
        run_pipeline()
    presence, effort, encounters = made[0]
    assert made[1] == made[0]
    assert [(x["start"][11:16], x["state"], x["calls"]) for x in presence] == [
        ("10:00", "confirmed", "1"),
        ("12:00", "detected", "1"),
    ]
    assert [x["recorded_s"] for x in effort] == ["20.0", "20.0"]
    assert [(x["calls"], x["verified"], x["types"]) for x in encounters] == [("1", "1", "N4 1"), ("1", "0", "")]
    with zipfile.ZipFile(tmp_path / "0.zip") as archive:
        citation = yaml.safe_load(archive.read("CITATION.cff"))
    assert (
        citation.items()
        >= {
            "title": "Before: the workers",
            "authors": [{"name": "A"}, {"name": "B"}],
            "license": "CC-BY-4.0",
            "url": "https://orchive.example.org/releases/before-the-workers/",
        }.items()
    )


@pytest.mark.parametrize("counted", [False, True])
def test_a_releases_tables_hold_no_blind_work(world, command, tmp_path, counted):
    open_tape, blind = (tape(world, f"2021-07-01T{hour}:00") for hour in (10, 12))
    verify(world, open_tape), verify(world, blind)
    run_pipeline()
    url = Encounter.objects.get(anchor=blind).get_absolute_url()
    world.client(Level.EXPERT).post(f"{url}curate/", {"version": 0, "ecotype": "Offshore"}, format="multipart")
    assert Encounter.objects.filter(ecotype="Offshore").exists()
    campaign = world.collection.campaigns.create(name="Blind", author=world.user(Level.EXPERT))
    campaign.pieces.create(recording=blind, channel=1, start_s=0, end_s=20)
    settle(blind)
    if counted:
        run_pipeline()
    path = tmp_path / "haro.zip"
    assert command("release", "Haro", path, *LICENCE)[0] == 0
    assert [row["calls"] for row in rows(path, "presence.csv")] == ["1", "0"]
    assert [row["ecotype"] for row in rows(path, "encounters.csv")] == [""]
