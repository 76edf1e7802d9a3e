import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from analysis.crowd.skill import Outcome
from annotations.calls.choices import Status
from annotations.game.models import Puzzle, PuzzleState, Round
from annotations.game.skill import skills
from annotations.jobs.models import Job
from annotations.people.models import Level
from annotations.recordings.curation.moves import move_recording
from annotations.recordings.models import Collection
from annotations.vocabulary.models import Label
from tests.game.arcade import shown
from tests.world import run_pipeline

KEEN = [Outcome.PICKED_IT] * 8 + [Outcome.REFUSED_BOTH] * 4


@pytest.fixture
def always_probe(monkeypatch):
    monkeypatch.setattr("annotations.game.deals.probe_share", lambda record: 1)


def test_a_round_offers_the_two_nearest_types_on_either_side_and_stores_them(arcade):
    for _ in range(8):
        arcade.puzzle()
    ada, lefts = arcade.player("ada"), set()
    while round_ := ada.deal():
        assert shown(round_) == {"N1", "N2"}
        assert (round_.left.label, round_.right.label) == (round_.left_type, round_.right_type)
        lefts.add(round_.left_type.name)
        ada.answer(round_, "left")
    assert lefts == {"N1", "N2"}
    assert Round.objects.count() == 8
    Job.objects.all().delete()
    assert ada.ask().json()["why_not"] == "nothing_to_label"


def test_after_neither_the_next_player_gets_the_next_candidates(arcade):
    arcade.puzzle()
    arcade.player("ada").hears("N3")
    assert shown(arcade.player("ben").deal()) == {"N3", "N4"}


def test_a_settled_call_is_retired_and_its_type_changes_no_label(arcade, world):
    call = world.draw(label=Label.objects.get(name="orca call"))
    puzzle = arcade.puzzle(call)
    assert arcade.player("ada", KEEN).hears("N2")["settled_as"] is None
    late, ben = arcade.player("late", KEEN), arcade.player("ben", KEEN)
    held = late.deal()
    assert ben.hears("N2")["settled_as"] == "N2"
    late.hears("N1", held)
    puzzle.refresh_from_db()
    call.refresh_from_db()
    assert (puzzle.state, puzzle.label.name) == (PuzzleState.SETTLED, "N2")
    assert (call.label.name, call.status, call.version) == ("orca call", Status.UNVERIFIED, 1)
    assert arcade.player("cy").deal() is None


def test_an_answer_that_is_sent_again_counts_once(arcade):
    puzzle, ada = arcade.puzzle(), arcade.player("ada")
    round_ = ada.deal()
    first = ada.answer(round_, "left").json()
    assert ada.answer(round_, "left").json() == ada.answer(round_, "right").json() == first
    puzzle.refresh_from_db()
    assert (puzzle.votes, first["player"]["score"]) == (1, first["points"])


def test_nobody_can_answer_anothers_round_or_give_an_unknown_answer(arcade):
    arcade.puzzle()
    ada = arcade.player("ada")
    round_ = ada.deal()
    assert arcade.player("ben").answer(round_, "left").status_code == 404
    assert ada.answer(round_, "both").status_code == 400


def test_asking_again_gives_the_same_two_rounds(arcade):
    for _ in range(4):
        arcade.puzzle()
    ada = arcade.player("ada")
    first = ada.deal()
    second = ada.deal(holding=first)
    assert (ada.deal(), ada.deal(holding=first), ada.deal(holding=second)) == (first, second, first)
    assert Round.objects.count() == 2


def test_begun_calls_come_first_unless_somebody_holds_them(arcade):
    first, second = arcade.puzzle(), arcade.puzzle()
    ada, ben = arcade.player("ada"), arcade.player("ben")
    assert ada.deal().puzzle == first
    ben.hears("N1")
    Puzzle.objects.update(held_until=arcade.shelf.added_at)
    assert arcade.player("cy").deal().puzzle == second


def test_a_probe_is_sent_just_as_a_real_round_is(arcade, monkeypatch):
    arcade.puzzle()
    arcade.probe()
    replies = []
    for name, share in (("ada", 0), ("ben", 1)):
        monkeypatch.setattr("annotations.game.deals.probe_share", lambda record, share=share: share)
        replies.append(arcade.player(name).ask())
    assert list(Round.objects.order_by("pk").values_list("probe", flat=True)) == [False, True]
    real, probe = (reply.json()["round"] for reply in replies)
    assert real | {"id": ""} == probe | {"id": ""}
    assert replies[0].headers == replies[1].headers
    assert "no-store" in replies[0]["Cache-Control"]
    assert set(real) == {"id", "call", "left", "right", "simulated", "credits"}
    assert set(real["left"]) == {"picture", "sound", "duration_s"}


def test_probes_give_feedback_points_and_skill_and_never_come_twice(arcade, always_probe):
    arcade.puzzle()
    for _ in range(4):
        arcade.probe("N2")
    ada = arcade.player("ada")
    right = [ada.hears("N2") for _ in range(2)][-1]
    assert (right["types"]["call"], right["points"], right["player"]["streak"]) == ("N2", 10, 2)
    assert ada.answer(ada.deal(), "not_sure").json()["player"] == right["player"]
    last = ada.deal()
    wrong = ada.answer(last, "neither" if "N2" in shown(last) else "left").json()
    assert (wrong["points"], wrong["player"]["streak"], wrong["player"]["score"]) == (0, 0, 20)
    assert skills([ada.player.pk, 0]).keys() == {ada.player.pk}
    assert skills([ada.player.pk])[ada.player.pk].probes == 3
    assert not ada.deal().probe


def test_a_probe_whose_verdict_is_withdrawn_is_not_held_against_the_player(arcade, world, always_probe):
    arcade.puzzle()
    probe, ada = arcade.probe(), arcade.player("ada")
    round_ = ada.deal()
    world.change(probe.known.lead, status=Status.UNCERTAIN)
    assert ada.answer(round_, "left").json()["player"]["skill"] is None
    assert not arcade.player("ben").deal().probe


def hide(world, **fields):
    type(world.collection).objects.filter(pk=world.collection.pk).update(**fields)


@pytest.mark.parametrize(
    "spoil",
    [
        lambda world, call: world.change(call, start_s=0.5),
        lambda world, call: world.change(call, label=world.label("N5")),
        lambda world, call: world.change(call, label=Label.objects.get(name="boat")),
        lambda world, call: world.change(call, deleted=True),
        lambda world, call: world.change(call, status=Status.REJECTED),
        lambda world, call: type(call.recording).objects.filter(pk=call.recording_id).update(deleted=True),
        lambda world, call: hide(world, private=True),
        lambda world, call: move_recording(
            call.recording_id, world.collection, Collection.objects.create(private=True)
        ),
    ],
    ids=[
        "moved",
        "labelled",
        "boat",
        "deleted",
        "rejected",
        "recording deleted",
        "private",
        "moved to a private collection",
    ],
)
def test_a_call_that_has_changed_is_neither_dealt_nor_settled(arcade, world, spoil):
    call = arcade.puzzle().call.lead
    arcade.player("ada", KEEN).hears("N1")
    ben, cy = arcade.player("ben", KEEN), arcade.player("cy")
    held = ben.deal()
    assert cy.deal()
    spoil(world, call)
    ben.hears("N1", held)
    assert not Puzzle.objects.settled().exists()
    assert cy.deal() is None
    assert arcade.player("dee").deal() is None


def test_moving_a_settled_call_withdraws_the_games_answer_but_keeps_what_was_shown(arcade, world):
    call = arcade.puzzle().call.lead
    for name in ("ada", "ben"):
        arcade.player(name, KEEN).hears("N1")
    world.change(call, start_s=3, end_s=3.5)
    assert not Puzzle.objects.settled()
    run_pipeline()
    assert not Puzzle.objects.exists()
    assert set(Round.objects.filter(probe=False).values_list("recording", "start_s")) == {(call.recording_id, 1)}


def test_a_dismissed_proposal_is_not_played_and_an_accepted_one_keeps_its_votes(arcade, world):
    proposal, annotator = arcade.proposal(), world.client(Level.ANNOTATOR)
    puzzle, url = arcade.puzzle(proposal), f"/api/proposals/{proposal.uuid}/"
    arcade.player("ada", KEEN).hears("N1")
    ben = arcade.player("ben", KEEN)
    annotator.post(f"{url}dismiss/")
    assert ben.deal() is None

    annotator.post(f"{url}reopen/")
    accepted = annotator.post(f"{url}accept/", {}).json()
    run_pipeline()
    assert ben.hears("N1")["settled_as"] == "N1"
    assert Puzzle.objects.settled().get(call=accepted["call"]) == puzzle


def test_a_private_collection_is_played_by_its_members_alone(arcade, world):
    arcade.puzzle()
    hide(world, private=True)
    member = arcade.player("member")
    world.collection.members.add(member.player.person)
    assert arcade.player("outsider").deal() is None
    assert member.deal()


def test_references_that_have_become_private_are_not_shown(arcade):
    arcade.puzzle()
    ada = arcade.player("ada")
    assert ada.deal()
    arcade.shelf.collection.private = True
    arcade.shelf.collection.save()
    assert ada.ask().json() == {"round": None, "why_not": "too_few_references"}


def test_two_references_that_now_share_a_type_are_never_offered_together(arcade, world):
    arcade.puzzle()
    world.change(arcade.references["N2"], label=world.label("N1"))
    assert shown(arcade.player("ada").deal()) == {"N1", "N3"}


def test_the_sample_is_left_alone_once_there_are_real_calls(arcade, world):
    arcade.puzzle()
    hide(world, simulated=True)
    ada = arcade.player("ada", KEEN)
    assert ada.deal() is None
    assert not skills([ada.player.pk])


def test_the_leaderboard_shows_only_those_who_join_it(arcade):
    arcade.puzzle()
    ada, ben = arcade.player("ada", KEEN), arcade.player("ben")
    points = ada.hears("N1")["points"]
    assert ben.client.get("/api/game/standings/").json()["leaders"] == []
    ada.client.patch("/api/game/player/", {"listed": True, "score": 999})
    standings = ben.client.get("/api/game/standings/").json()
    assert (standings["leaders"], standings["place"]) == ([{"username": "ada", "score": points}], 2)
    assert ben.hears("N1")["points"] < points


def test_a_round_takes_no_more_queries_when_more_calls_wait(arcade, django_assert_max_num_queries):
    arcade.puzzle()
    ada, ben = arcade.player("ada"), arcade.player("ben")
    with CaptureQueriesContext(connection) as few:
        ada.ask()
    for _ in range(5):
        arcade.puzzle()
    with django_assert_max_num_queries(len(few)):
        ben.ask()
