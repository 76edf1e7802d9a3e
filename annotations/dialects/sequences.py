"""Which call type follows which within an encounter, with the gaps between them and bouts of one type."""

import math
from collections import Counter

import numpy as np

from analysis.dialects.permutation import rows_of_each
from analysis.dialects.sequences import bout_lengths, transitions
from analysis.subunits.features import Numbers
from annotations.dialects.findings import CallTypes, Findings, left_out_rows, rounded
from annotations.dialects.origins import numbered
from annotations.dialects.questions import Question
from annotations.jobs.models import Job
from annotations.presence.encounters.succession import SequencedCall, sequenced_calls_in

MOST_EXAMPLES = 4


def find_sequences(question: Question, job: Job) -> Findings:
    """The answer about sequences, as `docs/methods/dialects.md` describes it."""
    catalog, turns, numbers = CallTypes(question), list[SequencedCall](), list[int]()
    for recordings, calls, progress in question.batches():
        job.report(0.7 * progress)
        picked = set(calls.values_list("pk", flat=True))
        for pk, turn in sequenced_calls_in(recordings).items():
            if pk in picked and (number := catalog.number_of(turn.call)) is not None:
                turns.append(turn)
                numbers.append(number)
    pairs, left_out = _pairs(turns, math.inf if question.within_s is None else question.within_s)
    used, types = np.unique(np.array(numbers, np.intp), return_inverse=True)
    encounters = numbered(turn.call.encounter or ("segment", turn.call.segment) for turn in turns)
    found, names = transitions(types, encounters, pairs), catalog.names(used.tolist())
    codes = types[pairs[:, 0]] * len(used) + types[pairs[:, 1]]
    by_cell = {divmod(int(codes[rows[0]]), len(used)): pairs[rows] for rows in rows_of_each(codes)}
    is_asked, lengths = (used == catalog.asked) | (catalog.asked is None), bout_lengths(types, pairs)
    cells = [
        {
            "first": names[first],
            "next": names[then],
            "count": int(found.counts[first, then]),
            "expected": rounded(found.expected[first, then]),
            "p": rounded(found.p[first, then]),
            "uncorrected_p": rounded(found.uncorrected_p[first, then]),
            **_about(by_cell.get((first, then), pairs[:0]), turns, encounters),
        }
        for first, then in np.argwhere(found.expected).tolist()
        if is_asked[first] or is_asked[then]
    ]
    return {
        "typed_by": question.types,
        "types": names,
        "calls": len(turns),
        "pairs": len(pairs),
        "encounters": len(set(encounters[pairs[:, 1]])),
        "cells": cells,
        "bouts": [
            {"type": names[number], **_bouts(lengths[types == number], found.expected[number, number])}
            for number in np.flatnonzero(is_asked)
        ],
        "left_out": left_out_rows(left_out),
    }


def _pairs(turns: list[SequencedCall], within_s: float) -> tuple[Numbers, Counter[str]]:
    """The places of each call that another follows and of that other, and why the rest follow none."""
    places, pairs, left_out = {turn.call.pk: place for place, turn in enumerate(turns)}, [], Counter[str]()
    for place, turn in enumerate(turns):
        if turn.previous is None:
            left_out["at the start of an encounter, or after a break in its sound"] += 1
        elif turn.previous.pk not in places:
            left_out["after a call that has no sure type, or that a filter leaves out"] += 1
        elif (turn.gap_s or 0) > within_s:
            left_out[f"after a gap of over {within_s:g} s"] += 1
        else:
            pairs.append((places[turn.previous.pk], place))
    return np.array(pairs, np.intp).reshape(-1, 2), left_out


def _about(pairs: Numbers, turns: list[SequencedCall], encounters: Numbers) -> Findings:
    """One cell's gaps, and its examples: those with the most usual gap, from as many encounters as can be."""
    gaps_s = np.array([turns[place].gap_s for place in pairs[:, 1]], np.float64)
    low_s, median_s, high_s = np.percentile(gaps_s, [25, 50, 75]) if len(pairs) else [math.nan] * 3
    usual = pairs[np.argsort(np.abs(gaps_s - median_s), kind="stable")]
    is_repeat = np.ones(len(usual), bool)
    is_repeat[np.unique(encounters[usual[:, 1]], return_index=True)[1]] = False
    examples = usual[np.argsort(is_repeat, kind="stable")][:MOST_EXAMPLES]
    return {
        "encounters": int((~is_repeat).sum()),
        "median_gap_s": rounded(median_s),
        "gap_quartiles_s": [rounded(low_s), rounded(high_s)],
        "overlapping": int((gaps_s < 0).sum()),
        "examples": [
            {"first": str(turns[a].call.lead), "next": str(turns[b].call.lead), "gap_s": turns[b].gap_s}
            for a, b in examples
        ],
    }


def _bouts(lengths: Numbers, expected_repeats: float) -> Findings:
    """One type's bouts, from `bout_lengths` of its calls. Each repeat makes one bout fewer."""
    calls, bouts = len(lengths), int(np.count_nonzero(lengths))
    return {
        "calls": calls,
        "bouts": bouts,
        "mean_calls": rounded(calls / bouts),
        "expected_mean_calls": rounded(calls / (calls - expected_repeats)),
        "most_calls": int(lengths.max()),
    }
