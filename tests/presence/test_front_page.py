"""What the front page says of the whales, and when it says nothing."""

from urllib.parse import parse_qs, urlsplit

from django.db import transaction

from annotations.calls.saving.blinding import set_blinded
from annotations.people.models import Level
from annotations.vocabulary.models import Pod
from tests.pages.archive import collection, words


def detect(lab, minute, starts, **fields):
    file = lab.file(minute, **fields)
    for start_s in starts:
        lab.propose(file, start_s)
    return file


def test_only_an_experts_word_makes_orcas_heard_and_a_stray_detection_is_no_news(lab):
    detect(lab, 0, [10, 20])
    assert "Listen to killer whales" in words(lab.get("/"))
    assert "heard at" not in words(lab.get("/"))
    lab.verify(lab.file(60, station="Bush Point"), 10, "S01")
    assert "Orcas were last heard at Bush Point 14 Jul 2021, 01:00 UTC" in words(lab.get("/"))
    detect(lab, 120, [10, 20, 30])
    page = words(lab.get("/"))
    assert "Orcas may have been heard at Lime Kiln 14 Jul 2021, 02:00 UTC" in page
    assert "No expert has confirmed it yet. The last confirmed encounter was at Bush Point" in page


def test_they_were_last_heard_where_an_encounter_ended_last(lab):
    for minute in range(0, 120, 15):
        lab.verify(lab.file(minute), 10, "S01")
    lab.verify(lab.file(30, station="Bush Point"), 10, "S01")
    assert "Orcas were last heard at Lime Kiln" in words(lab.get("/"))


def test_a_volunteers_label_introduces_no_pod(lab):
    lab.world.draw(lab.file(0), label=lab.label("S01"))
    assert lab.get("/").context["pods"] == []


def test_one_tap_plays_the_richest_stretch_of_a_confirmed_encounter(lab):
    file = detect(lab, 0, [10, 100, 104, 108, 200])
    lab.verify(file, 112, "S01")
    detect(lab, 120, range(10, 100, 5))
    sound = urlsplit(lab.get("/").context["call"].sound_url)
    assert f"/{file.pk}/" in sound.path
    assert [float(parse_qs(sound.query)[edge][0]) for edge in ("start", "end")] == [99.6, 113.4]


def test_an_earlier_encounter_is_played_only_if_it_is_recent_and_is_then_said_to_be_earlier(lab):
    lab.verify(lab.file(0), 10, "S01")
    detect(lab, 24 * 60, [10, 20, 30])
    page = lab.get("/")
    assert (page.context["highlight"].calls, "was an earlier one" in page.text) == (1, True)
    assert f'href="{page.context["latest"].get_absolute_url()}">Hear the latest encounter' in page.text
    detect(lab, 60 * 24 * 60, [10, 20, 30, 40])
    page = lab.get("/")
    assert (page.context["highlight"].calls, "was an earlier one" in page.text) == (4, False)


def test_private_blind_and_simulated_sound_is_no_news_beside_real_sound(lab):
    lab.verify(lab.file(0, station="Open"), 10, "S01")
    lab.verify(lab.file(60, station="Secret", collection=collection("Navy", private=True)), 10, "S01")
    lab.verify(lab.file(120, station="Made up", collection=collection("Sample", simulated=True)), 10, "S01")
    blind = lab.file(180, station="Blind")
    lab.verify(blind, 10, "S01")
    assert "last heard at Blind" in words(lab.get("/"))
    with transaction.atomic():
        set_blinded(blind, lambda: True)
    page = words(lab.get("/"))
    assert "last heard at Open" in page
    assert not any(name in page for name in ("Secret", "Made up", "Blind"))
    assert "last heard at Secret" in words(lab.get("/whales/", Level.ADMIN))


def test_pods_are_introduced_by_their_own_calls_until_the_lab_describes_some(lab):
    file = lab.file(0)
    for start_s, name in enumerate(("S10", "S01", "S16", "S19")):
        lab.verify(file, 10 * start_s, name)
    page = words(lab.get("/"))
    assert all(
        said in page for said in ("only J makes the call S01", "the call S16 with L", "only L makes the call S19")
    )
    Pod.objects.filter(name="K").update(description="The <b>smallest</b> pod.")
    page = lab.get("/")
    assert [pod.name for pod in page.context["pods"]] == ["K"]
    assert "The &lt;b&gt;smallest&lt;/b&gt; pod." in page.text
