"""Describe a fitted model: its inventory, how each type is spelled, and how well other calls match."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import chain, zip_longest

import numpy as np

from analysis.subunits.corpus import Corpus, StudyCall
from analysis.subunits.model import SubunitModel, unit_name
from analysis.subunits.results import Composition, Match, Member, OtherCalls, SpelledType, Threshold, Trace, Unit
from analysis.subunits.segmentation import Subunit
from analysis.subunits.spelling import NO_UNIT
from analysis.voices.voices import VOICES

TRACES, TRACE_POINTS = 30, 32
THRESHOLDS = (5, 10, 25, 50, 75, 90, 95)
BEST_MATCHES = 9


def list_units(model: SubunitModel, calls: Sequence[StudyCall], corpus: Corpus) -> list[Unit]:
    units = []
    for voice, fitted, stretches in zip(VOICES, model.voices, corpus.voices, strict=True):
        exemplars: dict[int, dict[str, list[tuple[StudyCall, Subunit]]]] = defaultdict(lambda: defaultdict(list))
        parts = [(call, part) for call in calls for part in call.subunits[voice]]
        for (call, part), unit in zip(parts, fitted.spellings.units_of(stretches, corpus.types).tolist(), strict=True):
            exemplars[unit][call.label].append((call, part))
        for unit in sorted(exemplars.keys() - {NO_UNIT}):
            labels = sorted(exemplars[unit])
            in_turn = [pair for pair in chain(*zip_longest(*exemplars[unit].values())) if pair]
            traces = [_trace(call, part) for call, part in in_turn[:TRACES]]
            mean_points = np.mean([trace.points for trace in traces], axis=0).round(3).tolist()
            members = [Member(call.key, call.label, part.start_s, part.end_s) for call, part in in_turn]
            units.append(Unit(unit_name(voice, unit), voice, labels, len(labels) > 1, mean_points, traces, members))
    return units


def spell_types(model: SubunitModel, corpus: Corpus, units: Sequence[Unit]) -> list[SpelledType]:
    shared = {unit.name for unit in units if unit.is_shared}
    sequences = [
        {(number, len(units)): units for number, units in zip(spellings.types, spellings.sequences(), strict=True)}
        for spellings in (voice.spellings for voice in model.voices)
    ]
    spelled = []
    for number, label in enumerate(model.labels):
        patterns, counts = np.unique(corpus.patterns[corpus.types == number], axis=0, return_counts=True)
        usual = [all((number, n) in known for n, known in zip(row, sequences, strict=True)) for row in patterns]
        commonest = np.argmax(counts * usual)
        low, high = (
            [unit_name(voice, unit) for unit in known.get((number, length), ())]
            for voice, known, length in zip(VOICES, sequences, patterns[commonest], strict=True)
        )
        is_shared = [name in shared for name in low + high]
        built_from = "own" if not any(is_shared) else "shared" if all(is_shared) else "mixed"
        calls = int(counts.sum())
        spelled.append(SpelledType(label, calls, low, high, round(int(counts[commonest]) / calls, 3), built_from))
    return spelled


def count_compositions(spelled: Sequence[SpelledType]) -> list[Composition]:
    def voices(row: SpelledType) -> str:
        return "both" if row.low and row.high else "low" if row.low else "high"

    rows = []
    for name in ("any", "both", "low", "high"):
        kinds = Counter(row.built_from for row in spelled if name in ("any", voices(row)))
        rows.append(Composition(name, kinds["own"], kinds["shared"], kinds["mixed"]))
    return rows


def match_others(model: SubunitModel, others: Sequence[StudyCall]) -> list[OtherCalls]:
    tables = []
    for label in sorted({call.label for call in others}):
        calls = [call for call in others if call.label == label]
        found = [(call, part) for call, parts in zip(calls, model.read(calls), strict=True) for part in parts]
        found.sort(key=lambda pair: -pair[1].percentile)
        thresholds = []
        for percentile in THRESHOLDS:
            keys = [call.key for call, part in found if part.percentile > percentile]
            thresholds.append(Threshold(percentile, len(keys), len(set(keys))))
        best = [
            Match(part.unit, part.percentile, _trace(call, Subunit(part.voice, part.start_s, part.end_s)))
            for call, part in found[:BEST_MATCHES]
            if part.unit and part.percentile > 0
        ]
        tables.append(OtherCalls(label, len(calls), len(found), thresholds, best))
    return tables


def _trace(call: StudyCall, subunit: Subunit) -> Trace:
    times_s, hz = call.frames(subunit)
    even_s = np.linspace(times_s[0], times_s[-1], TRACE_POINTS)
    points = np.column_stack([(even_s - times_s[0]).round(3), np.interp(even_s, times_s, hz).round()])
    return Trace(call.key, call.label, subunit.start_s, subunit.end_s, points.tolist())
