import csv
import io
import re
from datetime import timedelta

import pytest
from allauth.account.models import EmailAddress
from django.core import mail
from django.utils import timezone
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from annotations.calls.models import Call, ChangeCounter
from annotations.jobs.models import Job
from annotations.jobs.running import run_job
from annotations.people.models import Level
from annotations.presence.encounters.assembly import Listening, assemble
from annotations.presence.encounters.subscriptions import announce, request_due_announcement
from annotations.presence.hours.counts import count_all
from annotations.presence.hours.places import places_in
from annotations.presence.models import Bout, Encounter
from annotations.recordings.changes import rebuild_derived
from annotations.recordings.curation.corrections import name_stations, shift_clock
from annotations.recordings.curation.moves import move_recording
from annotations.recordings.models import Collection, Recording
from annotations.vocabulary.models import Label
from tests.pages.archive import collection, words
from tests.presence.conftest import DAY
from tests.world import run_waiting_jobs


def stored(lab):
    lab.settle()
    return list(Encounter.objects.present().order_by("starts_at"))


def curate(lab, encounter, name=None, form=None, **changes):
    """As the page's form sends it."""
    form = form or lab.get(encounter.get_absolute_url(), Level.EXPERT).context["form"].initial
    client = lab.world.client(Level.EXPERT, name)
    return client.post(f"/encounters/{encounter.pk}/curate/", {**form, **changes}, format="multipart")


@pytest.fixture
def visit(lab):
    """Calls at 0:50 and 1:02 across two files, and after a silence at 1:25."""
    files = [lab.file(50, 10), lab.file(60, 30)]
    for start_s, name in enumerate(["S01", "S03", "S04", "S01", "S10", "S19", "S03"]):
        lab.propose(files[0], 3 * start_s, name)
    lab.verify(files[1], 120, "S04")
    lab.propose(files[1], 1500, "S10")
    return files


def test_calls_without_a_long_silence_are_one_encounter_with_its_likeliest_pods(lab, visit, command):
    first, _ = command("encounters", "--json")[1]
    assert (first["start"], first["end"], first["calls"]) == ("2021-07-14T00:50:00Z", "2021-07-14T01:02:01Z", 8)
    assert first["types"] == {"S01": 2, "S03": 2, "S04": 2, "S10": 1, "S19": 1}
    assert (first["pods"][0]["pod"], first["pods"][0]["probability"] > 0.9 > first["pods"][1]["probability"]) == (
        "J",
        True,
    )
    assert [len(command("encounters", "--json", "--gap", gap)[1]) for gap in (5, 30)] == [3, 1]

    assert [each.calls for each in stored(lab)] == [8, 1]
    told, untold = (words(lab.get(each.get_absolute_url())) for each in stored(lab))
    assert "6 calls of types that only J uses (5 typed by the machine)" in told
    assert "The calls point to J." in told
    assert "The calls cannot tell" in untold
    assert "Possible orcas at Lime Kiln" in untold
    assert [each.calls for each, _ in lab.get("/encounters/", pod="J", first="2021-07-14").context["rows"]] == [8]
    assert lab.get(f"{stored(lab)[0].get_absolute_url()}types.svg").content.count(b"S03 (2)") == 1


def test_two_pods_together_are_both_named_and_wrong_types_add_none(lab, command):
    together, alone = lab.file(0), lab.file(120, 30)
    for start_s, name in enumerate(["S01", "S03", "S04", "S16", "S19", "S22"] * 4):
        lab.propose(together, 3 * start_s, name)
    for start_s, name in enumerate((["S01", "S03", "S04"] * 5 + ["S16", "S19", "S22"]) * 4):
        lab.propose(alone, 3 * start_s, name)
    assert [sorted(each.likely_pods.split()) for each in stored(lab)] == [["J", "L"], ["J"]]


def test_an_encounter_keeps_its_address_while_it_grows_and_takes_in_another(lab, world, visit):
    first, second = stored(lab)
    bridge = lab.propose(visit[1], 800)
    assert [(each.pk, each.calls) for each in stored(lab)] == [(first.pk, 10)]
    assert world.client().get(second.get_absolute_url())["Location"] == first.get_absolute_url()
    world.client(Level.ANNOTATOR).post(f"/api/proposals/{bridge.uuid}/dismiss/")
    assert stored(lab) == [first, second]


def test_confirmed_pods_are_inherited_and_survive_new_files_and_a_corrected_clock(lab, world, visit, command):
    first, _ = stored(lab)
    own = lab.verify(visit[1], 60, "S16", pods=["K"])
    lab.verify(visit[1], 80, Label.objects.get(name="boat"))
    assert curate(lab, first, pods="j pod", ecotype="srkw", notes="Breaching").status_code == 302

    def picked(**query):
        return sorted(each["start_s"] for each in lab.get("/api/annotations/", **query).json()["results"])

    assert (picked(pod="J"), picked(pod="K"), picked(ecotype="southern resident")) == ([120], [60], [60, 120])
    lab.verify(lab.file(40, 10), 7, "S01")
    shift_clock(world.collection, timedelta(hours=7))
    kept, _ = stored(lab)
    assert (kept.pk, kept.starts_at.hour, kept.calls, kept.notes) == (first.pk, 7, 10, "Breaching")
    assert picked(pod="J") == [7, 120]
    assert len(lab.get("/calls/", pod="J").context["calls"]) == 2
    exported = lab.get("/api/exports/csv/", Level.ACCOUNT, ecotype="Southern Resident").getvalue().decode("utf-8-sig")
    found = {row["start_s"]: (row["pods"], row["call_ecotype"]) for row in csv.DictReader(io.StringIO(exported))}
    assert found == {
        "7.0": ("J", "Southern Resident"),
        "60.0": (own.pod_names[0], "Southern Resident"),
        "120.0": ("J", "Southern Resident"),
    }
    assert command("encounters", "--json")[1][0]["pods"] == [{"pod": "J", "probability": 1}]
    hours = lab.get("/presence/", of="pod:J").context["choice"].series.hours
    assert [(here.calls, here.state) for _, here in sorted(hours.items())] == [(8, "confirmed"), (1, "confirmed")]


def test_corrected_bounds_part_and_join_encounters_and_stay(lab, visit):
    first, second = stored(lab)
    curate(lab, first, end="2021-07-14T00:50:10")
    lab.propose(visit[0], 30)
    assert [each.calls for each in stored(lab)] == [4, 5, 1]
    curate(lab, second, pods="L")
    assert "another encounter" in words(curate(lab, first, end="2021-07-14T01:40"))
    assert "before it starts" in words(curate(lab, first, end="2021-07-14T00:40"))
    curate(lab, second, start="2021-07-14T01:00")
    assert [(each.calls, each.pods) for each in stored(lab)] == [(4, ""), (4, ""), (2, "L")]
    curate(lab, first, release="on")
    assert [each.calls for each in stored(lab)] == [8, 2]


def test_the_second_of_two_experts_is_told_and_a_form_sent_twice_is_saved_once(lab, visit):
    first, _ = stored(lab)
    opened = lab.get(first.get_absolute_url(), Level.EXPERT).context["form"].initial
    assert [curate(lab, first, form=opened, pods="J").status_code for _ in range(2)] == [302, 302]
    refused = curate(lab, first, "rival", opened, notes="Two calves")
    assert "expert has changed this encounter" in words(refused)
    assert (stored(lab)[0].version, stored(lab)[0].notes) == (1, "")
    curate(lab, first, "rival", refused.context["form"].data.dict())
    assert stored(lab)[0].notes == "Two calves"


def test_notes_go_with_their_recording_into_a_private_collection(lab, world, visit):
    first, _ = stored(lab)
    curate(lab, first, notes="Near the range")
    move_recording(visit[0].pk, world.collection, collection("Navy", private=True))
    assert world.client().get(first.get_absolute_url()).status_code == 404
    assert "Near the range" not in lab.get("/encounters.csv").getvalue().decode()
    assert "Near the range" in lab.get(first.get_absolute_url(), Level.ADMIN).text
    assert [each.calls for each in stored(lab)] == [7, 1, 1]


@settings(max_examples=4, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.integers(0, 35), min_size=4, max_size=9))
def test_encounters_kept_step_by_step_are_those_counted_afresh(lab, places):
    """Each place that comes again is dismissed. The examples build on each other."""
    file = lab.world.collection.recordings.first() or lab.file(0, 240)
    for place in places:
        if known := Call.objects.proposed().filter(start_s=400 * place).first():
            lab.world.client(Level.ANNOTATOR).post(f"/api/proposals/{known.lead_id}/dismiss/")
        else:
            lab.propose(file, 400 * place)
        lab.settle()
    (place,) = places_in(Collection.objects.all())
    (counted,) = count_all(place, 900, [])
    afresh = assemble(counted.bouts, [], Listening(counted.hours), 900)
    assert [(*each.span, each.calls) for each in stored(lab)] == [
        (x.start, x.end, x.fill(Encounter()).calls) for x in afresh
    ]


def test_mail_and_feeds_tell_each_person_only_the_news_that_they_may_see(lab, world, settings):
    settings.HAS_MAIL, hidden = True, collection("Navy", private=True)
    for name in ("member", "outsider", "unconfirmed"):
        user = world.user(Level.ACCOUNT, name)
        EmailAddress.objects.create(user=user, email=user.email, verified=name != "unconfirmed")
        world.client(Level.ACCOUNT, name).post("/encounters/subscribe/", format="multipart")
    hidden.members.add(member := world.user(Level.ACCOUNT, "member"))
    yesterday = (timezone.now() - DAY).total_seconds() // 60 - 24 * 60
    lab.propose(lab.file(0, station="Old tapes"), 5)
    lab.settle()
    lab.propose(lab.file(yesterday, collection=hidden, station="Range"), 5)
    lab.settle()
    lab.propose(lab.file(yesterday + 60), 5)
    lab.settle()
    run_waiting_jobs(task="orchive.send_mail")
    assert [(each.to, "Possible orcas at Range" in each.subject) for each in mail.outbox] == [([member.email], True)]
    Encounter.objects.exclude(announced_at=None).update(announced_at=member.date_joined - timedelta(hours=1))
    for _ in range(2):
        announce()
    run_waiting_jobs(task="orchive.send_mail")
    assert [each.body.count("Lime Kiln") for each in mail.outbox] == [0, 1, 1]

    own = re.search(r"key=([\w-]+)", world.client(Level.ACCOUNT, "member").get("/encounters/subscribe/").text)[1]
    assert [lab.get("/encounters/feed/", **query).text.count("<entry>") for query in ({}, {"key": own})] == [1, 2]
    member.set_password("another long phrase")
    member.save()
    assert world.client().get("/encounters/feed/", {"key": own}).status_code == 403


def test_a_subscriber_to_confirmed_encounters_hears_of_each_once_when_it_is_confirmed(lab, world, settings):
    def mailed():
        lab.settle()
        request_due_announcement()
        for task in ("presence.announce", "orchive.send_mail"):
            run_waiting_jobs(task=task)
        return [(each.to[0].partition("@")[0], each.subject.split()[1]) for each in mail.outbox]

    settings.HAS_MAIL = True
    for when in ("found", "confirmed"):
        user = world.user(Level.ACCOUNT, when)
        EmailAddress.objects.create(user=user, email=user.email, verified=True)
        world.client(Level.ACCOUNT, when).post("/encounters/subscribe/", {"when": when}, format="multipart")
    lab.verify(lab.file(0, station="Old tapes"), 5, "S01")
    lab.propose(file := lab.file((timezone.now() - DAY).total_seconds() // 60 - 60), 5)
    assert mailed() == [("found", "Possible")]
    box = lab.verify(file, 20, "S01")
    assert mailed() == [("found", "Possible"), ("confirmed", "Orcas")]
    Encounter.objects.update(confirmation_announced_at=DAY)
    for status in ("unverified", "verified"):
        world.change(box, status=status)
        assert len(mailed()) == 2


def test_an_expert_cannot_make_an_encounter_vanish_from_a_blind_campaign(lab, visit):
    first, _ = stored(lab)
    ChangeCounter.objects.filter(recording=visit[1]).update(blinded=True)
    assert "blind campaign" in curate(lab, first, pods="J").text
    assert lab.get(first.get_absolute_url()).context["encounter"].pods == ""


def test_an_encounter_keeps_its_address_through_a_restore_whatever_order_its_files_came_in(lab):
    for hour in (0, 2, 1):
        file = lab.file(60 * hour, 60)
        for minute in range(50 if hour == 0 else 0, 60, 10):
            lab.propose(file, 60 * minute)
    (before,), rows = stored(lab), Encounter.objects.count()
    Bout.objects.all().delete()
    rebuild_derived(Recording.objects.all())
    jobs = Job.objects.filter(task__in=["calls.catch_up", "presence.refresh"])
    while job := jobs.in_turn().first():
        run_job(job.pk)
    assert (stored(lab), Encounter.objects.count()) == ([before], rows)


@pytest.mark.parametrize(
    ("minutes", "with_calls", "calls"),
    [
        ((0, 30, 60, 90), (0, 30, 60, 90), [4]),
        ((0, 30, 60), (0, 60), [2]),
        ((0, 30, 60, 90, 120), (0, 120), [1, 1]),
        ((0, 70), (0, 70), [1, 1]),
    ],
    ids=["every file", "a quiet file between", "fifteen minutes of quiet sound", "a pause of over an hour"],
)
def test_a_duty_cycles_pauses_are_not_silence(lab, command, minutes, with_calls, calls):
    for minute in reversed(minutes):
        file = lab.file(minute)
        if minute in with_calls:
            lab.propose(file, 10)
        lab.settle()
    rows = command("encounters", "--json")[1]
    assert [(each.pk, each.calls) for each in stored(lab)] == [(row["id"], row["calls"]) for row in rows]
    assert [row["calls"] for row in rows] == calls


@pytest.mark.parametrize("hours", [7, 1, -1, -30])
def test_encounters_keep_their_addresses_when_their_clock_or_station_is_corrected(lab, world, hours):
    long, short = lab.file(30, 120), lab.file(240, 30)
    for minute in range(0, 120, 10):
        lab.propose(long, 60 * minute)
    lab.propose(short, 5)
    before = [(each.pk, each.calls, each.starts_at + timedelta(hours=hours)) for each in stored(lab)]
    shift_clock(world.collection, timedelta(hours=hours))
    assert [(each.pk, each.calls, each.starts_at) for each in stored(lab)] == before
    name_stations(long, ["Sheringham"])
    assert [(each.pk, each.station.name) for each in stored(lab)] == [
        (before[0][0], "Sheringham"),
        (before[1][0], "Lime Kiln"),
    ]
    assert Encounter.objects.count() == 2


def test_an_encounter_that_is_moved_into_a_private_collection_leaves_nothing_at_its_address(lab, world):
    lab.propose(file := lab.file(0), 10)
    (encounter,) = stored(lab)
    move_recording(file.pk, world.collection, collection("Navy", private=True))
    for _ in ("before the workers", "after them"):
        for address in (encounter.get_absolute_url(), f"{encounter.get_absolute_url()}types.svg"):
            assert world.client().get(address).status_code == 404
        lab.settle()
    assert lab.get(encounter.get_absolute_url(), Level.ADMIN).context["encounter"].calls == 1


def test_the_lists_find_a_pod_that_an_expert_confirmed_at_either_station_of_a_file(lab):
    file = lab.file(0, channels=2, station=["East", "West"])
    for channel in (1, 2):
        lab.verify(file, 10, "S10", channel=channel)
    (west,) = [each for each in stored(lab) if each.station.name == "West"]
    curate(lab, west, pods="K")
    assert [list(lab.get("/recordings/", pod=pod).context["recordings"]) for pod in "KL"] == [[file], []]
    assert [len(lab.get("/calls/", pod=pod).context["calls"]) for pod in "KL"] == [1, 0]
