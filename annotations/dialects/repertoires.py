"""The use of each call type by pod, year, station or encounter, and how alike those repertoires are."""

from collections import Counter
from itertools import combinations

import numpy as np

from analysis.dialects.differences import Sample, mean_of
from analysis.dialects.repertoires import likeness, repertoire_p
from annotations.dialects.findings import CallTypes, Findings, left_out_rows, rounded
from annotations.dialects.origins import CallOrigin, Origins, numbered
from annotations.dialects.questions import GroupBy, Question
from annotations.jobs.models import Job
from annotations.presence.encounters.succession import sequenced_calls_in
from annotations.vocabulary.spelling import label_key

MOST_GROUPS_LIKENED = 30
"""Likeness is given among this many groups, those with the most calls."""


def compare_repertoires(question: Question, job: Job) -> Findings:
    """The answer about repertoires, as `docs/methods/dialects.md` describes it."""
    catalog, reader, left_out = CallTypes(question), Origins(), Counter[str]()
    origins, types = list[CallOrigin](), list[int]()
    for recordings, calls, progress in question.batches():
        job.report(0.9 * progress)
        turns = sequenced_calls_in(recordings)
        for pk, origin in sorted(reader.read(recordings, calls).items()):
            if pk not in turns or (number := catalog.number_of(turns[pk].call)) is None:
                left_out["with no sure type of this catalog"] += 1
            elif not origin.group(question.by):
                left_out[origin.why_no_group(question.by)] += 1
            else:
                origins.append(origin)
                types.append(number)
    units, groups = reader.units(origins), [origin.group(question.by) for origin in origins]
    if question.by == GroupBy.ENCOUNTER:
        firsts = dict(zip(units[::-1], groups[::-1], strict=True))
        groups = [firsts[unit] for unit in units]
    names = sorted(set(groups), key=None if question.by == GroupBy.ENCOUNTER else lambda name: (label_key(name), name))
    places, (used, columns) = {name: n for n, name in enumerate(names)}, np.unique(types, return_inverse=True)
    numbers = np.array([places[group] for group in groups], np.intp)
    cells = numbered(zip(units, numbers, strict=True))
    firsts_of_cells = np.unique(cells, return_index=True)[1]
    counts = np.zeros((len(firsts_of_cells), len(used)), np.intp)
    np.add.at(counts, (cells, columns), 1)
    sizes = counts.sum(axis=1)
    sample = Sample(counts / sizes[:, None], numbers[firsts_of_cells], units[firsts_of_cells], sizes)
    type_names = catalog.names(used.tolist())
    rows = [_group(name, sample.where(sample.groups == n), type_names) for n, name in enumerate(names)]
    return {
        "by": question.by,
        "typed_by": question.types,
        "types": type_names,
        "groups": rows,
        "likeness": _likeness(rows),
        "p": rounded(repertoire_p(sample)),
        "left_out": left_out_rows(left_out),
    }


def _group(name: str, sample: Sample, types: list[str]) -> Findings:
    """A group's use of each type. Its share is the mean of its encounters', so that a long one counts only once."""
    uses = {}
    for call_type, shares in zip(types, sample.values.T, strict=True):
        if shares.any():
            mean = mean_of(shares)
            uses[call_type] = {
                "calls": round(float(shares @ sample.calls)),
                "encounters": int(np.count_nonzero(shares)),
                "share": rounded(mean.value),
                "interval": [None if end is None else rounded(min(max(end, 0), 1)) for end in (mean.low, mean.high)],
            }
    return {"name": name, "calls": int(sample.calls.sum()), "encounters": len(sample.calls), "types": uses}


def _likeness(groups: list[Findings]) -> list[Findings]:
    largest = {group["name"] for group in sorted(groups, key=lambda group: -group["calls"])[:MOST_GROUPS_LIKENED]}
    groups = [group for group in groups if group["name"] in largest]
    if len(groups) < 2:
        return []
    types = sorted({name for group in groups for name in group["types"]})
    use, shared = likeness(np.array([[x["types"].get(name, {}).get("share", 0) for name in types] for x in groups]))
    return [
        {"first": first["name"], "second": second["name"], "use": rounded(use[a, b]), "types": rounded(shared[a, b])}
        for (a, first), (b, second) in combinations(enumerate(groups), 2)
    ]
