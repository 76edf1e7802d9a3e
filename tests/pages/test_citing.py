from datetime import UTC, datetime

from django.urls import reverse

from annotations.calls.saving.blinding import set_blinded
from annotations.calls.saving.edits import Edit
from annotations.calls.saving.joins import regroup
from annotations.people.models import Level
from annotations.presence.models import Encounter
from annotations.recordings.curation.corrections import name_stations
from annotations.recordings.models import Recording
from annotations.recordings.segments.edits import SegmentEdit, cut, fill_in, join
from annotations.recordings.segments.starts import Start
from tests.pages.archive import collection, tape
from tests.world import run_pipeline

EDIT = SegmentEdit(None)


def cite(world, **asked):
    reply = world.client().get(reverse("citation"), asked)
    assert reply.status_code == 200, reply.data
    return reply.data


def opened(world, citation):
    reply = world.client().get(citation["url"])
    return reply.get("Location", reply.status_code)


def test_a_citation_says_no_more_than_is_known_and_outlasts_a_join(world):
    tapes = collection("Strait tapes", credit="A. Listener", licence="CC BY 4.0")
    side = tape(world, "12A.wav", tapes, tape="12", side="A", year=1987)
    Recording.objects.update(sha256="9f86d081" * 8)
    cut(side, 870, EDIT)
    assert "Sound at 0:10.0. Date unknown." in cite(world, recording=side.pk, at_s=10)["text"]
    fill_in(side, 0, EDIT, start=Start.parse("1987-08-12T14:05"), speed=1.1)
    fill_in(side, 870, EDIT, start=Start.parse("1987-09"), stations=("Parson Island",))
    assert cite(world, recording=side.pk, at_s=100)["date"] == "12 Aug 1987, 14:06:50 UTC"
    segment = cite(world, recording=side.pk, at_s=900, segment=True)
    assert segment["text"] == (
        "A. Listener. Strait tapes, tape 12 of 1987, side A, file 12A.wav. Part at 14:30.0–1:00:00.0. "
        f"Parson Island, Sep 1987. Licence: CC BY 4.0. http://testserver/at/{side.pk}-9f86d081/870-3600/"
    )
    join(side, 870, EDIT)
    assert opened(world, segment) == f"/recordings/{side.pk}/?start=870.0&end=3600.0&channel=1"


def test_a_calls_address_follows_a_join_and_then_falls_back_to_its_sound(world):
    cited, other = world.draw(start_s=1, end_s=1.5), world.draw(start_s=1.6, end_s=2, by=world.user(Level.EXPERT))
    citation, sound = cite(world, call=cited.uuid), f"/recordings/{world.recording.pk}/?start=1.0&end=1.5&channel=1"
    assert opened(world, citation) == cited.get_absolute_url()
    regroup(cited, cited.version, other, Edit(world.user(Level.EXPERT)))
    world.change(cited, deleted=True)
    assert opened(world, citation) == other.get_absolute_url()
    set_blinded(world.recording, lambda: True)
    assert opened(world, citation) == sound
    set_blinded(world.recording, lambda: False)
    world.change(other, deleted=True)
    assert opened(world, citation) == sound


def test_an_encounters_address_opens_the_one_that_now_holds_its_first_call(world):
    side = tape(world, start=datetime(1987, 8, 12, tzinfo=UTC))
    name_stations(side, ["North"])
    for at_s in (10, 1500):
        world.draw(side, start_s=at_s, end_s=at_s + 1, label=world.label())
    run_pipeline()
    early, late = (cite(world, encounter=each.pk) for each in Encounter.objects.present().order_by("starts_at"))
    assert "Encounter from 25:00.0. North, 12 Aug 1987, 00:25:00 UTC." in late["text"]
    assert opened(world, early) != opened(world, late)
    between = world.draw(side, start_s=750, end_s=751, label=world.label())
    run_pipeline()
    assert opened(world, early) == opened(world, late) == Encounter.objects.present().get().get_absolute_url()
    merged = cite(world, encounter=Encounter.objects.present().get().pk)
    world.change(between, deleted=True)
    run_pipeline()
    parted = [each.get_absolute_url() for each in Encounter.objects.present().order_by("starts_at")]
    assert [opened(world, each) for each in (merged, early, late)] == [parted[0], *parted]


def test_an_address_finds_the_same_file_added_again(world):
    first = tape(world)
    citation = cite(world, recording=first.pk, at_s=5)
    world.set_deleted(first)
    assert opened(world, citation) == 404
    again = tape(world, collection=collection("Again"))
    Recording.objects.update(sha256=first.sha256)
    assert opened(world, citation).startswith(again.get_absolute_url())
    Recording.objects.update(sha256="f" * 64, deleted=False)
    assert opened(world, citation) == 404
