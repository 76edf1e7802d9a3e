import base64
import io
import json

import numpy as np
import pytest
import soundfile
from django.utils import timezone
from PIL import Image

from analysis.clip import Clip
from analysis.crowd.disguise import disguise
from annotations.calls.models import Call
from annotations.exchange.catalogs import import_catalog
from annotations.game import lineups
from annotations.game.media import LONGEST_S, MARGIN_S, TOP_HZ, Media, media_of
from annotations.game.models import Lineup, Player, Puzzle
from annotations.game.serializers import MediaSerializer
from annotations.jobs import running
from annotations.jobs.models import Job, Priority
from annotations.jobs.sending import enqueue
from annotations.matching.predictions import complete_catalogs
from annotations.people.models import Level
from annotations.recordings.models import Change, Collection, PendingChange
from annotations.vocabulary.models import Label
from tests.game.arcade import Seat, shown
from tests.simulated import box_round, scene
from tests.world import run_pipeline


@pytest.fixture
def ada(world):
    return Seat(world.client(Level.ACCOUNT), None)


@pytest.fixture
def tape(world, catalog_folder, monkeypatch):
    monkeypatch.setattr("annotations.game.stock.PROBES_AHEAD", 2)
    complete_catalogs([import_catalog(catalog_folder, "Pods").catalog])
    heard = scene(3)
    return world.add_recording(heard.clip), heard.calls


def look(ada, work):
    """Ask for a round as the page does, leaving out the jobs of other apps."""
    Player.objects.update(stocked_at=None)
    Job.objects.all().delete()
    PendingChange.objects.filter(change=Change.NEW).delete()
    ada.ask()
    work()
    return ada.ask().json()


def test_workers_prepare_unlabelled_calls_and_likely_proposals_with_probes_among_them(world, tape, ada, work):
    recording, calls = tape
    drawn = world.draw(recording, **box_round(calls[0]))
    world.draw(recording, label=Label.objects.get(name="boat"), **box_round(calls[1]))
    world.draw(world.add_recording(scene(4).clip), start_s=0, end_s=LONGEST_S + 1)
    likely, _ = (world.propose(recording, score=s, **box_round(calls[2])) for s in (0.9, 0.1))
    assert look(ada, work)["round"]
    assert {puzzle.call for puzzle in Puzzle.objects.all()} == {drawn.call, likely.call}
    probes = Lineup.objects.probes(world.collection)
    assert len(probes) >= 2
    assert all(probe.known_id not in probe.references for probe in probes)
    assert len(drawn.call.puzzle.lineup.references) == 4
    probes.delete()
    while (round_ := ada.deal()).puzzle != drawn.call.puzzle:
        ada.answer(round_, "not_sure")
    assert calls[0].type_name in shown(round_)


def test_lost_lineups_are_rebuilt_and_a_moved_proposal_is_played_afresh(world, tape, ada, work):
    recording, calls = tape
    drawn = world.draw(recording, **box_round(calls[0]))
    proposal = world.propose(recording, score=0.9, **box_round(calls[1]))
    look(ada, work)
    kept, dropped = drawn.call.puzzle, proposal.call.puzzle
    Lineup.objects.filter(puzzle=kept).delete()
    world.change(proposal, start_s=proposal.start_s + 0.2)
    run_pipeline()
    look(ada, work)
    assert Lineup.objects.filter(puzzle=kept).exists()
    assert Puzzle.objects.get(call=proposal.call).start_s != dropped.start_s


@pytest.mark.parametrize(("priority", "made"), [(Priority.PLAYER, 1), (Priority.LONG, 4)])
def test_the_interactive_worker_serves_others_between_the_puzzles_that_it_prepares(
    world, tape, work, monkeypatch, priority, made
):
    recording, calls = tape
    for call in calls[:4]:
        world.draw(recording, **box_round(call))
    player = Player.objects.create(person=world.user(Level.ACCOUNT))
    work()
    monkeypatch.setattr("annotations.game.stock.PROBES_AHEAD", 0)
    monkeypatch.setattr(lineups, "reference_media", lambda _: enqueue("suggest", Priority.WAITING))
    job = enqueue("game.prepare", priority, player=player.pk)
    running.run_job(job.pk)
    job.refresh_from_db()
    assert (Puzzle.objects.count(), job.is_waiting) == (made, priority == Priority.PLAYER)


def test_a_call_whose_audio_is_away_is_passed_over(world, tape, ada, work):
    recording, calls = tape
    world.draw(recording, **box_round(calls[0]))
    recording.file.unlink()
    assert look(ada, work) == {"round": None, "why_not": "nothing_to_label"}


def test_a_player_waits_while_a_new_catalog_is_being_described(world, catalog_folder, ada):
    import_catalog(catalog_folder, "Pods")
    world.draw()
    Player.objects.create(person=world.user(Level.ACCOUNT), stocked_at=timezone.now())
    assert ada.ask().json()["why_not"] == "preparing"


def test_practice_comes_from_the_catalog_with_its_answer(tape, ada):
    practice = ada.client.get("/api/game/practice/").json()
    assert not practice["round"]["simulated"]
    assert practice["types"]["left"] != practice["types"]["right"]
    assert set(practice["types"].values()) <= set(Label.objects.call_types().values_list("name", flat=True))


def test_a_visitor_practises_on_public_exemplars_and_on_no_probe_while_there_are_others(world, tape, monkeypatch):
    played, silence = [], Media(b"", b"", 1)
    monkeypatch.setattr("annotations.game.practice.reference_media", lambda call: played.append(call.pk) or silence)
    exemplars = list(Call.objects.on_show())
    probes = [call for call in exemplars if call.label_id == exemplars[0].label_id]
    for call in probes:
        Lineup.objects.create(collection=world.collection, known=call, references=[], duration_s=1)
    visitor = world.client(Level.PUBLIC)
    for _ in range(20):
        assert not visitor.get("/api/game/practice/").json()["round"]["simulated"]
    assert set(played) <= {call.pk for call in exemplars if call not in probes}

    played.clear()
    Collection.objects.update(private=True)
    assert visitor.get("/api/game/practice/").json()["round"]["simulated"]
    assert not played


def test_without_references_the_game_says_so_and_offers_simulated_practice(world, ada, work):
    world.draw()
    assert look(ada, work) == {"round": None, "why_not": "too_few_references"}
    practice = ada.client.get("/api/game/practice/").json()["round"]
    assert practice["simulated"]
    assert soundfile.read(io.BytesIO(base64.b64decode(practice["call"]["sound"])))[0].std() > 0.05


@pytest.mark.parametrize("rate", [8000, 192_000])
def test_a_faint_tone_on_an_offset_is_loud_at_its_pitch_and_in_its_place(rate):
    time_s = np.arange(rate) / rate
    tone = 1e-3 * np.sin(2 * np.pi * 3000 * time_s) * (time_s > 0.5)
    media = media_of(Clip((0.5 + tone + np.random.default_rng(0).normal(0, 5e-5, rate)).astype(np.float32), rate))
    samples, mp3_rate = soundfile.read(io.BytesIO(media.sound))
    assert np.abs(np.fft.rfft(samples)).argmax() * mp3_rate / len(samples) == pytest.approx(3000, abs=10)
    assert np.abs(samples).max() > 0.2
    picture = np.asarray(Image.open(io.BytesIO(media.picture)).convert("L"), float)
    row = picture.mean(axis=1).argmax()
    assert (1 - row / len(picture)) * TOP_HZ == pytest.approx(3000, abs=100)
    assert picture[row, :150].mean() < 60 < 180 < picture[row, 250:].mean()


def test_three_of_the_longest_and_noisiest_calls_fit_in_300_kb():
    noise = np.random.default_rng(0).normal(0, 0.1, round((LONGEST_S + 2 * MARGIN_S) * 48_000))
    sent = MediaSerializer(media_of(Clip(noise.astype(np.float32), 48_000))).data
    assert 3 * len(json.dumps(sent)) < 280_000


def test_a_disguised_call_is_as_loosely_boxed_and_as_noisy_as_its_model():
    clean, noisy = scene(1), scene(2)
    hiss = np.random.default_rng(0).normal(0, 2 * noisy.clip.samples[:20_000].std(), len(noisy.clip.samples))
    tape = Clip((noisy.clip.samples + hiss).astype(np.float32), noisy.clip.rate)
    known, model = clean.calls[0], noisy.calls[0]
    loose = (model.start_s - 0.6, model.end_s + 0.3)
    made = disguise(
        clean.clip.between(known.start_s - 0.05, known.end_s + 0.05),
        (0, known.end_s - known.start_s + 0.1),
        tape.between(0, model.end_s + 0.8),
        loose,
        [tape.between(0, 0.9)],
    )
    assert made.duration_s == pytest.approx(known.end_s - known.start_s + 0.9, abs=0.25)
    assert made.between(0, 0.5).samples.std() == pytest.approx(tape.between(0, 0.5).samples.std(), rel=0.1)
    loudness = made.between(0.6, made.duration_s - 0.3).samples.std()
    assert loudness == pytest.approx(tape.between(model.start_s, model.end_s).samples.std(), rel=0.25)
