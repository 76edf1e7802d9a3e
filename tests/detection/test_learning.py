"""Answers lower the open proposals that sound like them, and the scores follow from the answers that stand."""

from itertools import count

import pytest
import soundfile

from analysis.simulation.repertoire import REPERTOIRE
from annotations.calls.models import Box, Call, Stretch
from annotations.calls.saving.blinding import set_blinded
from annotations.calls.saving.dismissals import dismiss, reopen
from annotations.calls.saving.edits import Edit
from annotations.detection.learning import rescoring
from annotations.detection.learning.changes import resume_rescoring
from annotations.detection.models import Rescoring
from annotations.detection.requests import scan_collection
from annotations.detection.runs import choose_threshold
from annotations.jobs.models import Job
from annotations.matching.models import Features
from annotations.people.models import Level
from annotations.recordings.changes import rebuild_derived
from annotations.recordings.curation.moves import move_recording
from annotations.recordings.ingest.files import ingest_file
from annotations.recordings.models import Collection, Recording, Station
from annotations.recordings.segments import edits
from annotations.review.models import ReviewQueueItem
from annotations.vocabulary.models import Label
from tests.pipeline.test_any_history import hours_shown, rebuild_from_nothing
from tests.simulated import RATE, scene

SONG, CALLS = REPERTOIRE[5:6], REPERTOIRE[:1]
"""The detector takes both for an orca's."""


@pytest.fixture
def add(world, work):
    """Adds and scans a file in the next hour, from 10:00 on."""
    hours = count(10)

    def add(sounds=SONG, station="North", collection=None):
        hour = next(hours)
        path = world.folder / f"20210714T{hour}0000Z.wav"
        soundfile.write(path, scene(hour, sounds).clip.samples, RATE)
        recording = ingest_file(path, collection or world.collection, stations=[station] if station else []).recording
        work()
        assert likely(recording)
        return recording

    return add


@pytest.fixture
def turn_down(world, work):
    def turn_down(recording, decide=dismiss):
        for box in likely(recording):
            decide(box, Edit(world.user(Level.EXPERT)))
        work()

    return turn_down


def likely(recording):
    return list(recording.boxes.present().filter(score__gte=0.5).order_by("start_s"))


def counted(recording):
    return recording.calls.of_orcas().count()


def scores():
    return list(Box.objects.order_by("pk").values_list("score", "learned_score", "lowered_by", "call__score"))


def states(world):
    return [state for _, (state, _) in sorted(hours_shown(world.client(Level.ADMIN)).items())]


def test_dismissals_lower_their_like_at_that_station_alone_until_they_are_undone(world, add, turn_down):
    private = Collection.objects.create(name="Navy", private=True)
    heard, same, orcas = add(), add(), add(CALLS)
    elsewhere = [orcas, add(station="South"), add(station=None), add(collection=private)]
    before = scores()
    turn_down(heard)
    assert not counted(same)
    assert not ReviewQueueItem.objects.filter(call__recording=same).exists()
    assert [counted(each) for each in elsewhere] == [len(likely(each)) for each in elsewhere]
    shown = world.client().get(f"/api/proposals/{likely(same)[0].uuid}/").json()
    assert shown["state"] == "open"
    assert shown["score"] < 0.5 <= shown["detector_score"]
    assert shown["lowered_by"] in {str(box.uuid) for box in likely(heard)}
    assert f"lowered {len(likely(same))} proposals" in world.client(Level.EXPERT).get("/detection/").text
    turn_down(heard, reopen)
    assert scores() == before
    assert ReviewQueueItem.objects.filter(call__recording=same).count() == len(likely(same))


def test_a_later_file_a_rescan_and_a_rebuild_get_the_same_scores(world, add, turn_down, work):
    turn_down(add(station=None))
    later = add(station=None)
    assert not counted(later)
    grown = scores()
    scan_collection(world.collection, again=True)
    work()
    assert scores() == grown
    Box.objects.update(learned_score=None, lowered_by=None)
    rebuild_from_nothing(work)
    assert scores() == grown


def test_accepting_a_lowered_proposal_restores_its_like(world, add, turn_down, work):
    heard, same = add(), add()
    turn_down(heard)
    client, orca = world.client(Level.ANNOTATOR), Label.objects.get(name="orca call").pk
    for box in likely(same)[:-1]:
        assert client.post(f"/api/proposals/{box.uuid}/accept/", {"label": orca}).status_code == 201
    work()
    assert counted(same) == len(likely(same))


def test_another_species_label_teaches_and_an_unsure_one_does_not(world, add, work):
    heard, same = add(), add()
    humpback = Label.objects.get(name="humpback")
    bounds = [{name: getattr(box, name) for name in ("start_s", "end_s", "low_hz", "high_hz")} for box in likely(heard)]
    drawn = [world.draw(heard, label=humpback, unsure=True, **each) for each in bounds]
    work()
    assert counted(same) == len(likely(same))
    for box in drawn:
        world.change(box, unsure=False, status="verified")
    work()
    assert not counted(same)


def test_an_hour_of_lowered_proposals_is_absent_only_once_somebody_has_been_through_it(world, add, turn_down, work):
    heard, same = add(), add()
    turn_down(heard)
    assert states(world) == ["absent", "unexamined"]
    choose_threshold(world.collection, None, 0.5)
    work()
    assert states(world) == ["absent", "detected"]
    choose_threshold(world.collection, None, None)
    Stretch.objects.create(recording=same, author=world.user(Level.EXPERT), start_s=0, end_s=same.duration_s)
    work()
    assert states(world) == ["absent", "absent"]


def test_no_orcas_in_an_hour_turns_down_its_lowered_proposals_too(world, add, turn_down):
    heard, both = add(), add([*SONG, *CALLS])
    turn_down(heard)
    lowered = {str(call.lead_id) for call in both.calls.lowered()}
    reply = world.client(Level.EXPERT).get("/api/presence/doubtful/", {"station": Station.objects.get().pk})
    assert lowered
    assert {each["id"] for each in reply.json()["results"][0]["others"]} == lowered


def test_hours_of_only_lowered_proposals_are_offered_apart_and_can_be_settled(world, add, turn_down, work):
    heard, same, expert = add(), add(), world.client(Level.EXPERT)
    turn_down(heard)
    assert not expert.get("/api/presence/doubtful/").json()["results"]
    assert "Check 1 hour with only lowered proposals" in expert.get("/presence/confirm/").text
    address = f"/presence/confirm/?station={Station.objects.get().pk}&lowered=true"
    assert expert.get("/").context["tasks"][0] == ("lowered", 1, address)
    assert 'lowered=true">Confirm hours' in expert.get("/presence/").text
    [hour] = expert.get("/api/presence/doubtful/?lowered=true").json()["results"]
    offered = [*(each["proposal"]["id"] for each in hour["calls"]), *(each["id"] for each in hour["others"])]
    assert sorted(offered) == sorted(str(call.lead_id) for call in same.calls.lowered())
    for box in Box.objects.filter(uuid__in=offered):
        dismiss(box, Edit(world.user(Level.EXPERT)))
    work()
    assert states(world) == ["absent", "absent"]
    assert "only lowered proposals" not in expert.get("/presence/confirm/").text
    assert not any("Confirm hours" in expert.get(page).text for page in ("/", "/presence/"))


@pytest.mark.parametrize("change", ["blind it", "blind the other", "delete", "move", "other station"])
def test_scores_come_back_when_the_answers_no_longer_apply(world, add, turn_down, work, change):
    heard, same = add(), add()
    turn_down(heard)
    edit = edits.SegmentEdit(world.user(Level.ADMIN))
    {
        "blind it": lambda: set_blinded(heard, lambda: True),
        "blind the other": lambda: set_blinded(same, lambda: True),
        "delete": lambda: world.set_deleted(heard),
        "move": lambda: move_recording(heard.pk, world.collection, Collection.objects.create(name="N", private=True)),
        "other station": lambda: edits.fill_in(heard, 0, edit, stations=["South"]),
    }[change]()
    work()
    assert not Box.objects.exclude(learned_score=None).exists()
    assert counted(same) == len(likely(same))


def test_another_detectors_box_keeps_its_score_and_so_its_call(world, add, turn_down):
    heard, same = add(), add()
    own = likely(same)[0]
    other = world.propose(same, start_s=own.start_s, end_s=own.end_s, score=0.8, source="run Ketos")
    turn_down(heard)
    assert Call.objects.of_orcas().get(recording=same).score == Box.objects.get(pk=other.pk).standing_score == 0.8


def test_proposals_whose_audio_was_away_are_rescored_when_it_is_back(world, add, turn_down, work, monkeypatch):
    heard, same = add(), add()

    def away(calls):
        raise rescoring.Unavailable("The disk is unplugged.")

    with monkeypatch.context() as patched:
        patched.setattr(rescoring, "features_of", away)
        Features.objects.filter(call__recording=same).delete()
        turn_down(heard)
    assert counted(same)
    resume_rescoring()
    work()
    assert not counted(same)
    assert not Rescoring.objects.due().exists()


def test_a_site_where_nothing_was_turned_down_queues_no_rescoring(world, add, work):
    world.draw(add(), label=world.label())
    rebuild_derived(Recording.objects.all())
    work()
    assert not Job.objects.of("detection.rescore").exists()
