"""The rule of what counts as an orca's call is written for the database and for calls in memory."""

from itertools import product

from annotations.calls.assignment.call_summary import CallWithBoxes, _counts_as_orca
from annotations.calls.choices import DEFAULT_THRESHOLD, LABELLED_BY_PEOPLE, CallStatus
from annotations.calls.models import Call
from annotations.vocabulary.models import Label
from tests.pages.archive import tape


def test_both_forms_agree_on_every_mixture_of_labels_scores_and_verdicts(world):
    recording, humpback = tape(world, duration_s=1000), Label.objects.get(name="humpback")
    labels = [None, world.label(), humpback]
    people = [None, *({"label": label} for label in labels), {"label": Label.objects.get(name="unknown")}]
    people += [{"label": None, "status": "uncertain"}, {"label": humpback, "status": "verified"}]
    scores = [DEFAULT_THRESHOLD - 0.1, DEFAULT_THRESHOLD]
    detected = [None, *({"label": label, "score": score} for label, score in product(labels, scores))]
    for number, (drawn, proposed) in enumerate(product(people, detected)):
        bounds = {"start_s": 3.0 * number, "end_s": 3.0 * number + 1}
        if proposed:
            world.propose(recording, **bounds, **proposed)
        if drawn:
            box = world.draw(recording, **bounds, label=drawn["label"])
            if "status" in drawn:
                world.change(box, status=drawn["status"])
    calls = Call.objects.filter(status__in=[*LABELLED_BY_PEOPLE, CallStatus.PROPOSED]).prefetch_related("boxes__label")
    in_memory = {call for call in calls if _counts_as_orca(CallWithBoxes(call, list(call.boxes.all())))}
    assert in_memory == set(Call.objects.of_orcas())
    assert {(call.status, call.label) for call in in_memory} >= {("unverified", None), ("proposed", None)}
    assert 10 < len(in_memory) < len(calls) - 10
