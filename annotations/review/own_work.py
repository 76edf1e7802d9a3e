"""What became of a person's annotations."""

from collections import Counter
from typing import Any, NamedTuple

from django.core.paginator import Paginator
from django.db.models import Count, Prefetch, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from annotations.calls.editing import BOUNDS
from annotations.calls.models import Action, Annotation, Revision, Status
from annotations.people.models import Level, User
from annotations.people.rights import person, requires
from annotations.review.agreement import with_experts
from annotations.review.models import CORRECTED, Outcome, Waiting

PER_PAGE = 24
KINDS = (Status.VERIFIED, CORRECTED, Status.UNCERTAIN, Status.REJECTED)


class Fate(NamedTuple):
    call: Annotation
    outcome: str
    own_label: str
    """Empty unless an expert gave the call another."""
    moved: bool
    verdict: Revision | None
    comments: list[Revision]


def _fate(call: Annotation) -> Fate:
    revisions = list(call.revisions.all())
    own = [revision for revision in revisions if revision.editor_id == call.author_id]
    verdicts = [revision for revision in revisions if revision.action == Action.VERDICT]
    undone = max((each.version for each in verdicts if each.state["status"] == Status.UNVERIFIED), default=0)
    outcome = call.outcome.kind if hasattr(call, "outcome") else "waiting"
    return Fate(
        call,
        outcome,
        own_label=call.reading.label.name if outcome == CORRECTED else "",
        moved=bool(own) and any(own[-1].state[edge] != getattr(call, edge) for edge in BOUNDS),
        verdict=verdicts[-1] if verdicts and outcome != "waiting" else None,
        comments=[each for each in revisions if each.comment and each.version >= undone and each not in own],
    )


def _outcomes(me: User) -> dict[str, tuple[QuerySet[Any], int]]:
    """The rows of each outcome, newest first, and their number. There may be 100,000, so only indexes are read."""
    reviewed = Outcome.objects.visible_to(me).filter(author=me)
    counts = Counter(dict(reviewed.values_list("kind").annotate(Count("pk"))))
    newest = reviewed.order_by("-at", "-annotation_id")
    waiting = Waiting.objects.visible_to(me).in_queue().filter(author=me)
    return {
        "reviewed": (newest, counts.total()),
        **{str(kind): (newest.filter(kind=kind), counts[kind]) for kind in KINDS},
        "waiting": (waiting.order_by("-annotation_id"), waiting.count()),
    }


@requires(Level.ANNOTATOR)
def my_work(request: HttpRequest) -> HttpResponse:
    me = person(request)
    outcomes = _outcomes(me)
    outcome = request.GET["outcome"] if request.GET.get("outcome") in outcomes else "reviewed"
    rows, count = outcomes[outcome]
    page = Paginator(range(count), PER_PAGE).get_page(request.GET.get("page"))
    ids = list(rows.values_list("pk", flat=True)[max(page.start_index() - 1, 0) : page.end_index()])
    history = Prefetch("revisions", Revision.objects.select_related("editor").order_by("version"))
    calls = Annotation.objects.for_display().select_related("outcome", "reading__label").prefetch_related(history)
    shown = calls.in_bulk(ids)
    context = {
        "counts": {name: count for name, (_, count) in outcomes.items()},
        "outcome": outcome,
        "page": page,
        "fates": [_fate(shown[pk]) for pk in ids if pk in shown],
        "accuracy": with_experts(me, [me.pk]).overall,
    }
    return render(request, "review/my_work.html", context)
