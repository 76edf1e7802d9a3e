import csv
import io
from xml.etree import ElementTree

import numpy as np
import pytest

from annotations.matching.models import Correction
from annotations.people.models import Level
from annotations.recordings.models import Collection, Recording
from annotations.studies.contour_tables import read_contours
from annotations.studies.models import Study
from annotations.vocabulary.models import Label, Pod

RISE, FALL, LEVEL = (600, 1100), (1900, 1500), (350, 360)
SPELLINGS = {"=N1": (RISE, FALL), "<N2>": (RISE, LEVEL)}


def checked_call(world, label, shapes, rng, **fields):
    """A verified call whose contour a person has drawn and cut at 1.4 s."""
    call = world.draw(by=world.user(Level.EXPERT), label=label, status="verified", **fields)
    hz = np.concatenate([np.linspace(*shape, 30) * rng.normal(1, 0.02) for shape in shapes])
    low = [[round(1.1 + frame / 100, 2), round(value, 1)] for frame, value in enumerate(hz.tolist())]
    author = world.user(Level.EXPERT)
    Correction.objects.create(box=call, number=1, channel=1, low=low, cuts={"low": [1.4]}, author=author)
    return call


@pytest.fixture
def calls(world):
    rng = np.random.default_rng(1)
    made = [checked_call(world, world.label(name), SPELLINGS[name], rng) for name in [*SPELLINGS] * 8]
    checked_call(world, Label.objects.get(name="variable call"), (RISE, RISE), rng)
    world.draw(by=world.user(Level.EXPERT), label=world.label("=N1"), status="verified")
    return made


def start(world, **choices):
    form = {"catalog": world.catalog.pk, "collections": [world.collection.pk], "only_checked": True}
    form |= {"min_exemplars": 4, "splits": 3, "seed": 7, **choices}
    return world.client(Level.EXPERT).post("/studies/", form, format="multipart")


def test_a_study_shows_and_downloads_the_papers_outputs(world, work, calls, tmp_path):
    url, public = start(world, variable_calls=True)["Location"], world.client()
    work()
    page = public.get(url).text
    assert all(name in page for name in ("Figure 4", "Figure 5: ", "Figure 6", "Table 1: ", "Table 2"))
    assert "1 call</a>: a contour that nobody has checked" in page
    assert "<N2>" not in page

    figure = ElementTree.fromstring(public.get(f"{url}figure-6.svg").content)
    links = {link.get("{http://www.w3.org/1999/xlink}href") for link in figure.findall(".//{*}a")}
    assert links == {f"http://testserver{call.get_absolute_url()}" for call in calls}

    def download(name):
        return b"".join(public.get(f"{url}{name}.csv").streaming_content)

    assert public.get(f"{url}figure-4.png").content.startswith(b"\x89PNG")
    assert download("figure-6").decode("utf-8-sig").startswith("panel,mark,name,time (s),frequency (kHz)")
    spelled = {row[0]: row[2].split() for row in csv.reader(io.StringIO(download("spellings").decode("utf-8-sig")))}
    assert spelled["'=N1"][0] == spelled["<N2>"][0]
    assert spelled["'=N1"][1] != spelled["<N2>"][1]
    subunits = csv.DictReader(io.StringIO(download("subunits").decode("utf-8-sig")))
    assert {row["start_s"] for row in subunits} == {"1.1", "1.4"}
    (table := tmp_path / "contours.csv").write_bytes(download("contours"))
    assert {call.key for call in read_contours(table)} == {str(call.uuid) for call in calls}


def test_running_again_gives_the_same_result_whatever_has_become_of_the_calls(world, work, calls):
    url, expert = start(world)["Location"], world.client(Level.EXPERT)
    work()
    Correction.objects.update(low=[])
    world.change(calls[0], deleted=True)
    again = expert.post(f"{url}again/")["Location"]
    work()
    assert again != url
    assert "its result is identical" in expert.get(again).text


def test_the_second_opinion_comes_only_when_asked_and_from_a_visible_study(world, work, calls):
    start(world)
    work()
    elsewhere = world.add_recording(collection=Collection.objects.create(name="Open water"))
    call = checked_call(world, world.label("=N1"), SPELLINGS["<N2>"], np.random.default_rng(2), recording=elsewhere)

    def opinion(query="?opinion=true"):
        return world.client().get(f"/api/annotations/{call.uuid}/contour/{query}").json()["opinion"]

    assert (opinion()["label"], opinion()["learned_from"]) == ("<N2>", False)
    assert opinion("") is None
    world.collection.private = True
    world.collection.save()
    assert opinion() is None


def test_a_study_without_enough_calls_says_why(world, work, calls):
    assert "No verified call" in start(world, first_year=2001).text
    assert not Study.objects.exists()
    url = start(world, min_exemplars=9)["Location"]
    work(allow_failure=True)
    page = world.client().get(url).text
    assert "Too few exemplars" in page
    assert "nobody has checked: 1" in page


def test_the_form_offers_no_pod_that_only_a_hidden_collection_has(world):
    world.draw(pods=["A30"])
    world.label().pods.add(*Pod.objects.named(["J"]))

    def offered():
        return [pod.name for pod in world.client(Level.EXPERT).get("/studies/").context["form"].fields["pod"].queryset]

    assert offered() == ["A30", "J"]
    Collection.objects.update(private=True)
    assert offered() == ["J"]


def test_a_study_is_hidden_once_one_of_its_recordings_has_moved_out_of_sight(world, work, calls):
    url = start(world)["Location"]
    work()
    again = world.client(Level.EXPERT).post(f"{url}again/")["Location"]
    Recording.objects.update(collection=Collection.objects.create(name="Embargoed", private=True))
    assert [world.client().get(each).status_code for each in (url, f"{url}contours.csv", again)] == [404] * 3
    assert world.client(Level.ADMIN).get(url).status_code == 200


def test_a_study_holds_out_whole_local_days_unless_the_papers_splits_are_chosen(world, work):
    Collection.objects.filter(pk=world.collection.pk).update(time_zone="America/Vancouver")
    rng = np.random.default_rng(1)
    for moment in ("20200701T230000Z", "20200702T010000Z", "20200702T200000Z"):
        tape = world.add_recording(name=f"{moment}.wav")
        for name in [*SPELLINGS] * 2:
            checked_call(world, world.label(name), SPELLINGS[name], rng, recording=tape)
    by_days, by_calls = start(world)["Location"], start(world, hold_out="calls")["Location"]
    work()
    assert "whole days, of which there are 2." in world.client().get(by_days).text
    assert "single calls, as in the paper" in world.client().get(by_calls).text
    assert b",2020-07-01" in world.client().get(f"{by_days}contours.csv").getvalue()
