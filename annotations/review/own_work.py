"""What became of a person's annotations."""

from collections import Counter
from typing import NamedTuple

from django.core.paginator import Paginator
from django.db.models import Count, F, Prefetch
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from annotations.calls.editing import BOUNDS
from annotations.calls.models import Action, Annotation, AnnotationQuerySet, Revision, Status
from annotations.people.models import Level, User
from annotations.people.rights import person, requires
from annotations.review.agreement import with_experts
from annotations.review.models import Reading, hidden_recordings

PER_PAGE = 24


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
    reading = getattr(call, "reading", None)
    relabelled = (
        call.status == Status.VERIFIED and reading is not None and reading.judged and reading.label != call.label
    )
    waiting = call.status == Status.UNVERIFIED
    return Fate(
        call,
        outcome="waiting" if waiting else "corrected" if relabelled else call.status,
        own_label=reading.label.name if reading and relabelled else "",
        moved=bool(own) and any(own[-1].state[edge] != getattr(call, edge) for edge in BOUNDS),
        verdict=verdicts[-1] if verdicts and not waiting else None,
        comments=[each for each in revisions if each.comment and each.version >= undone and each not in own],
    )


def _outcomes(me: User) -> dict[str, tuple[AnnotationQuerySet, int]]:
    """The calls with each outcome and their number, counted in one pass over what may be 100,000."""
    mine = Annotation.objects.present().filter(author=me).exclude(recording__in=hidden_recordings(me))
    counts = Counter(dict(mine.values_list("status").annotate(Count("pk"))))
    relabelled = Reading.objects.visible_to(me).filter(person=me, judged=True).exclude(label=F("expert_label"))
    relabelled = relabelled.filter(annotation__status=Status.VERIFIED)
    corrected, ids = relabelled.count(), relabelled.values("pk")
    return {
        "reviewed": (mine.exclude(status=Status.UNVERIFIED), counts.total() - counts[Status.UNVERIFIED]),
        "verified": (mine.filter(status=Status.VERIFIED).exclude(pk__in=ids), counts[Status.VERIFIED] - corrected),
        "corrected": (mine.filter(pk__in=ids), corrected),
        "uncertain": (mine.filter(status=Status.UNCERTAIN), counts[Status.UNCERTAIN]),
        "rejected": (mine.filter(status=Status.REJECTED), counts[Status.REJECTED]),
        "waiting": (mine.filter(status=Status.UNVERIFIED), counts[Status.UNVERIFIED]),
    }


@requires(Level.ANNOTATOR)
def my_work(request: HttpRequest) -> HttpResponse:
    me = person(request)
    outcomes = _outcomes(me)
    outcome = request.GET["outcome"] if request.GET.get("outcome") in outcomes else "reviewed"
    calls, count = outcomes[outcome]
    page = Paginator(range(count), PER_PAGE).get_page(request.GET.get("page"))
    newest = calls.order_by("-updated_at", "-pk").values_list("pk", flat=True)
    history = Prefetch("revisions", Revision.objects.select_related("editor").order_by("version"))
    shown = Annotation.objects.filter(pk__in=list(newest[max(page.start_index() - 1, 0) : page.end_index()]))
    shown = shown.for_display().select_related("reading__label").prefetch_related(history)
    context = {
        "counts": {name: count for name, (_, count) in outcomes.items()},
        "outcome": outcome,
        "page": page,
        "fates": [_fate(call) for call in shown.order_by("-updated_at", "-pk")],
        "accuracy": with_experts(me, [me.pk]).overall,
    }
    return render(request, "review/my_work.html", context)
