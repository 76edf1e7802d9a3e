import csv

import numpy as np
import pytest

from analysis.audio.reading import read_clip
from analysis.clip import Clip
from analysis.matching.evaluation import evaluate
from analysis.matching.methods import METHOD_NAMES, LabelledCall, rank_types

RATE = 16_000


def note(hz, label, group=None):
    phase = 2 * np.pi * hz * np.arange(RATE // 4) / RATE
    return LabelledCall(Clip(np.pad(np.sin(phase) + np.sin(2 * phase), 2000).astype("f4"), RATE), label, group)


@pytest.fixture(scope="module")
def notes():
    return [note(500, "A"), note(520, "A"), note(900, "A"), note(800, "B"), note(1050, "B"), note(2000, "C")]


def test_figures_are_those_worked_out_by_hand(notes):
    (result,) = evaluate(notes, methods=["sacf-dtw-hz"])
    assert (result.n, result.top1_count, result.top3_count) == (5, 2, 5)
    precisions = [(1 + 2 / 3) / 2, (1 + 2 / 3) / 2, (1 / 3 + 2 / 4) / 2, 1 / 2, 1 / 2]
    assert result.map == pytest.approx(np.mean(precisions)) == result.four_type_map
    assert [(row.label, row.n) for row in result.types] == [("A", 3), ("B", 2)]
    assert [outcome.predicted for outcome in result.outcomes] == list("AABAAB")
    assert result.top1_interval == pytest.approx((0.118, 0.769), abs=0.001)


@pytest.mark.parametrize("method", ["default", "yin-resampled-log"])
def test_a_call_is_never_matched_against_its_own_group(method):
    calls = [note(500, "A", 1), note(500, "A", 1), note(900, "B", 2), note(910, "B", 3)]
    (result,) = evaluate(calls, methods=[method])
    assert [outcome.predicted for outcome in result.outcomes] == ["B"] * 4
    assert (result.n, result.top1) == (2, 1)


def test_every_method_names_an_easy_call_and_reports_progress(notes):
    steps = []
    results = evaluate(notes, [note(1990, "C")], METHOD_NAMES, lambda *step: steps.append(step))
    assert {result.method: result.top1 for result in results} == dict.fromkeys(METHOD_NAMES, 1)
    assert steps[-1] == (28, 28)
    assert len(steps) == 28 * (len(notes) + 1), "also while the references are prepared"


@pytest.mark.parametrize("method", ["default", "sacf-statistics-bark"])
def test_silence_counts_as_a_miss_and_no_references_as_no_queries(notes, method):
    silence = LabelledCall(Clip(np.zeros(RATE, np.float32), RATE), "A")
    assert [(result.n, result.map) for result in evaluate([*notes, silence], [silence], [method])] == [(1, 0)]
    assert evaluate([], notes, [method])[0].n == 0
    assert not rank_types(method, [], [notes[0].clip])[0].match


def test_an_unknown_method_is_refused_by_name(notes):
    with pytest.raises(ValueError, match="magic"):
        evaluate(notes, methods=["magic"])


def test_most_real_calls_are_named_from_other_days_calls(shared_data):
    with (shared_data / "catalog" / "labels.csv").open() as table:
        rows = list(csv.DictReader(table))
    calls = [LabelledCall(read_clip(shared_data / "catalog" / r["file"]), r["label"], r["group"]) for r in rows]
    (result,) = evaluate(calls)
    assert result.top1 >= 0.72
    assert result.top3 >= 0.88
    assert result.map >= 0.58
