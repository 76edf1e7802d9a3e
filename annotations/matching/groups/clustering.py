"""The workers' part: clustering a collection's calls, offering them to named groups, and splitting a group."""

import random
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from django.db import transaction
from django.db.models import Max

from analysis.grouping.groups import MEMBERS_OF_A_NAMED_GROUP, NO_GROUP, Grouping, Load, Report, Vectors
from analysis.grouping.likeness import Numbers
from analysis.matching.features import CallFeatures
from analysis.matching.matcher import MATCHER
from annotations.calls.models import Call, CallQuerySet
from annotations.calls.saving.bulk import slices
from annotations.core.errors import Refused
from annotations.jobs.models import Checkpoint, Job, part_of
from annotations.matching import predictions
from annotations.matching.groups.machine_labels import spread_all
from annotations.matching.groups.models import MAP_SIDE, Clustering, Decision, Group, Member
from annotations.matching.groups.sheets import calls_of, commonest_prediction, later_calls, members_of, sortable
from annotations.matching.models import Features
from annotations.matching.references.indexes import load_features

MOST_CALLS = 200_000
ASKED_OF_A_GROUP = 24
"""How many of a group's calls say which type is suggested for it."""


def sort_calls(clustering: Clustering, job: Job) -> None:
    calls, last_call = sortable(clustering).without_twins(), _last_call()
    if (count := calls.count()) > MOST_CALLS:
        raise Refused(f"There are {count:,} unnamed calls, and {MOST_CALLS:,} can be sorted at once. Choose a period.")
    ids, vectors = _feature_vectors(calls, part_of(job.checkpoint, 0, 0.3))
    if not len(ids):
        _clear(clustering, last_call)
        return
    named, examples = _named_groups(clustering, job.checkpoint)
    offers = MATCHER.fit(examples, vectors, _loader(ids), _part(job.report, 0.3, 0.5))
    found = MATCHER.group(vectors, _loader(ids), _part(job.report, 0.5 if named else 0.3, 0.9))
    found = MATCHER.gather(vectors, found, _suggested_types(clustering, ids, found, _part(job.report, 0.9, 0.95)))
    # Offers are numbered below NO_GROUP, and keep their places on the map.
    offered = offers.groups != NO_GROUP
    places = np.where(offered, NO_GROUP - 1 - offers.groups, found.groups)
    typicality, points = np.where(offered, offers.typicality, found.typicality), np.rint(found.points * MAP_SIDE)

    number = _clear(clustering, last_call)
    groups = {}
    for place in sorted(set(places.tolist()), key=lambda place: (place == NO_GROUP, place)):
        number += 1
        offered_for = named[NO_GROUP - 1 - place] if place < NO_GROUP else None
        groups[place] = clustering.groups.create(number=number, loose=place == NO_GROUP, offered_for=offered_for)
    _enrol(sortable(clustering), ids, [groups[place] for place in places], typicality, points)


def _suggested_types(clustering: Clustering, ids: Numbers, found: Grouping, report: Report) -> dict[int, int]:
    """The suggested type of each group that has one. Calls that still wait in the backlog are typed now."""
    types = {}
    for group in range(found.groups.max() + 1):
        members = ids[found.groups == group]
        asked = members[:: -(-len(members) // ASKED_OF_A_GROUP)].tolist()
        predictions.predict_calls(clustering.collection, Call.objects.filter(pk__in=asked))
        if (suggested := commonest_prediction(clustering, asked)) and suggested["label"]:
            types[group] = suggested["label"]
        report(group / (found.groups.max() + 1))
    return types


def offer_later_calls(clustering: Clustering, job: Job, *, again: bool) -> None:
    """Put each new call that fits a named group into a group that is offered its name. The rest wait for a sorting.

    They are tried `again` when there is a new name, from the last call on the map onwards.
    """
    if again:
        mapped = Member.objects.filter(group__clustering=clustering).exclude(x=None)
        clustering.last_call = mapped.aggregate(last=Max("pk", default=clustering.last_call))["last"]
    last_call = _last_call()
    calls = later_calls(clustering).filter(pk__lte=last_call)
    if past_limit := list(calls.order_by("pk").values_list("pk", flat=True)[MOST_CALLS : MOST_CALLS + 1]):
        last_call = past_limit[0] - 1
        calls = calls.filter(pk__lte=last_call)
    ids, vectors = _feature_vectors(calls.without_twins(), part_of(job.checkpoint, 0, 0.5))
    if len(ids):
        named, examples = _named_groups(clustering, job.checkpoint)
        offers = MATCHER.fit(examples, vectors, _loader(ids), _part(job.report, 0.5, 0.95))
        fitting = offers.groups != NO_GROUP
        with transaction.atomic():
            if Clustering.lock(clustering.pk).job_id != clustering.job_id:
                return  # The sorting that an expert has asked for meanwhile makes its own offers.
            groups = {place: _offer_for(named[place]) for place in sorted(set(offers.groups[fitting].tolist()))}
        _enrol(calls, ids[fitting], [groups[place] for place in offers.groups[fitting]], offers.typicality[fitting])
    Clustering.objects.filter(pk=clustering.pk, last_call__lt=last_call).update(last_call=last_call)


def _last_call() -> int:
    return int(Call.objects.aggregate(last=Max("pk"))["last"] or 0)


def _offer_for(named: Group) -> Group:
    """The group that is offered a named group's name. A new one is made if an expert has begun work on the last."""
    groups = named.clustering.groups
    untouched = groups.filter(offered_for=named, label=None, version=0).first()
    return untouched or groups.create(number=groups.aggregate(last=Max("number"))["last"] + 1, offered_for=named)


def _enrol(calls: CallQuerySet, ids: Numbers, groups: Sequence[Group], typicality: Any, points: Any = None) -> None:
    """Put each call in its group, with its twins among `calls`. Without `points` they are on no map."""
    twins = calls.exclude(twin_of=None)
    for rows in slices(range(len(ids))):
        here = Call.objects.only("recording", "lead").in_bulk(ids[rows].tolist())
        members = {
            call.lead_id: Member(
                call=call,
                recording_id=call.recording_id,
                group=groups[row],
                typicality=typicality[row],
                lot=random.random(),
                x=None if points is None else int(points[row, 0]),
                y=None if points is None else int(points[row, 1]),
            )
            for row in rows
            if (call := here.get(ids[row]))
        }
        theirs = twins.filter(recording__in={call.recording_id for call in here.values()}, twin_of__in=members)
        followers = [
            Member(call_id=pk, recording_id=recording, group=members[lead].group, twin_of=members[lead].pk)
            for pk, recording, lead in theirs.values_list("pk", "recording", "twin_of")
            if lead
        ]
        Member.objects.bulk_create([*members.values(), *followers], ignore_conflicts=True)


def _clear(clustering: Clustering, last_call: int) -> int:
    """Free every call that has no label from a group. Returns the highest number of the groups that stay."""
    members = Member.objects.filter(recording__collection=clustering.pk)
    spread_all(members)
    with transaction.atomic():
        Clustering.lock(clustering.pk)
        Clustering.objects.filter(pk=clustering.pk).update(last_call=last_call)
        members.filter(label=None).delete()
        members.update(x=None, y=None)
        clustering.groups.filter(label=None).delete()
        return int(clustering.groups.aggregate(last=Max("number"))["last"] or 0)


def _named_groups(clustering: Clustering, checkpoint: Checkpoint) -> tuple[list[Group], list[list[CallFeatures]]]:
    """One group for each name, and random calls of that name. Several groups of one name would compete."""
    named = {(group.label_id, group.no_call): group for group in clustering.groups.exclude(label=None).order_by("-pk")}
    examples = []
    for label, no_call in named:
        members = members_of(clustering, None).filter(label=label, group__no_call=no_call).order_by("lot")
        ids = list(members.values_list("pk", flat=True)[:MEMBERS_OF_A_NAMED_GROUP])
        lacking = Call.objects.filter(pk__in=ids).exclude(features__method=str(MATCHER))
        predictions.describe_calls(lacking.with_sound(), checkpoint)
        features = load_features(ids)
        examples.append([features[pk] for pk in ids if pk in features])
    return list(named.values()), examples


def split(decision: Decision, job: Job) -> None:
    """Split a group in two, unless the split is undone, or the group named, before the halves are known."""
    group = decision.group
    ids, vectors = _feature_vectors(
        calls_of(group.clustering, None).filter(member__group=group, member__twin_of=None, member__dropped=False),
        part_of(job.checkpoint, 0, 0.1),
    )
    halves = MATCHER.split(vectors, _loader(ids), _part(job.report, 0.1, 1)) if len(ids) > 1 else None
    if halves is None or not halves.groups.any():
        raise Refused("No two calls of this group differ, so it was not split.")
    # New lots, since the old sample is what made the expert split the group.
    members = [
        Member(call_id=pk, typicality=typicality, lot=random.random())
        for pk, typicality in zip(ids.tolist(), halves.typicality.tolist(), strict=True)
    ]
    for rows in slices(range(len(ids))):
        Member.objects.bulk_update([members[row] for row in rows], ["typicality", "lot"], 100)
    moved = ids[halves.groups == 1].tolist()
    with transaction.atomic():
        Clustering.lock(group.clustering_id)
        if Decision.objects.filter(pk=decision.pk, undone=False, group__label=None, other__isnull=False).exists():
            for first in range(0, len(moved), 400):
                group.members.with_twins(moved[first : first + 400]).update(group=decision.other)


def _feature_vectors(calls: CallQuerySet, checkpoint: Checkpoint) -> tuple[Numbers, Vectors]:
    """The calls' ids and vectors, without those whose audio is away."""
    missing = list(predictions.missing_features(calls).order_by("recording", "start_s").values_list("pk", flat=True))
    total = calls.count()
    for first in range(0, len(missing), predictions.AT_ONCE):
        batch = Call.objects.with_sound().filter(pk__in=missing[first : first + predictions.AT_ONCE])
        predictions.describe_calls(batch, partial(checkpoint, 1 - (len(missing) - first) / total))
    ids: list[int] = []
    vectors = bytearray()
    for some in slices(list(calls.order_by("pk").values_list("pk", flat=True))):
        for pk, vector in Features.objects.filter(pk__in=some, method=str(MATCHER)).values_list("pk", "vector"):
            ids.append(pk)
            vectors += vector
    return np.array(ids, np.int64), np.frombuffer(vectors, np.float32).reshape(len(ids), -1 if ids else 0)


def _loader(ids: Numbers) -> Load:
    def load(positions: Sequence[int]) -> dict[int, CallFeatures]:
        features = load_features(ids[list(positions)].tolist())
        return {position: features[ids[position]] for position in positions if ids[position] in features}

    return load


def _part(report: Report, start: float, end: float) -> Callable[[float], None]:
    return lambda share: report(start + share * (end - start))
