import json
from dataclasses import replace
from itertools import product

import numpy as np
import pytest

from analysis.simulation.contours import simulate_contours
from analysis.subunits.corpus import StudyCall
from analysis.subunits.features import legendre_features
from analysis.subunits.model import SubunitModel
from analysis.subunits.results import Settings
from analysis.subunits.segmentation import Subunit, segment
from analysis.subunits.splits import Splitter
from analysis.subunits.study import TooFewExemplars, run_study
from analysis.voices.voices import Voices
from tests.scoring.subunits import adjusted_rand_index, dolphin_calls, recovery

QUICK = Settings(splits=5)


def line(*corners, step_s=0.005):
    times_s, hz = np.transpose(corners)
    frames_s = np.arange(times_s[0], times_s[-1] + 1e-9, step_s)
    return np.column_stack([frames_s, np.interp(frames_s, times_s, hz)])


def starts(points):
    return [subunit.start_s for subunit in segment(Voices.from_points(points))]


def flat_calls(label, hz, count, spread=0.03):
    pitches = np.random.default_rng(list(label.encode())).normal(hz, spread * hz, count)
    return [
        StudyCall(f"{label}{number}", label, Voices.from_points(line((0, pitch), (0.5, pitch))))
        for number, pitch in enumerate(pitches)
    ]


@pytest.fixture(scope="module")
def simulated():
    return simulate_contours(np.random.default_rng(5), 1200)


@pytest.fixture(scope="module")
def study(simulated):
    calls = [StudyCall(key, call.label, call.voices) for key, call in enumerate(simulated)]
    strangers = [
        StudyCall(f"s{key}", "strangers", call.voices)
        for key, call in enumerate(simulate_contours(np.random.default_rng(6), 310))
    ]
    return run_study(
        calls[::2], [replace(call, label="kin") for call in calls[1::2]] + strangers, replace(QUICK, min_exemplars=5)
    )


@pytest.mark.parametrize("step_s", [0.001, 0.005, 0.0116, 0.05])
class TestSegmentation:
    def test_a_tenth_of_a_second_of_silence_is_a_boundary_and_less_is_not(self, step_s):
        first = line((0, 800), (0.5, 800), step_s=step_s)
        for silence_s, count in ((0.05, 1), (0.1, 2)):
            start_s = first[-1, 0] + step_s + silence_s
            assert len(starts(np.vstack([first, line((start_s, 800), (1.2, 800), step_s=step_s)]))) == count

    @pytest.mark.parametrize("lasting_s", [0.001, 0.1, 0.2])
    def test_a_jump_is_cut_once_at_its_middle(self, step_s, lasting_s):
        points = line((0, 6000), (0.5, 6050), (0.5 + lasting_s, 6750), (1.3, 6800), step_s=step_s)
        assert starts(points) == pytest.approx([0, 0.5 + lasting_s / 2], abs=step_s + 0.03)

    def test_a_steep_steady_sweep_is_one_subunit(self, step_s):
        assert starts(line((0, 2000), (0.8, 11000), step_s=step_s)) == [0]

    def test_a_jump_within_a_sweep_is_found(self, step_s):
        points = line((0, 4000), (0.5, 5000), (0.501, 6000), (1, 7000), step_s=step_s)
        assert starts(points) == pytest.approx([0, 0.5], abs=step_s + 0.002)

    def test_a_gradual_call_is_cut_where_it_departs_from_its_fit(self, step_s):
        assert starts(line((0, 600), (0.6, 1500), (1.2, 600), step_s=step_s)) == pytest.approx([0, 0.6], abs=0.06)

    def test_features_do_not_depend_on_the_frame_step(self, step_s):
        times_s = np.linspace(2, 3, round(1 / step_s) + 1)
        hz = np.polynomial.legendre.legval(2 * times_s - 5, (1000, 200, -100, 50))
        assert legendre_features(times_s, hz) == pytest.approx([1, 1000, 200, -100, 50, 0], abs=2)


def test_a_lone_frame_is_a_subunit_and_silence_has_none():
    assert starts([[1, 500]]) == [1]
    assert starts([]) == []


def test_the_planted_inventory_is_recovered(study, simulated):
    assert recovery(study.findings, simulated) > 0.9
    assert [model.model for model in study.findings.models] == ["whole", "unshared", "unshared-relaxed", "shared"]
    assert all(model.error < 0.08 and len(model.errors) == 5 for model in study.findings.models)


def test_the_rand_index_tells_agreement_from_chance():
    assert adjusted_rand_index([(n % 3, "abc"[n % 3]) for n in range(90)]) == 1
    assert adjusted_rand_index([(n % 3, n % 5) for n in range(900)]) == pytest.approx(0, abs=0.01)


def test_types_are_spelled_in_the_inventory_and_counted_by_their_voices(study):
    findings = study.findings
    units = {unit.name: unit for unit in findings.inventory}
    assert all(row.label in units[name].labels for row in findings.spellings for name in row.low + row.high)
    totals = {row.voices: row.own + row.shared + row.mixed for row in findings.composition}
    assert totals == {"any": 31, "both": 12, "low": 16, "high": 3}


def test_calls_of_the_same_population_match_as_its_own_do_and_strangers_seldom(study):
    kin, strangers = study.findings.others
    for row in kin.thresholds:
        assert row.subunits / kin.subunits == pytest.approx(1 - row.percentile / 100, abs=0.1)
    assert strangers.thresholds[2].subunits < 0.1 * strangers.subunits
    assert kin.best_matches[0].percentile > 95
    assert kin.best_matches[0].trace.key % 2 == 1


def test_a_stored_model_names_new_calls_and_doubts_strange_ones(study, simulated):
    model = SubunitModel.from_json(json.loads(json.dumps(study.to_json(), allow_nan=False))["model"])
    unseen = simulated[1::12]
    verdicts = [model.judge(call.voices) for call in unseen]
    assert verdicts[0] == study.model.judge(unseen[0].voices)
    assert np.mean([verdict.label == call.label for verdict, call in zip(verdicts, unseen, strict=True)]) > 0.9
    assert np.mean([verdict.is_typical for verdict in verdicts]) > 0.8
    assert not model.judge(Voices.from_points(line((0, 90), (4, 2400)))).is_typical
    assert model.judge(Voices.from_points()).label is None


def test_boundaries_that_a_person_set_replace_the_found_ones(study):
    voices = Voices.from_points(line((0, 800), (1, 800)))
    verdict = study.model.judge(voices, [Subunit("low", 0.4, 1), Subunit("low", 0, 0.395), Subunit("high", 0, 1)])
    assert [(part.voice, part.start_s) for part in verdict.subunits] == [("low", 0), ("low", 0.4)]


def test_a_seed_gives_the_same_study_in_any_order_and_another_seed_does_not():
    calls = flat_calls("A", 800, 30) + flat_calls("B", 830, 30)
    shares = []
    first = run_study(calls, settings=QUICK, report=shares.append).to_json()
    assert first == run_study(calls[::-1], settings=QUICK).to_json()
    assert first["models"] != run_study(calls, settings=replace(QUICK, seed=1)).to_json()["models"]
    assert shares == sorted(shares)
    assert shares[-1] == 1
    assert len(shares) > QUICK.splits


def test_the_inventory_depends_on_neither_the_calls_keys_nor_the_seed(simulated):
    def studied(keys, seed):
        calls = [StudyCall(key, call.label, call.voices) for key, call in zip(keys, simulated[::6], strict=True)]
        return run_study(calls, settings=Settings(3, splits=2, seed=seed))

    first, renumbered, reseeded = studied(range(200), 0), studied(range(200, 0, -1), 0), studied(range(200), 1)
    assert first.model.to_json() == renumbered.model.to_json() == reseeded.model.to_json()
    assert first.findings.models == renumbered.findings.models


def test_what_only_a_days_calls_share_does_not_flatter_the_error():
    rng, calls = np.random.default_rng(0), []
    for label, day in product("ABCDEF", "12"):
        usual = rng.uniform((500, 0.3), (1500, 1.5))
        for hz, length_s in usual * rng.normal(1, 0.01, (8, 2)):
            calls.append(StudyCall(len(calls), label, Voices.from_points(line((0, hz), (length_s, hz))), day=day))
    calls += [replace(call, day="1") for call in flat_calls("G", 200, 10)]
    splitter = Splitter(calls, "days")
    assert (splitter.held_out.days, splitter.held_out.untested_types) == (2, ["G"])
    for seed in range(9):
        learned, scored = (
            [calls[at] for at in np.flatnonzero(part)] for part in splitter.split(np.random.default_rng(seed))
        )
        assert (len(scored), {call.day for call in learned} & {call.day for call in scored}) == (48, set())
    by_days, by_calls = (
        run_study(calls, settings=Settings(splits=5, hold_out=by)).findings.models[0].error for by in ("days", "calls")
    )
    assert by_days > by_calls + 0.1
    assert Splitter([replace(call, day="one") for call in calls], "days").held_out.by == "calls"


@pytest.mark.parametrize("use_filter", [True, False])
def test_nothing_is_learned_from_the_test_calls(simulated, use_filter):
    labels = np.random.default_rng(0).permutation(120) % 30
    calls = [StudyCall(n, str(label), simulated[10 * n].voices) for n, label in enumerate(labels)]
    whole, unshared, _, shared = run_study(calls, settings=Settings(4, use_filter, 10)).findings.models
    assert min(whole.error, unshared.error, shared.error) > 0.88


def test_the_filter_parts_types_that_differ_only_in_their_subunit_count():
    def broken(call):
        kept = np.abs(call.voices.low.times_s - 0.25) > 0.07
        return replace(call, voices=Voices.from_points(np.array(call.voices.low.points())[kept]))

    calls = flat_calls("A", 800, 40) + [broken(call) for call in flat_calls("B", 800, 40)]
    errors = [run_study(calls, settings=Settings(10, on, 10)).findings.models[0].error for on in (True, False)]
    assert errors[0] == 0
    assert errors[1] > 0.25


def test_what_was_left_out_is_named():
    calls = flat_calls("A", 800, 10) + flat_calls("B", 1200, 10) + flat_calls("C", 400, 2)
    findings = run_study([*calls, StudyCall("quiet", "A", Voices.from_points())], settings=QUICK).findings
    assert [(row.reason, row.keys, row.labels) for row in findings.left_out] == [
        ("no contour", ["quiet"], []),
        ("a type with fewer than 10 exemplars", ["C0", "C1"], ["C"]),
    ]
    assert (findings.calls, findings.types) == (20, 2)


def test_too_few_exemplars_get_a_clear_message():
    with pytest.raises(TooFewExemplars, match=r"two call types with at least 10 .* A has 12, B has 3"):
        run_study(flat_calls("A", 800, 12) + flat_calls("B", 1200, 3))
    with pytest.raises(TooFewExemplars, match="no call has one"):
        run_study([])


def test_two_identical_exemplars_a_type_are_no_singular_matrix():
    calls = flat_calls("A", 800, 2, spread=0) + flat_calls("B", 1200, 2, spread=0)
    whistle = Voices.from_points(high=line((0, 6000), (1, 7000)))
    study = run_study(calls, [StudyCall("w", "whistles", whistle)], Settings(min_exemplars=1, splits=5))
    assert [model.error for model in study.findings.models] == [0, 0, 0, 0]
    model = SubunitModel.from_json(json.loads(json.dumps(study.to_json(), allow_nan=False))["model"])
    assert model.judge(calls[0].voices).label == "A"
    assert model.judge(whistle).subunits[0].unit is None
    assert not model.judge(whistle).is_typical


def test_dolphin_whistles_are_told_apart_as_whole_calls(shared_data):
    settings = Settings(use_filter=False, splits=15)
    assert run_study(dolphin_calls(shared_data), settings=settings).findings.models[0].error <= 0.17
