import csv
import io
from collections import Counter
from datetime import UTC, datetime

import numpy as np
import pytest
from scipy.stats import binomtest
from statsmodels.stats.inter_rater import cohens_kappa

from analysis.agreement import cohen_kappa, wilson_interval
from annotations.campaigns.models import Assignment
from annotations.people.models import Level
from annotations.recordings.curation.corrections import name_stations
from annotations.review.figures.agreement import Share, with_experts
from tests.campaigns.conftest import settle
from tests.pages.archive import tape, words
from tests.world import run_pipeline


def finish_next(world, campaign, name):
    client = world.client(Level.ANNOTATOR, name)
    page = client.get(f"/campaigns/{campaign.pk}/next/", follow=True)
    terms = page.context["data"]["campaign"]
    for _ in range(2):
        client.post(f"/assignments/{terms['assignment']}/done/", format="multipart")
    return words(page)


def test_a_stratified_sample_is_shared_out_evenly_and_each_person_goes_through_their_own(world, start):
    for month, count in ((6, 9), (7, 1), (8, 2)):
        for day in range(count):
            tape(world, start=datetime(2021, month, 1 + day, tzinfo=UTC), duration_s=600)
    campaign = start("ada", "ben", "cyd", minutes=2, count=12, strata="month", readers=2, overlap=50, last="2021-08-01")
    pieces = list(campaign.pieces.all())
    assert Counter(piece.recording.starts_at.month for piece in pieces) == {6: 4, 7: 4, 8: 4}
    assert {piece.end_s - piece.start_s for piece in pieces} == {120}
    teams = Counter(" ".join(sorted(each.person.username for each in piece.assignments.all())) for piece in pieces)
    assert (
        sum(count for team, count in teams.items() if " " in team),
        {"ada ben", "ada cyd", "ben cyd"} <= set(teams),
    ) == (6, True)
    assert Counter(Assignment.objects.values_list("person__username", flat=True)) == {"ada": 6, "ben": 6, "cyd": 6}

    assert ["1 of 6" in finish_next(world, campaign, "ada"), "2 of 6" in finish_next(world, campaign, "ada")] == [
        True
    ] * 2
    assert "Next, 3 of 6" in words(world.client(Level.ANNOTATOR, "ada").get("/campaigns/"))
    assert world.client(Level.ANNOTATOR, "dee").get(campaign.get_absolute_url()).status_code == 404
    moving = {
        "giver": world.user(Level.ANNOTATOR, "ada").pk,
        "taker": world.user(Level.ANNOTATOR, "dee").pk,
        "keeps": 1,
    }
    for _ in range(2):
        world.client(Level.EXPERT).post(f"/campaigns/{campaign.pk}/reassign/", moving, format="multipart")
    world.user(Level.ANNOTATOR, "ben").set_level(Level.ACCOUNT)
    progress = words(world.client(Level.EXPERT).get(campaign.get_absolute_url()))
    assert all(row in progress for row in ("ada 2 of 3", "dee 0 of 3", "ben Has lost the right"))


def test_one_who_misses_half_the_calls_does_not_agree_and_each_dispute_is_one_verdict(world, start, open_it):
    recording, expert = tape(world, duration_s=60), world.client(Level.EXPERT)
    campaign = start("ada", "ben")
    said = {
        "ada": ["N4", "N9", "N4", "N9", "N4", "N9", "N4", "N9", None],
        "ben": ["N4", "N9", "N4", "N4", *[None] * 4, "N4"],
    }
    for name, labels in said.items():
        for place, label in enumerate(labels):
            if label:
                world.draw(
                    recording,
                    world.user(Level.ANNOTATOR, name),
                    start_s=3 * place,
                    end_s=3 * place + 1,
                    label=world.label(label),
                )
        finish_next(world, campaign, name)
    assert expert.get(f"/campaigns/{campaign.pk}/agreement/").status_code == 400
    open_it(campaign)

    disputes = expert.get("/api/review/queue/", {"campaign": campaign.pk, "disputed": True}).json()["results"]
    assert sorted(each["annotation"]["start_s"] for each in disputes) == [9, 12, 15, 18, 21, 24]
    for box in (each["annotation"] for each in disputes):
        verdict = {"status": "rejected"} if box["start_s"] == 24 else {"status": "verified"}
        verdict |= {"label": world.label("N4").pk} if box["start_s"] == 9 else {}
        assert expert.patch(f"/api/annotations/{box['id']}/", {"version": box["version"], **verdict}).status_code == 200
    settle()
    table = expert.get(f"/campaigns/{campaign.pk}/agreement.csv").getvalue().decode("utf-8-sig")
    pair, ada, ben = csv.DictReader(io.StringIO(table))
    assert [pair[name] for name in ("both_found", "only_person", "only_other", "precision", "recall")] == [
        "4",
        "4",
        "1",
        "0.5",
        "0.8",
    ]
    assert float(pair["kappa"]) < 0.2 < float(pair["naming_kappa"]) == 0.5
    assert [(row["precision"], row["recall"]) for row in (ada, ben)] == [("1.0", "1.0"), ("0.8", "0.5")]
    assert "N9 for N4: 1" in words(expert.get(f"/campaigns/{campaign.pk}/agreement/"))


@pytest.mark.parametrize("blind", ["on", ""])
def test_labels_count_against_a_verdict_that_is_older_than_the_campaign(world, start, open_it, blind):
    recording, bounds = tape(world, duration_s=60), {"start_s": 1, "end_s": 2}
    world.draw(recording, world.user(Level.EXPERT), **bounds, label=world.label("N4"), status="verified")
    campaign = start("ada", "ben", blind=blind)
    for name, label in (("ada", "N4"), ("ben", "N9")):
        person = world.user(Level.ANNOTATOR, name)
        box = world.change(world.draw(recording, person, **bounds), person, label=world.label(label))
        finish_next(world, campaign, name)
    open_it(campaign)
    box.refresh_from_db()
    world.change(box, person, label=world.label("N4"))
    table = world.client(Level.EXPERT).get(f"/campaigns/{campaign.pk}/confusions.csv").getvalue().decode("utf-8-sig")
    assert table.splitlines()[1:] == ["ada,ben,N4,N9,1", "ada,the verdicts,N4,N4,1", "ben,the verdicts,N9,N4,1"]
    run_pipeline()
    records = with_experts(world.user(Level.EXPERT)).by_person
    shares = [records[world.user(Level.ANNOTATOR, name).pk].unaided for name in ("ada", "ben")]
    assert shares == ([Share(1, 1), Share(0, 1)] if blind else [Share(), Share()])


@pytest.mark.parametrize("seed", range(3))
def test_the_arithmetic_agrees_with_statsmodels_and_scipy(seed):
    table = np.random.default_rng(seed).integers(0, 9, (4, 4)) + 15 * np.eye(4, dtype=int)
    theirs = cohens_kappa(table)
    assert cohen_kappa(dict(np.ndenumerate(table))) == pytest.approx(
        (theirs.kappa, theirs.kappa_low, theirs.kappa_upp), abs=1e-4
    )
    interval = binomtest(table[0, 0], table[0].sum()).proportion_ci(method="wilson")
    assert wilson_interval(table[0, 0], table[0].sum()) == pytest.approx(tuple(interval), abs=1e-4)


def test_the_queue_is_filtered_by_collection_station_date_and_score(world):
    world.collection.time_zone = "America/Vancouver"
    world.collection.save()
    early, late = (tape(world, start=datetime(2021, 7, day, 3, tzinfo=UTC), channels=2) for day in (1, 2))
    name_stations(early, ["North", "South"])
    for recording, start_s, channel, score in ((early, 1, 1, 0.6), (early, 5, 2, 0.9), (late, 9, 1, 0.8)):
        world.propose(recording, start_s=start_s, end_s=start_s + 1, channel=channel, score=score)
    settle()

    def queued(**query):
        found = world.client(Level.EXPERT).get("/api/review/queue/", query).json()["results"]
        return sorted(each["proposal"]["start_s"] for each in found)

    assert (queued(collection=world.collection.pk), queued(collection=world.collection.pk + 1)) == ([1, 5, 9], [])
    assert queued(station=early.stations.get(channel=2).station_id) == [5]
    assert (queued(first="2021-07-01"), queued(last="2021-06-30")) == ([9], [1, 5])
    assert queued(least_score=0.7, most_score=0.85) == [9]


@pytest.fixture
def opened(world, start, open_it):
    """They name the call at 1 s differently. Only Ada found that at 5 s. At 9 s their boxes do not fit."""
    recording, campaign, boxes = tape(world, duration_s=60), start("ada", "ben"), {}
    for name, label, starts in (("ada", "N4", (1, 5, 9)), ("ben", "N9", (1, 9.8))):
        for start_s in starts:
            place = {"start_s": start_s, "end_s": start_s + 1, "label": world.label(label)}
            boxes[name, start_s] = world.draw(recording, world.user(Level.ANNOTATOR, name), **place)
        finish_next(world, campaign, name)
    open_it(campaign)
    return campaign, boxes


def confusions(world, campaign):
    table = world.client(Level.EXPERT).get(f"/campaigns/{campaign.pk}/confusions.csv").getvalue().decode("utf-8-sig")
    return sorted(table.splitlines()[1:])


def test_nothing_that_people_do_after_a_blind_opening_moves_their_agreement(world, opened):
    (campaign, boxes), ada, ben = opened, *(world.user(Level.ANNOTATOR, name) for name in ("ada", "ben"))
    before = confusions(world, campaign)
    assert before == ["ada,ben,(no box),N9,1", "ada,ben,N4,(no box),2", "ada,ben,N4,N9,1"]
    world.change(boxes["ben", 1], ben, label=world.label("N4"))
    copied = world.draw(boxes["ada", 5].recording, ben, start_s=5, end_s=6, label=world.label("N4"))
    world.change(boxes["ben", 9.8], ben, start_s=9, end_s=10)
    world.change(boxes["ada", 5], ada, deleted=True)
    undone = f"/assignments/{ben.assignments.get().pk}/done/"
    assert world.client(Level.ANNOTATOR, "ben").post(undone, {"undo": ""}, format="multipart").status_code == 400
    assert confusions(world, campaign) == before

    world.change(copied, status="verified")
    world.draw(copied.recording, world.user(Level.EXPERT), start_s=20, end_s=21, label=copied.label, status="verified")
    against_verdicts = ["ada,the verdicts,(no box),N4,1", "ada,the verdicts,N4,N4,1", "ben,the verdicts,(no box),N4,2"]
    assert confusions(world, campaign) == before + against_verdicts


def test_the_queue_says_who_missed_a_call_and_a_join_mends_a_false_miss(world, opened):
    (campaign, boxes), expert = opened, world.client(Level.EXPERT)

    def item(name, start_s):
        (found,) = expert.get("/api/review/queue/", {"call": boxes[name, start_s].uuid}).json()["results"]
        return found["overlapping"], [each["text"] for each in found["reasons"] if each["kind"] == "missed"]

    assert (item("ada", 1), item("ada", 5)) == (([], []), ([], ["Missed in a campaign by ben"]))
    (other,), missed = item("ada", 9)
    assert (other["author"], other["start_s"], missed) == ("ben", 9.8, ["Missed in a campaign by ben"])
    expert.post(f"/api/annotations/{other['id']}/regroup/", {"version": other["version"], "into": boxes["ada", 9].uuid})
    settle()
    assert item("ada", 9) == ([], [])
    assert confusions(world, campaign) == ["ada,ben,N4,(no box),1", "ada,ben,N4,N9,2"]
