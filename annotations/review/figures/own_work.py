"""What became of a person's annotations."""

from collections import Counter
from typing import NamedTuple

from django.core.paginator import Paginator
from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from annotations.calls.bounded import BOUNDS
from annotations.calls.choices import Action, Status
from annotations.calls.models import Call, Revision
from annotations.people.models import Level
from annotations.people.rights import person, requires
from annotations.review.figures.agreement import with_experts
from annotations.review.models import CORRECTED, WAITING, LabelOutcome

PER_PAGE = 24
REVIEWED = (Status.VERIFIED, CORRECTED, Status.UNCERTAIN, Status.REJECTED)
OUTCOMES = {"reviewed": REVIEWED, **{str(outcome): (outcome,) for outcome in (*REVIEWED, WAITING)}}


class ReviewedBox(NamedTuple):
    call: Call
    outcome: str
    own_label: str
    """Empty unless an expert gave the call another."""
    moved: bool
    verdict: Revision | None
    comments: list[Revision]


def _reviewed_box(labelled: LabelOutcome, history: list[Revision]) -> ReviewedBox:
    call = labelled.box.call
    revisions = [each for each in history if each.box_id == labelled.pk or each.box.uuid == call.lead_id]
    own = [each for each in revisions if (each.box_id, each.editor_id) == (labelled.pk, labelled.person_id)]
    verdicts = [each for each in revisions if each.action == Action.VERDICT]
    undone = max((each.pk for each in verdicts if each.state["status"] == Status.UNVERIFIED), default=0)
    return ReviewedBox(
        call,
        labelled.outcome,
        own_label=labelled.label.name if labelled.label and labelled.outcome == CORRECTED else "",
        moved=bool(own) and any(own[-1].state[edge] != getattr(labelled.box, edge) for edge in BOUNDS),
        verdict=verdicts[-1] if verdicts and labelled.outcome != WAITING else None,
        comments=[each for each in revisions if each.comment and each.pk >= undone and each not in own],
    )


@requires(Level.ANNOTATOR)
def my_work(request: HttpRequest) -> HttpResponse:
    """The page of one's own boxes and their verdicts. There may be 100,000, so they are paged from an index alone."""
    me = person(request)
    mine = LabelOutcome.objects.filter(person=me).visible_to(me)
    each = Counter(dict(mine.values_list("outcome").annotate(Count("pk"))))
    counts = {name: sum(each[outcome] for outcome in outcomes) for name, outcomes in OUTCOMES.items()}
    outcome = request.GET["outcome"] if request.GET.get("outcome") in OUTCOMES else "reviewed"
    page = Paginator(range(counts[outcome]), PER_PAGE).get_page(request.GET.get("page"))
    newest = mine.filter(outcome__in=OUTCOMES[outcome]).order_by("-at", "-box_id").values_list("pk", flat=True)
    ids = list(newest[max(page.start_index() - 1, 0) : page.end_index()])
    shown = LabelOutcome.objects.select_related("label", "box__call__label", "box__call__recording").in_bulk(ids)
    calls = [labelled.box.call_id for labelled in shown.values()]
    history = list(Revision.objects.filter(box__call__in=calls).select_related("editor", "box").order_by("pk"))
    context = {
        "counts": counts,
        "outcome": outcome,
        "page": page,
        "reviewed_boxes": [_reviewed_box(shown[pk], history) for pk in ids if pk in shown],
        "accuracy": with_experts(me, [me.pk]).overall,
    }
    return render(request, "review/my_work.html", context)
