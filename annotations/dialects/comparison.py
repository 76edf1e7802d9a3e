"""One type's verified calls, compared by pod, year or station, and followed over the years."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from itertools import combinations
from typing import Any

import numpy as np

from analysis.dialects.differences import Interval, Sample, difference, drift, group_p_values, mean_of
from analysis.dialects.shapes import CallShape, Measure, measure_shapes, median_lines
from analysis.subunits.features import Numbers, Values
from annotations.dialects.findings import Findings, left_out_rows, rounded
from annotations.dialects.origins import CallOrigin, Origins, numbered
from annotations.dialects.questions import Question
from annotations.jobs.models import Job
from annotations.matching.contours import contours_of
from annotations.studies.contours.boundaries import subunits_of
from annotations.vocabulary.spelling import label_key

MOST_CONTOURS = 30
PERCENTILES = (5, 25, 50, 75, 95)
MOST_GROUPS_PAIRED = 5
"""With more groups, each is set only against the one with the most encounters."""
CALLS_AT_ONCE = 500


@dataclass(frozen=True)
class MeasuredCalls:
    """Calls of one type, each with its origin, its unit of evidence, and a row of `values`."""

    origins: list[CallOrigin]
    units: Numbers
    shapes: list[CallShape]
    measures: list[Measure]
    values: Values


def compare(question: Question, job: Job) -> Findings:
    """The answer to a comparison, as `docs/methods/dialects.md` describes it."""
    left_out = Counter[str]()
    calls = _measure(question, left_out, job)
    groups = [origin.group(question.by) for origin in calls.origins]
    left_out.update(x.why_no_group(question.by) for x, group in zip(calls.origins, groups, strict=True) if not group)
    names = sorted(set(groups) - {""}, key=lambda name: (label_key(name), name))
    numbers = np.array([names.index(group) if group else -1 for group in groups], np.intp)
    sample = Sample.of_calls(calls.values[numbers >= 0], numbers[numbers >= 0], calls.units[numbers >= 0])
    p_values, (trends, years) = group_p_values(sample), _drift(calls)
    firsts = {(unit, group): x for unit, group, x in zip(calls.units, numbers, calls.origins, strict=True)}
    return {
        "type": str(question.label),
        "by": question.by,
        "catalog_clips": not question.calls.in_archive().exists(),
        "groups": [_group(name, calls, np.flatnonzero(numbers == number)) for number, name in enumerate(names)],
        "measures": [
            {
                **measure._asdict(),
                **_findings(sample, number, names, p_values[number]),
                "percentiles": _percentiles(calls.values[:, number], numbers, names),
                "drift": trends[number],
            }
            for number, measure in enumerate(calls.measures)
        ],
        "encounters": [
            {"group": names[group], **_row(firsts[unit, group], count, calls.measures, values)}
            for unit, group, count, values in zip(
                sample.encounters, sample.groups, sample.calls, sample.values, strict=True
            )
        ],
        "years": years,
        "left_out": left_out_rows(left_out),
    }


def _measure(question: Question, left_out: Counter[str], job: Job) -> MeasuredCalls:
    reader, origins, shapes = Origins(), [], []
    for recordings, calls, progress in question.batches():
        job.report(0.9 * progress)
        read, by_id = reader.read(recordings, calls), {each.pk: each for each in recordings}
        found = [call for call in calls.order_by("recording", "start_s", "pk") if call.pk in read]
        for first in range(0, len(found), CALLS_AT_ONCE):
            some = found[first : first + CALLS_AT_ONCE]
            for call in some:
                call.recording = by_id[call.recording_id]
            contours = contours_of(some)
            for call in some:
                if call.why_not_analysable:
                    left_out["with a box too short or too long to trace"] += 1
                elif call.pk not in contours:
                    left_out["still to be traced"] += 1
                elif not (contour := contours[call.pk].corrected()).low and not contour.high:
                    left_out["in which no voice was found"] += 1
                else:
                    voices = contour.voices
                    origins.append(read[call.pk])
                    shapes.append(CallShape.of(voices, subunits_of(voices, contour.cuts)))
    measures, values = measure_shapes(shapes) if shapes else ([], np.empty((0, 0)))
    return MeasuredCalls(origins, reader.units(origins), shapes, measures, values)


def _group(name: str, calls: MeasuredCalls, rows: Numbers) -> Findings:
    shapes = [calls.shapes[row] for row in rows]
    return {
        "name": name,
        "calls": len(rows),
        "encounters": len(set(calls.units[rows])),
        "median": median_lines(shapes, calls.units[rows]),
        "contours": [shape.lines() for shape in shapes[:: math.ceil(len(shapes) / MOST_CONTOURS)]],
    }


def _row(origin: CallOrigin, count: int, measures: Sequence[Measure], values: Values) -> Findings:
    medians = {measure.name: rounded(value) for measure, value in zip(measures, values, strict=True)}
    return {"encounter": origin.encounter, "when": origin.when, "calls": int(count), "medians": medians}


def _interval(found: Interval | None, scale: float = 1) -> dict[str, Any] | None:
    return {name: x and rounded(scale * x) for name, x in asdict(found).items()} if found else None


def _findings(sample: Sample, measure: int, names: Sequence[str], p: float | None) -> Findings:
    """One measure's means and differences. Where it cannot be told, a difference has no interval to suggest that."""
    sample = sample.having(measure)
    sizes = Counter(sample.groups.tolist())
    means = {names[group]: mean_of(sample.values[sample.groups == group, measure]) for group in sorted(sizes)}
    largest = max(sorted(sizes), key=sizes.__getitem__, default=0)
    pairs = [pair for pair in combinations(sorted(sizes), 2) if len(sizes) <= MOST_GROUPS_PAIRED or largest in pair]
    differences = []
    for first, second in pairs:
        apart, g = difference(sample, measure, first, second)
        apart, g = (Interval(apart.value), None) if p is None else (apart, g)
        pair = {"first": names[first], "second": names[second]}
        differences.append(pair | {"difference": _interval(apart), "hedges_g": _interval(g)})
    return {
        "means": {name: rounded(means[name].value) if name in means else None for name in names},
        "intervals": {name: [rounded(mean.low), rounded(mean.high)] for name, mean in means.items()},
        "encounters": {name: sizes[group] for group, name in enumerate(names)},
        "p": rounded(p),
        "differences": differences,
    }


def _percentiles(values: Values, groups: Numbers, names: Sequence[str]) -> Findings:
    """PERCENTILES of one measure among each group's calls."""
    known = {name: values[(groups == number) & np.isfinite(values)] for number, name in enumerate(names)}
    return {name: list(map(rounded, np.percentile(own, PERCENTILES))) for name, own in known.items() if len(own)}


def _drift(calls: MeasuredCalls) -> tuple[list[Findings | None], list[Findings]]:
    """Each measure's change in ten years, and the dated encounters that it rests on."""
    dated = np.flatnonzero([bool(origin.year) for origin in calls.origins])
    sample = Sample.of_calls(calls.values[dated], np.zeros(len(dated), np.intp), calls.units[dated])
    firsts, pods = dict[int, CallOrigin](), dict[int, set[str]]()
    for row in dated:
        firsts.setdefault(calls.units[row], calls.origins[row])
        pods.setdefault(calls.units[row], set()).update(calls.origins[row].pods)
    names = [" ".join(sorted(pods[unit])) for unit in sample.encounters]
    years = np.array([firsts[unit].year for unit in sample.encounters], np.intp)
    trends = drift(Sample(sample.values, numbered(names), sample.encounters, sample.calls), years)
    rows = [
        {"year": firsts[unit].year, "pods": name, **_row(firsts[unit], count, calls.measures, values)}
        for unit, name, count, values in zip(sample.encounters, names, sample.calls, sample.values, strict=True)
    ]
    return [each and {"per_decade": _interval(each[0], 10), "p": rounded(each[1])} for each in trends], rows
