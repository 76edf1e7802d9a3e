"""Starts that are unlikely to be true."""

from datetime import UTC, datetime

import pytest
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from annotations.people.models import Level
from annotations.recordings.models import Recording, Segment
from tests.recordings.audio_files import write_noise
from tests.recordings.test_deployments import add, fresh, post
from tests.recordings.test_ingest import ingest

# In the order in which a recorder would have written them.
DOUBTED = {
    "19650812T101500Z": False,
    "19700101_000512": True,
    "19700131T230000Z": True,
    "19700202T120000Z": True,
    "19700820T140000Z": True,
    "19710820T140000Z": False,
    "19800101T000000Z": True,
    "19870714T090000Z": False,
    "19991230T120000Z": False,
    "20000101T000000Z": False,
    "20240701T000000Z": False,
    "20990701T000000Z": True,
}


def doubts():
    return {each.name[:-4]: bool(each.start_doubt) for each in Recording.objects.all()}


def test_ingest_says_which_starts_are_doubtful_and_keeps_them_off_the_timeline(world):
    for seed, name in enumerate(DOUBTED):
        write_noise(world.folder / f"{name}.wav", seed)
    for _ in range(2):
        status, rows, _ = ingest(world.folder, "--station", "North")
        said = [
            ("doubtful" in (row["reason"] or ""), bool(row["doubtful_start"]), not row["starts_at"]) for row in rows
        ]
        assert (status, said) == (0, [(doubted,) * 3 for doubted in DOUBTED.values()])
    assert "6 files have a doubtful start" in ingest(world.folder, as_json=False)[1]
    last = Recording.objects.last()
    assert last.year is None
    for page in (last.collection, last.stations.get().deployment):
        assert "6 files have a doubtful start" in world.client().get(page.get_absolute_url()).text


@pytest.mark.slow
@pytest.mark.django_db(transaction=True)
def test_an_upgrade_doubts_the_same_starts(world):
    added = {add(world, f"{name}.wav").pk: datetime.fromisoformat(name).replace(tzinfo=UTC) for name in DOUBTED}
    then = MigrationExecutor(connection).migrate([("recordings", "0008_marks_doubts_and_positions")])
    try:
        for pk, start in added.items():
            then.apps.get_model("recordings.Recording").objects.filter(pk=pk).update(starts_at=start, start_doubt="")
    finally:
        call_command("migrate", verbosity=0)
    assert (doubts(), Segment.objects.undated().count()) == (DOUBTED, 6)


def test_an_expert_moves_confirms_or_drops_doubtful_starts_for_good(world):
    names = ["19700101T000500Z", "19700101T010500Z", "19800102T120000Z", "20990101T000000Z"]
    first, second, tape, future = files = [add(world, f"{name}.wav") for name in names]
    url = f"/collections/{world.collection.pk}/doubts/"
    assert "cannot have started" in post(world, url, answer="confirm", every="on").text
    for _ in range(2):
        post(world, url, answer="move", ticked=[first.pk, second.pk], true_start="2024-07-01T10:00")
    post(world, url, answer="confirm", ticked=tape.pk)
    post(world, url, answer="undate", ticked=future.pk)
    ingest(world.folder, "--collection", world.collection.name, "--time-zone", "UTC")
    starts = [start and f"{start:%F %R}" for start in (fresh(each).starts_at for each in files)]
    assert starts == ["2024-07-01 10:00", "2024-07-01 11:00", "1980-01-02 12:00", None]
    assert not Recording.objects.exclude(offered_start="", start_doubt="").exists()


def test_a_typed_start_settles_a_doubt_unless_it_lies_in_the_future(world):
    url = f"/recordings/{add(world, '20990101T000000Z.wav').pk}/settings/"
    assert "lies in the future" in world.client(Level.EXPERT).get(url).text
    assert "cannot start in the future" in post(world, url, name="a.wav", start="2098-01-01T00:00").text
    post(world, url, name="a.wav", start="2019-01-01T00:00")
    assert (doubts(), Recording.objects.get().year) == ({"a": False}, 2019)


@pytest.mark.parametrize(
    ("name", "note"),
    [("20210314_023000", "skipped 02:30"), ("20211107_013000", "01:30 twice"), ("20210314_033000", "")],
)
def test_a_name_in_an_hour_that_the_clocks_skip_or_repeat_gets_a_note(world, name, note):
    [row] = ingest(write_noise(world.folder / f"{name}.wav"), "--time-zone", "America/Vancouver")[1]
    assert note in row["reason"] if note else row["reason"] is None
